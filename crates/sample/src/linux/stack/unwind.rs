//! Walks a thread's stack by the unwind tables of its code.

use std::collections::HashMap;

use super::guess::{self, Evidence};
use super::image::Image;
use super::memory::Memory;
use super::rule::Rule;
use super::space::{AddressSpace, Frame};
use super::symbols::Symbols;
use crate::linux::cpu::{self, Call, Context};

/// More than a stack of 8 MiB can have.
const MOST_FRAMES: usize = 1 << 20;
/// A caller is lower in memory only where a stack was switched. More of those than this are a circle.
const MOST_SWITCHES: usize = 1 << 10;
/// The ways out of this many instructions are kept, as a power of two.
const CACHE_BITS: u32 = 15;
/// The symbols of this many images are held at once.
const MOST_SYMBOL_TABLES: usize = 16;
/// A C library has at most this many frames around a main function.
const RUNTIME_FRAMES: usize = 4;

#[derive(Clone, Default)]
pub struct Stack {
    /// The innermost first.
    pub frames: Vec<Frame>,
    /// Whether it reaches the start of its thread, with no guess on the way.
    pub has_root: bool,
    /// The stack pointer of the outermost frame.
    pub top: u64,
    /// The system call that the thread was in, if the tracer found one.
    pub call: Option<Call>,
}

/// How an instruction's function is left.
enum Exit {
    Rule(Rule),
    /// It is the kernel's return from a signal handler.
    Signal,
    Unknown,
}

#[derive(Default)]
pub struct Unwinder {
    exits: Exits,
    /// By image. They are read only where the tables do not suffice.
    symbols: HashMap<usize, Symbols>,
}

impl Unwinder {
    pub fn unwind(&mut self, mut memory: Memory, space: &mut AddressSpace, mut at: Context) -> Stack {
        space.begin_look(&memory);
        let (mut frames, mut is_return, mut is_guessed, mut switches) = (Vec::new(), false, false, 0);
        let ends_at_root = loop {
            if frames.len() == MOST_FRAMES || switches == MOST_SWITCHES {
                break false;
            }
            // What is above an entry point is no address, and no reason to read the map again.
            if frames.last().is_some_and(is_entry) && !space.has(at.pc) {
                break true;
            }
            // A return address is after its call, and may be on another line or in another function.
            let pc = at.pc.wrapping_sub(is_return.into());
            let Some(frame) = space.frame_at(pc, &memory) else {
                break self.has_main(&frames);
            };
            let exit = frame.image.as_ref().map(|image| self.exits.of(image, frame.address, is_return));
            frames.push(frame.clone());
            let (caller, was_interrupted) = match exit {
                Some(Exit::Rule(rule)) if rule.is_outermost() => break true,
                Some(Exit::Rule(rule)) => (rule.caller(&at, &mut memory), rule.is_signal),
                Some(Exit::Signal) => (cpu::before_signal(at.sp, |address| memory.word(address)), true),
                Some(Exit::Unknown) | None => {
                    if is_entry(&frame) || self.has_main(&frames) {
                        break true;
                    }
                    let start = self.function_at(&frame).map(|(start, _)| pc - (frame.address - start));
                    let found = guess::caller(&at, (start, is_return), &mut memory, space);
                    is_guessed |= found.is_some_and(|(_, evidence)| evidence != Evidence::Proved);
                    (found.map(|(caller, _)| caller), false)
                }
            };
            let Some(caller) = caller else { break is_entry(&frame) };
            switches += usize::from(caller.sp <= at.sp);
            (at, is_return) = (caller, !was_interrupted);
        };
        Stack { frames, has_root: ends_at_root && !is_guessed, top: at.sp, call: None }
    }

    /// Whether only the C library is left above these frames. musl's tables do not lead through it.
    fn has_main(&mut self, frames: &[Frame]) -> bool {
        // The outermost frame is where the tables failed, so it does not count.
        frames.iter().rev().skip(1).take(RUNTIME_FRAMES).any(|frame| {
            let name = self.function_at(frame).map_or("", |(_, name)| name);
            name == "main" || name.contains("3std") && name.contains("12thread_start")
        })
    }

    /// Its first address and its mangled name.
    fn function_at(&mut self, frame: &Frame) -> Option<(u64, &str)> {
        let image = frame.image.as_ref()?;
        if self.symbols.len() == MOST_SYMBOL_TABLES && !self.symbols.contains_key(&image.number) {
            self.symbols.clear();
        }
        let symbols = self.symbols.entry(image.number).or_insert_with(|| Symbols::of(image));
        symbols.at(frame.address).map(|(addresses, name)| (addresses.start, &**name))
    }
}

fn is_entry(frame: &Frame) -> bool {
    frame.image.as_ref().is_some_and(|image| image.is_entry(frame.address))
}

/// The image's number, the address, and whether that is in a call.
type Key = (usize, u64, bool);

/// A cache in which each key has one slot, so that it neither grows nor searches.
struct Exits {
    slots: Vec<Option<Box<(Key, Exit)>>>,
    scratch: gimli::UnwindContext<usize>,
}

impl Default for Exits {
    fn default() -> Self {
        Self { slots: (0..1 << CACHE_BITS).map(|_| None).collect(), scratch: gimli::UnwindContext::new() }
    }
}

impl Exits {
    fn of(&mut self, image: &Image, address: u64, is_return: bool) -> &mut Exit {
        /// Multiplying by this spreads keys over the top bits.
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let key = (image.number, address, is_return);
        let hash = (address ^ ((image.number as u64) << 32)).wrapping_mul(GOLDEN_RATIO);
        let slot = &mut self.slots[(hash >> (64 - CACHE_BITS)) as usize];
        slot.take_if(|known| known.0 != key);
        let known = slot.get_or_insert_with(|| {
            let exit = match image.has_code(address + u64::from(is_return), cpu::SIGNAL_RETURN) {
                true => Exit::Signal,
                false => image.tables.rule_at(address, &mut self.scratch).map_or(Exit::Unknown, Exit::Rule),
            };
            Box::new((key, exit))
        });
        &mut known.1
    }
}
