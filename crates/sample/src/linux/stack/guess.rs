//! Finds the caller of code that has no unwind table.
//!
//! The return address may be where the call left it, or beside a saved frame pointer. But the first may be left
//! from an earlier call, and the second may be an outer function's. So the call before the address is decoded, and
//! is proof only if it leads to the very function that is running.

use super::memory::Memory;
use super::space::AddressSpace;
use crate::linux::cpu::{self, Context, Target};

/// A stub for a call into another library is no longer than this, and has no symbol.
const STUB: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// A call comes before the return address, and where it leads is not known.
    Possible,
    Proved,
}

/// The function at `at` begins at `start`, if that is known. If it `is_return`, it has made a call itself.
pub fn caller(
    at: &Context,
    (start, is_return): (Option<u64>, bool),
    memory: &mut Memory,
    space: &AddressSpace,
) -> Option<(Context, Evidence)> {
    let untouched = if is_return { None } else { cpu::caller_of_leaf(at, |address| memory.word(address)) };
    let framed = by_frame_pointer(at, memory);
    let judge = |caller: Context, has_stack_pointer: bool| {
        let evidence = evidence(&caller, at, start, memory, space)?;
        Some((caller, if has_stack_pointer { evidence } else { Evidence::Possible }))
    };
    // Code without a symbol is proved only if it is a stub, and that has no frame.
    let untouched = untouched.and_then(|caller| judge(caller, cpu::PUSHES_RETURN_ADDRESS || start.is_none()));
    let framed = framed.and_then(|caller| judge(caller, cpu::PUSHES_RETURN_ADDRESS));
    let is_proved = |(_, evidence): &(Context, Evidence)| *evidence == Evidence::Proved;
    untouched.filter(is_proved).or(framed.filter(is_proved)).or(untouched).or(framed)
}

fn by_frame_pointer(at: &Context, memory: &mut Memory) -> Option<Context> {
    let record = at.get(cpu::FRAME_POINTER).filter(|&record| record >= at.sp && record % 8 == 0)?;
    let (outer, return_address) = (memory.word(record)?, memory.word(record.checked_add(8)?)?);
    let mut caller = Context::bare(cpu::unsigned(return_address), record + 16);
    caller.set(cpu::FRAME_POINTER, Some(outer));
    Some(caller)
}

/// `None` if no call comes before the caller's address, or one that leads to another function.
fn evidence(
    caller: &Context,
    at: &Context,
    start: Option<u64>,
    memory: &Memory,
    space: &AddressSpace,
) -> Option<Evidence> {
    let is_here = |target: u64| Some(target) == start || at.pc.wrapping_sub(target) < STUB;
    let read = |address| Some(u64::from_ne_bytes(*memory.bytes(address, 8).first_chunk()?));
    let code = space.has(caller.pc).then(|| memory.bytes(caller.pc.wrapping_sub(8), 8))?;
    let mut found = None;
    for target in cpu::calls_before(caller.pc, *code.first_chunk()?) {
        let fixed = match target {
            Target::Direct(address) => Some(address),
            Target::StoredAt(slot) => read(slot),
            Target::Register(register) if at.get(register).is_some_and(is_here) => {
                return Some(Evidence::Proved);
            }
            Target::Register(_) | Target::Unknown => {
                found = Some(Evidence::Possible);
                continue;
            }
        };
        // If it leads to no code, these bytes were not a call of that form.
        let Some(target) = fixed.filter(|&target| space.has(target)) else { continue };
        let behind_stub = || read(cpu::slot_of_stub(target, &memory.bytes(target, STUB as usize))?);
        if is_here(target) || behind_stub().is_some_and(is_here) {
            return Some(Evidence::Proved);
        }
        return start.is_none().then_some(Evidence::Possible);
    }
    found
}
