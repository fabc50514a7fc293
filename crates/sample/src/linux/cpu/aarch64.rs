//! AArch64.

use framehop::UnwindRegsNative;
use framehop::aarch64::PtrAuthMask;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::{Call, Context, Registers};

/// `mov x8, #139; svc #0`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4];
/// The calls whose fourth argument is a timeout in milliseconds.
pub const EPOLL_WAITS: &[i64] = &[libc::SYS_epoll_pwait];
/// Whether `ending_call` can tell the end of a signal handler from that of the call which it interrupted.
pub const SEES_SIGNAL_RETURN: bool = false;

const SVC: u32 = 0xd400_0001;
const NT_ARM_SYSTEM_CALL: usize = 0x404;

pub fn context(registers: &Registers) -> Context {
    Context { pc: registers.pc, sp: registers.sp, fp: Some(registers.regs[29]), lr: Some(registers.regs[30]) }
}

pub fn for_unwinding(at: Context, fp: u64, lr: u64) -> UnwindRegsNative {
    // Above a program's 48 bits, a return address may have a signature.
    UnwindRegsNative::new_with_ptr_auth_mask(PtrAuthMask(u64::MAX >> 16), lr, at.sp, fp)
}

pub fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
    registers.fp()
}

pub fn set_frame_pointer(registers: &mut UnwindRegsNative, value: u64) {
    registers.set_fp(value);
}

/// What a signal interrupted, from the `siginfo` and `ucontext` at `sp`.
pub fn before_signal(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Context> {
    let offset = size_of::<libc::siginfo_t>() + std::mem::offset_of!(libc::ucontext_t, uc_mcontext.regs);
    let mut register = |index: u64| read(sp + offset as u64 + 8 * index);
    let (fp, lr) = (register(29), register(30));
    Some(Context { sp: register(31)?, pc: register(32)?, fp, lr })
}

/// The call that a stopped thread is about to return from, if any, and whether its first argument is known.
///
/// By now its result has replaced that argument. The kernel has a copy, which `/proc` shows only of a
/// thread that is in a call, so for a moment the thread is said to be in one. Some kernels then
/// overwrite their copy with the result too.
pub fn ending_call(thread: Pid, registers: &Registers) -> Option<(Call, bool)> {
    let before = ptrace::read(thread, registers.pc.wrapping_sub(4) as ptrace::AddressType).ok()?;
    if before as u32 != SVC {
        return None;
    }
    let number = registers.regs[8] as i32;
    set_call_number(thread, number);
    let line = std::fs::read_to_string(format!("/proc/{thread}/task/{thread}/syscall"));
    set_call_number(thread, -1);
    let mut arguments = *registers.regs.first_chunk()?;
    arguments[0] = u64::from_str_radix(line.ok()?.split(' ').nth(1)?.strip_prefix("0x")?, 16).ok()?;
    Some((Call { number: number.into(), arguments }, arguments[0] != registers.regs[0]))
}

fn set_call_number(thread: Pid, mut number: i32) {
    let set = libc::iovec { iov_base: (&raw mut number).cast(), iov_len: size_of::<i32>() };
    // SAFETY: the kernel reads `set` and the number that it points to, which both outlive the call.
    unsafe { libc::ptrace(libc::PTRACE_SETREGSET, thread.as_raw(), NT_ARM_SYSTEM_CALL, &raw const set) };
}

pub fn result(registers: &Registers) -> i64 {
    registers.regs[0] as i64
}

pub fn with_result(registers: &Registers, result: i64) -> Registers {
    let mut changed = *registers;
    changed.regs[0] = result as u64;
    changed
}

/// Registers that step back to the instruction of the ending call, and make this one with it.
pub fn calling(registers: &Registers, call: Call) -> Registers {
    let mut changed = Registers { pc: registers.pc - 4, ..*registers };
    changed.regs[..6].copy_from_slice(&call.arguments);
    changed.regs[8] = call.number as u64;
    changed
}
