//! x86-64.

use framehop::UnwindRegsNative;
use nix::libc;
use nix::unistd::Pid;

use super::{Call, Context, Registers};

/// `mov $15, %rax; syscall`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];
/// The calls whose fourth argument is a timeout in milliseconds.
pub const EPOLL_WAITS: &[i64] = &[libc::SYS_epoll_wait, libc::SYS_epoll_pwait];
/// Whether `ending_call` can tell the end of a signal handler from that of the call which it interrupted.
pub const SEES_SIGNAL_RETURN: bool = true;

pub fn context(registers: &Registers) -> Context {
    Context { pc: registers.rip, sp: registers.rsp, fp: Some(registers.rbp), lr: None }
}

pub fn for_unwinding(at: Context, fp: u64, _lr: u64) -> UnwindRegsNative {
    UnwindRegsNative::new(at.pc, at.sp, fp)
}

pub fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
    registers.bp()
}

pub fn set_frame_pointer(registers: &mut UnwindRegsNative, value: u64) {
    registers.set_bp(value);
}

/// What a signal interrupted, from the `ucontext` at `sp`.
pub fn before_signal(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Context> {
    let saved = sp + std::mem::offset_of!(libc::ucontext_t, uc_mcontext) as u64;
    let mut register = |index: i32| read(saved + 8 * index as u64);
    let fp = register(libc::REG_RBP);
    Some(Context { sp: register(libc::REG_RSP)?, pc: register(libc::REG_RIP)?, fp, lr: None })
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
