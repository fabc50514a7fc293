//! How to get from the registers at one instruction to those of its caller, as an unwind table says.
//!
//! A rule first gives the frame's address, which is the caller's stack pointer, and from that the place of each
//! register that the function saved.

use gimli::{CfaRule, CommonInformationEntry, EvaluationResult, NativeEndian, RegisterRule};
use gimli::{UnwindExpression, UnwindSection, UnwindTableRow, Value};

use super::memory::Memory;
use crate::linux::cpu::{self, Context};

pub type Reader<'a> = gimli::EndianSlice<'a, NativeEndian>;

/// An expression can loop.
const MOST_OPERATIONS: u32 = 1000;
const MOST_SIGHTINGS: usize = 16;

pub struct Rule {
    frame: FrameAddress,
    /// Lowest on the stack first, as memory is fetched. A register that is not here keeps its value.
    saved: Vec<(u16, Location)>,
    /// The one that has the return address, once it is restored.
    return_register: u16,
    /// Whether the caller was interrupted, and made no call.
    pub is_signal: bool,
    /// The frame's latest sizes, each with the return address that it had. The kernel shows no register of a
    /// sleeping thread but its stack pointer, and finding such a pair again spares waking it to ask.
    sightings: Vec<(u64, u64)>,
}

enum FrameAddress {
    Register(u16, i64),
    Expression(Vec<u8>),
}

/// Where a register's value is. Offsets are from the frame's address.
enum Location {
    Lost,
    At(i64),
    Is(i64),
    Register(u16),
    AtExpression(Vec<u8>),
    IsExpression(Vec<u8>),
}

impl Rule {
    pub fn new<'a>(
        row: &UnwindTableRow<usize>,
        common: &CommonInformationEntry<Reader<'a>>,
        section: &impl UnwindSection<Reader<'a>>,
    ) -> Option<Self> {
        let code = |expression: &UnwindExpression<usize>| Some(expression.get(section).ok()?.0.to_vec());
        let frame = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => FrameAddress::Register(register.0, *offset),
            CfaRule::Expression(expression) => FrameAddress::Expression(code(expression)?),
        };
        let mut saved = Vec::new();
        for (register, rule) in row.registers().filter(|(register, _)| register.0 <= cpu::PROGRAM_COUNTER) {
            let location = match rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Undefined => Location::Lost,
                RegisterRule::Offset(offset) => Location::At(*offset),
                RegisterRule::ValOffset(offset) => Location::Is(*offset),
                RegisterRule::Register(other) => Location::Register(other.0),
                RegisterRule::Expression(expression) => Location::AtExpression(code(expression)?),
                RegisterRule::ValExpression(expression) => Location::IsExpression(code(expression)?),
                _ => return None,
            };
            saved.push((register.0, location));
        }
        saved.sort_by_key(|(_, location)| if let Location::At(offset) = location { *offset } else { 0 });
        let (return_register, is_signal) =
            (common.return_address_register().0, common.is_signal_trampoline());
        Some(Self { frame, saved, return_register, is_signal, sightings: Vec::new() })
    }

    /// Whether the table says that there is no caller, as at the start of a thread.
    pub fn is_outermost(&self) -> bool {
        matches!(self.return_address(), Some(Location::Lost))
    }

    fn return_address(&self) -> Option<&Location> {
        self.saved
            .iter()
            .find(|(register, _)| *register == self.return_register)
            .map(|(_, location)| location)
    }

    /// `None` if it takes a register that is not known, or memory that cannot be read.
    pub fn caller(&mut self, at: &Context, memory: &mut Memory) -> Option<Context> {
        let frame = match &self.frame {
            FrameAddress::Register(register, offset) => {
                at.get(*register).map(|base| base.wrapping_add_signed(*offset))
            }
            FrameAddress::Expression(code) => evaluate(code, None, at, memory),
        };
        let frame = frame.or_else(|| self.frame_as_seen(at, memory))?;
        let mut caller = *at;
        caller.sp = frame;
        let mut return_address =
            at.get(self.return_register).filter(|_| self.return_register != cpu::PROGRAM_COUNTER);
        for (register, location) in &self.saved {
            let value = match location {
                Location::Lost => None,
                Location::At(offset) => memory.word(frame.wrapping_add_signed(*offset)),
                Location::Is(offset) => Some(frame.wrapping_add_signed(*offset)),
                Location::Register(other) => at.get(*other),
                Location::AtExpression(code) => {
                    evaluate(code, Some(frame), at, memory).and_then(|it| memory.word(it))
                }
                Location::IsExpression(code) => evaluate(code, Some(frame), at, memory),
            };
            caller.set(*register, value);
            if *register == self.return_register {
                return_address = value;
            }
        }
        // The call overwrote what the caller had there.
        caller.set(self.return_register, None);
        caller.pc = cpu::unsigned(return_address?);

        let sighting = (frame.wrapping_sub(at.sp), caller.pc);
        if !matches!(self.frame, FrameAddress::Register(cpu::STACK_POINTER, _))
            && !self.sightings.contains(&sighting)
        {
            self.sightings.truncate(MOST_SIGHTINGS - 1);
            self.sightings.insert(0, sighting);
        }
        Some(caller)
    }

    fn frame_as_seen(&self, at: &Context, memory: &mut Memory) -> Option<u64> {
        let Location::At(offset) = *self.return_address()? else { return None };
        self.sightings.iter().find_map(|&(size, return_address)| {
            let frame = at.sp.wrapping_add(size);
            (cpu::unsigned(memory.word(frame.wrapping_add_signed(offset))?) == return_address)
                .then_some(frame)
        })
    }
}

/// A register's expression starts with the frame's address.
fn evaluate(code: &[u8], frame: Option<u64>, at: &Context, memory: &mut Memory) -> Option<u64> {
    let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };
    let mut evaluation = gimli::Expression(Reader::new(code, NativeEndian)).evaluation(encoding);
    evaluation.set_max_iterations(MOST_OPERATIONS);
    if let Some(frame) = frame {
        evaluation.set_initial_value(frame);
    }
    let mut progress = evaluation.evaluate();
    loop {
        progress = match progress.ok()? {
            EvaluationResult::Complete => return evaluation.value_result()?.to_u64(u64::MAX).ok(),
            EvaluationResult::RequiresRegister { register, .. } => {
                evaluation.resume_with_register(Value::Generic(at.get(register.0)?))
            }
            EvaluationResult::RequiresMemory { address, size: size @ 1..=8, .. } => evaluation
                .resume_with_memory(Value::Generic(memory.word(address)? & (u64::MAX >> (64 - 8 * size)))),
            _ => return None,
        };
    }
}
