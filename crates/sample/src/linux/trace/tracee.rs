//! What finishing a call needs of a stopped thread. Tests put a script in the kernel's place.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::Duration;

use nix::libc;
use nix::sys::socket::{getsockopt, sockopt};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use procfs_core::FromRead;
use procfs_core::process::{MMapPath, MemoryMaps};
use rustix::process::{PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::status;
use crate::linux::cpu::{self, Call, Registers};
use crate::linux::stack::Memory;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Receive,
    Send,
}

pub struct Stopped {
    pub id: Pid,
    pub process: Pid,
    pub memory: Memory,
}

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
    fn socket_timeout(&self, descriptor: u64, direction: Direction) -> Option<Duration>;
    /// Whether this code is the C library's, which has no use for a call's arguments once it has made the call.
    fn is_in_c_library(&self, address: u64) -> bool;
}

impl Tracee for Stopped {
    fn ending_call(&self, registers: &Registers) -> Option<(Call, bool)> {
        cpu::ending_call(self.id, registers)
    }

    fn set_registers(&self, registers: Registers) -> bool {
        nix::sys::ptrace::setregs(self.id, registers).is_ok()
    }

    fn word(&self, address: u64) -> Option<u64> {
        self.memory.bytes(address, 8).try_into().ok().map(u64::from_ne_bytes)
    }

    fn has_handler(&self, signal: i32) -> bool {
        status::has_handler(self.id, signal)
    }

    fn is_endless(&self, descriptor: u64) -> bool {
        let file = std::fs::metadata(format!("/proc/{}/fd/{descriptor}", self.id));
        file.is_ok_and(|file| file.file_type().is_char_device() && libc::major(file.rdev()) == 1)
    }

    fn is_stream(&self, descriptor: u64) -> bool {
        let (socket, mut name) = (format!("/proc/{}/fd/{descriptor}", self.id), [0; 32]);
        let length = rustix::fs::getxattr(socket, "system.sockprotoname", &mut name).unwrap_or(0);
        name[..length].starts_with(b"TCP") || name[..length].starts_with(b"UNIX-STREAM")
    }

    fn socket_timeout(&self, descriptor: u64, direction: Direction) -> Option<Duration> {
        let process =
            pidfd_open(rustix::process::Pid::from_raw(self.process.as_raw())?, PidfdFlags::empty()).ok()?;
        let socket = pidfd_getfd(process, descriptor as i32, PidfdGetfdFlags::empty()).ok()?;
        let time = match direction {
            Direction::Receive => getsockopt(&socket, sockopt::ReceiveTimeout),
            Direction::Send => getsockopt(&socket, sockopt::SendTimeout),
        };
        Some(Duration::from_micros(time.ok()?.num_microseconds() as u64)).filter(|time| !time.is_zero())
    }

    fn is_in_c_library(&self, address: u64) -> bool {
        let maps = MemoryMaps::from_file(format!("/proc/{}/maps", self.id)).into_iter().flatten();
        maps.filter(|map| (map.address.0..map.address.1).contains(&address)).any(|map| {
            matches!(map.pathname, MMapPath::Path(path) if path.file_name().is_some_and(|name| name == "libc.so.6"))
        })
    }
}
