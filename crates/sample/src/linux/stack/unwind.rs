//! Walks a thread's stack by the unwind tables of its code.

use std::collections::HashMap;
use std::sync::Arc;

use framehop::{CacheNative, FrameAddress, MayAllocateDuringUnwind, Unwinder as _};

use super::image::{Image, Images, Tables};
use super::memory::Memory;
use super::space::{AddressSpace, Code};
use crate::linux::cpu::{self, Context};

/// More than a stack of 8 MiB can have.
const MOST_FRAMES: usize = 1 << 20;
/// Stands for a register that is not known. No stack is there, so using it is an error.
const UNKNOWN: u64 = 1;

/// An instruction that is running, or a call that has not returned.
pub struct Frame {
    pub image: Option<Arc<Image>>,
    pub address: u64,
}

impl Frame {
    fn is_entry(&self) -> bool {
        self.image.as_ref().is_some_and(|image| image.is_entry(self.address))
    }
}

#[derive(Default)]
pub struct Stack {
    /// The innermost first.
    pub frames: Vec<Frame>,
    pub has_root: bool,
    /// The stack pointer of the outermost frame.
    pub top: u64,
}

#[derive(Default)]
pub struct Unwinder {
    images: Images,
    cache: CacheNative<MayAllocateDuringUnwind>,
    /// Follows frame pointers.
    no_tables: Tables,
    /// By image and address: how far the frame pointer is above the stack pointer. The kernel does
    /// not show a sleeping thread's frame pointer, and this spares waking it again to ask.
    frame_sizes: HashMap<(usize, u64), u64>,
}

impl Unwinder {
    pub fn unwind(&mut self, mut memory: Memory, space: &mut AddressSpace, from: Context) -> Stack {
        let mut stack = Stack::default();
        let start = |at: Context| cpu::for_unwinding(at, at.fp.unwrap_or(UNKNOWN), at.lr.unwrap_or(UNKNOWN));
        let (mut registers, mut pc, mut is_return) = (start(from), from.pc, false);
        while stack.frames.len() < MOST_FRAMES {
            // What is above an entry point is no address, and no reason to read the map again.
            if stack.frames.last().is_some_and(Frame::is_entry) && !space.has(pc) {
                break;
            }
            let (image, address) = match space.code_at(pc, &memory, &mut self.images) {
                Some(Code::Image(image, address)) => (Some(image), address),
                Some(Code::Unknown) => (None, pc),
                None => break,
            };
            if image.is_some_and(|image| image.has_code(address, cpu::SIGNAL_RETURN)) {
                let Some(interrupted) = cpu::before_signal(registers.sp(), |at| memory.word(at)) else {
                    break;
                };
                (registers, pc, is_return) = (start(interrupted), interrupted.pc, false);
                stack.frames.push(Frame { image: image.cloned(), address });
                continue;
            }
            let at = FrameAddress::from_return_address(address).filter(|_| is_return);
            let at = at.unwrap_or(FrameAddress::InstructionPointer(address));
            stack.frames.push(Frame { image: image.cloned(), address: at.address_for_lookup() });

            let key = image.map(|image| (image.number, address));
            if cpu::frame_pointer(&registers) == UNKNOWN
                && let Some(size) = key.and_then(|key| self.frame_sizes.get(&key))
            {
                let fp = registers.sp() + size;
                cpu::set_frame_pointer(&mut registers, fp);
            }
            let (sp, fp) = (registers.sp(), cpu::frame_pointer(&registers));
            let tables = image.map_or(&self.no_tables, |image| &image.tables);
            let mut read = |address| memory.word(address).ok_or(());
            match tables.unwind_frame(at, &mut registers, &mut self.cache, &mut read) {
                Ok(Some(caller)) => (pc, is_return) = (caller, true),
                // A leaf without tables may seem to end the stack, by a zero on top of it.
                Ok(None) if image.is_some() && (is_return || fp == 0) => {
                    stack.has_root = true;
                    break;
                }
                _ => break,
            }
            let is_own_pointer = from.fp == Some(fp) && (sp..registers.sp()).contains(&fp);
            if let Some(key) = key.filter(|_| is_own_pointer && stack.frames.len() > 1) {
                self.frame_sizes.insert(key, fp - sp);
            }
        }
        stack.has_root |= stack.frames.last().is_some_and(Frame::is_entry);
        stack.top = registers.sp();
        stack
    }
}
