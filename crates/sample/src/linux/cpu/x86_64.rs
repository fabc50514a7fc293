//! x86-64.

use nix::libc;
use nix::unistd::Pid;

use super::{Call, Context, Registers, Target};

/// `mov $15, %rax; syscall`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];
/// The calls whose fourth argument is a timeout in milliseconds.
pub const EPOLL_WAITS: &[i64] = &[libc::SYS_epoll_wait, libc::SYS_epoll_pwait];
pub const SENDFILE: i64 = libc::SYS_sendfile;
/// Whether `ending_call` can tell the end of a signal handler from that of the call which it interrupted.
pub const SEES_SIGNAL_RETURN: bool = true;

pub const FRAME_POINTER: u16 = 6;
pub const STACK_POINTER: u16 = 7;
pub const PROGRAM_COUNTER: u16 = 16;
pub const LINK_REGISTER: Option<u16> = None;
pub const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::Default;
/// Whether a call does, so that the place of a return address tells the caller's stack pointer.
pub const PUSHES_RETURN_ADDRESS: bool = true;

pub fn context(registers: &Registers) -> Context {
    let &Registers {
        rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip, ..
    } = registers;
    Context::of([rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip])
}

/// A return address without its signature. This processor signs none.
pub fn unsigned(address: u64) -> u64 {
    address
}

/// What a signal interrupted, from the `ucontext` at `sp`.
pub fn before_signal(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Context> {
    use libc::{
        REG_R8, REG_R15, REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP,
    };
    let saved = sp + std::mem::offset_of!(libc::ucontext_t, uc_mcontext) as u64;
    let values = (0..=REG_RIP as u64).map(|index| read(saved + 8 * index)).collect::<Option<Vec<_>>>()?;
    let first = [REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP];
    Some(Context::of(
        first.into_iter().chain(REG_R8..=REG_R15).chain([REG_RIP]).map(|index| values[index as usize]),
    ))
}

/// The caller of a function that has not touched the stack.
pub fn caller_of_leaf(at: &Context, read: impl FnOnce(u64) -> Option<u64>) -> Option<Context> {
    Some(Context { pc: read(at.sp)?, sp: at.sp + 8, ..*at })
}

/// Each call that `code` could end with, if it is the bytes before `end`. Instructions differ in length, so there
/// may be several readings. Those that name their target come first.
pub fn calls_before(end: u64, code: [u8; 8]) -> Vec<Target> {
    /// By the numbers that instructions use.
    const REGISTERS: [u16; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    let relative = end.wrapping_add_signed(i32::from_le_bytes([code[4], code[5], code[6], code[7]]).into());
    let mut calls = Vec::from_iter(match code {
        [_, _, _, 0xe8, ..] => Some(Target::Direct(relative)),
        [_, _, 0xff, 0x15, ..] => Some(Target::StoredAt(relative)),
        _ => None,
    });
    match code {
        [.., 0x41, 0xff, last @ 0xd0..=0xd7] => calls.push(Target::Register(8 + u16::from(last & 7))),
        [.., 0xff, last @ 0xd0..=0xd7] => calls.push(Target::Register(REGISTERS[usize::from(last & 7)])),
        // Any other operand, which has at most five more bytes.
        _ if code[1..].windows(2).any(|pair| pair[0] == 0xff && pair[1] & 0x38 == 0x10) => {
            calls.push(Target::Unknown)
        }
        _ => {}
    }
    calls
}

/// Where the target is stored, if the code at `start` is a linker's stub that jumps to another library.
pub fn slot_of_stub(start: u64, code: &[u8]) -> Option<u64> {
    const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
    const BND: [u8; 1] = [0xf2];
    let jump = code.strip_prefix(&ENDBR64).unwrap_or(code);
    let (offset, rest) =
        jump.strip_prefix(&BND).unwrap_or(jump).strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    Some((start + (code.len() - rest.len()) as u64).wrapping_add_signed(i32::from_le_bytes(*offset).into()))
}

/// The call that a stopped thread is about to return from, if any, and whether its first argument is known.
pub fn ending_call(_: Pid, registers: &Registers) -> Option<(Call, bool)> {
    /// A 32-bit program numbers its calls differently.
    const CODE_SEGMENT: u64 = 0x33;
    let &Registers { orig_rax, rdi, rsi, rdx, r10, r8, r9, cs, .. } = registers;
    let call = Call { number: orig_rax as i64, arguments: [rdi, rsi, rdx, r10, r8, r9] };
    (call.number >= 0 && cs == CODE_SEGMENT).then_some((call, true))
}

pub fn result(registers: &Registers) -> i64 {
    registers.rax as i64
}

pub fn with_result(registers: &Registers, result: i64) -> Registers {
    Registers { rax: result as u64, ..*registers }
}

/// Registers that step back to the instruction of the ending call, and make this one with it.
pub fn calling(registers: &Registers, call: Call) -> Registers {
    let [rdi, rsi, rdx, r10, r8, r9] = call.arguments;
    Registers { rip: registers.rip - 2, rax: call.number as u64, rdi, rsi, rdx, r10, r8, r9, ..*registers }
}

/// Has a thread that is stopped at the start of a system call make this one instead.
pub fn replace_call(thread: Pid, registers: &Registers, call: Call) {
    let changed = Registers { rip: registers.rip, orig_rax: call.number as u64, ..calling(registers, call) };
    let _ = nix::sys::ptrace::setregs(thread, changed);
}

#[cfg(test)]
mod tests {
    use super::{Target, calls_before, slot_of_stub};

    #[test]
    fn calls_and_stubs_are_decoded() {
        let before = |end: &[u8]| calls_before(0x1000, *[&[0x90; 8], end].concat().last_chunk().unwrap());
        assert_eq!(before(&[0xe8, 0x00, 0xff, 0xff, 0xff]), [Target::Direct(0xf00)]);
        assert_eq!(before(&[0xff, 0x15, 0x20, 0, 0, 0])[0], Target::StoredAt(0x1020));
        // `call rdi`, `call r14`, `call [rax + 24]`, and then `jmp rax`.
        assert_eq!(before(&[0xff, 0xd7]), [Target::Register(5)]);
        assert_eq!(before(&[0x41, 0xff, 0xd6]), [Target::Register(14)]);
        assert_eq!(before(&[0xff, 0x50, 0x18]), [Target::Unknown]);
        assert_eq!(before(&[0xff, 0xe0]), []);

        assert_eq!(slot_of_stub(0x1000, &[0xff, 0x25, 0x10, 0, 0, 0, 0x68]), Some(0x1016));
        assert_eq!(
            slot_of_stub(0x1000, &[0xf3, 0x0f, 0x1e, 0xfa, 0xf2, 0xff, 0x25, 0x10, 0, 0, 0]),
            Some(0x101b)
        );
        assert_eq!(slot_of_stub(0x1000, &[0x55, 0x48, 0x89, 0xe5, 0, 0]), None);
    }
}
