//! All that differs between processors: registers, system calls and signal frames.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod native;

pub use native::*;
pub use nix::libc::user_regs_struct as Registers;

/// The registers that unwinding starts from. Of a sleeping thread, the kernel shows only the first two.
#[derive(Clone, Copy)]
pub struct Context {
    pub pc: u64,
    pub sp: u64,
    pub fp: Option<u64>,
    pub lr: Option<u64>,
}

/// A system call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub number: i64,
    pub arguments: [u64; 6],
}
