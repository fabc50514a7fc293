//! What finishing a call needs of a stopped thread. Tests put a script in the kernel's place.

use std::os::unix::fs::{FileTypeExt, MetadataExt};

use nix::libc;
use nix::unistd::Pid;

use super::status;
use crate::linux::cpu::{self, Call, Registers};
use crate::linux::stack::Memory;

pub trait Tracee {
    fn ending_call(&self, registers: &Registers) -> Option<(Call, bool)>;
    /// Fails only if the thread was killed.
    fn set_registers(&self, registers: Registers) -> bool;
    fn word(&self, address: u64) -> Option<u64>;
    fn has_handler(&self, signal: i32) -> bool;
    /// Whether it is one of the memory devices, such as `/dev/zero` and `/dev/urandom`, which fill any buffer.
    fn is_endless(&self, descriptor: u64) -> bool;
    /// Whether it is a socket without message boundaries. Others ignore `MSG_WAITALL`.
    fn is_stream(&self, descriptor: u64) -> bool;
}

impl Tracee for Pid {
    fn ending_call(&self, registers: &Registers) -> Option<(Call, bool)> {
        cpu::ending_call(*self, registers)
    }

    fn set_registers(&self, registers: Registers) -> bool {
        nix::sys::ptrace::setregs(*self, registers).is_ok()
    }

    fn word(&self, address: u64) -> Option<u64> {
        Memory::of(*self).bytes(address, 8).try_into().ok().map(u64::from_ne_bytes)
    }

    fn has_handler(&self, signal: i32) -> bool {
        let caught = status::field(*self, "SigCgt:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
        caught.is_none_or(|caught| caught >> (signal - 1) & 1 == 1)
    }

    fn is_endless(&self, descriptor: u64) -> bool {
        let file = std::fs::metadata(format!("/proc/{self}/fd/{descriptor}"));
        file.is_ok_and(|file| file.file_type().is_char_device() && libc::major(file.rdev()) == 1)
    }

    fn is_stream(&self, descriptor: u64) -> bool {
        let (socket, mut name) = (format!("/proc/{self}/fd/{descriptor}"), [0; 32]);
        let length = rustix::fs::getxattr(socket, "system.sockprotoname", &mut name).unwrap_or(0);
        name[..length].starts_with(b"TCP") || name[..length].starts_with(b"UNIX-STREAM")
    }
}
