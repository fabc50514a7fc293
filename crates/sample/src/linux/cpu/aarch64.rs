//! AArch64.

use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::{Call, Context, Registers, Target};

/// `mov x8, #139; svc #0`, to which a signal handler returns.
pub const SIGNAL_RETURN: &[u8] = &[0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4];
/// The calls whose fourth argument is a timeout in milliseconds.
pub const EPOLL_WAITS: &[i64] = &[libc::SYS_epoll_pwait];
/// `libc` does not name it on every target.
pub const SENDFILE: i64 = 71;
/// Whether `ending_call` can tell the end of a signal handler from that of the call which it interrupted.
pub const SEES_SIGNAL_RETURN: bool = false;

const SVC: u32 = 0xd400_0001;
const NT_ARM_SYSTEM_CALL: usize = 0x404;

pub const FRAME_POINTER: u16 = 29;
pub const STACK_POINTER: u16 = 31;
pub const PROGRAM_COUNTER: u16 = 32;
pub const LINK_REGISTER: Option<u16> = Some(30);
pub const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::AArch64;
/// Whether a call does, so that the place of a return address tells the caller's stack pointer.
pub const PUSHES_RETURN_ADDRESS: bool = false;

pub fn context(registers: &Registers) -> Context {
    Context::of(registers.regs.into_iter().chain([registers.sp, registers.pc]))
}

/// A return address without the signature that it may have above a program's 48 bits.
pub fn unsigned(address: u64) -> u64 {
    address & (u64::MAX >> 16)
}

/// What a signal interrupted, from the `siginfo` and `ucontext` at `sp`.
pub fn before_signal(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Context> {
    let offset = size_of::<libc::siginfo_t>() + std::mem::offset_of!(libc::ucontext_t, uc_mcontext.regs);
    let values = (0..=u64::from(PROGRAM_COUNTER)).map(|index| read(sp + offset as u64 + 8 * index));
    Some(Context::of(values.collect::<Option<Vec<_>>>()?))
}

/// The caller of a function that has not touched the stack.
pub fn caller_of_leaf(at: &Context, _read: impl FnOnce(u64) -> Option<u64>) -> Option<Context> {
    let link = LINK_REGISTER?;
    let mut caller = Context { pc: unsigned(at.get(link)?), ..*at };
    caller.set(link, None);
    Some(caller)
}

/// The call that `code` ends with, if it is the bytes before `end`.
pub fn calls_before(end: u64, code: [u8; 8]) -> Vec<Target> {
    let word = u32::from_le_bytes([code[4], code[5], code[6], code[7]]);
    Vec::from_iter(match word {
        // `bl` has a signed count of instructions in its low 26 bits.
        _ if word >> 26 == 0b10_0101 => {
            Some(Target::Direct(end.wrapping_sub(4).wrapping_add_signed(((word << 6) as i32 >> 4).into())))
        }
        // `blr`, and then its forms that check a signature.
        _ if word & 0xffff_fc1f == 0xd63f_0000 => Some(Target::Register((word >> 5) as u16 & 31)),
        _ if word & 0xfeff_f800 == 0xd63f_0800 => Some(Target::Unknown),
        _ => None,
    })
}

/// Where the target is stored, if the code at `start` is a linker's stub that jumps to another library. That
/// begins with `adrp x16, page` and `ldr x17, [x16, offset]`, perhaps after a `bti`.
pub fn slot_of_stub(start: u64, code: &[u8]) -> Option<u64> {
    const BTI: [u8; 4] = 0xd503_245f_u32.to_le_bytes();
    let rest = code.strip_prefix(&BTI).unwrap_or(code);
    let [adrp, ldr] = rest.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = ((adrp << 8) as i32 >> 13 << 2) | (adrp >> 29 & 3) as i32;
    let page = (start + (code.len() - rest.len()) as u64) & !0xfff;
    Some(page.wrapping_add_signed(i64::from(pages) << 12) + u64::from(ldr >> 10 & 0xfff) * 8)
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

/// Has a thread that is stopped at the start of a system call make this one instead.
pub fn replace_call(thread: Pid, registers: &Registers, call: Call) {
    let _ = ptrace::setregs(thread, Registers { pc: registers.pc, ..calling(registers, call) });
    set_call_number(thread, call.number as i32);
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
