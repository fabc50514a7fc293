//! The timeouts of the calls that fail with `EINTR`. Each would begin anew when its call is repeated.

use std::time::Duration;

use nix::libc;

use super::tracee::{Direction, Tracee};
use crate::linux::cpu::{self, Call};

/// Flags of `io_uring_enter`: its last argument is a structure, the time in that is no duration, or the structure is registered.
const EXTENDED: u64 = 1 << 3;
const ABSOLUTE: u64 = 1 << 5;
const REGISTERED: u64 = 1 << 6;
/// Where that structure has the address of its time.
const TIME_OFFSET: u64 = 16;

#[derive(Clone, Copy)]
pub struct Timeout {
    pub length: Duration,
    /// What the call returns when the time is up.
    pub result: i64,
}

pub fn timeout_of(thread: &dyn Tracee, Call { number, arguments }: Call) -> Option<Timeout> {
    let at = |address: u64| {
        let seconds = Duration::from_secs(thread.word(Some(address).filter(|&address| address != 0)?)?);
        seconds.checked_add(Duration::from_nanos(thread.word(address + 8)?))
    };
    let of_socket = |direction| thread.socket_timeout(arguments[0], direction);
    let (length, error) = match number {
        _ if cpu::EPOLL_WAITS.contains(&number) => {
            (Duration::from_millis(u64::try_from(arguments[3] as i32).ok()?), 0)
        }
        libc::SYS_epoll_pwait2 => (at(arguments[3])?, 0),
        libc::SYS_io_getevents => (at(arguments[4])?, 0),
        libc::SYS_rt_sigtimedwait => (at(arguments[2])?, libc::EAGAIN),
        libc::SYS_semtimedop => (at(arguments[3])?, libc::EAGAIN),
        libc::SYS_io_uring_enter if arguments[3] & (EXTENDED | ABSOLUTE | REGISTERED) == EXTENDED => {
            (at(thread.word(arguments[4] + TIME_OFFSET)?)?, libc::ETIME)
        }
        libc::SYS_read
        | libc::SYS_readv
        | libc::SYS_recvfrom
        | libc::SYS_recvmsg
        | libc::SYS_recvmmsg
        | libc::SYS_accept
        | libc::SYS_accept4 => (of_socket(Direction::Receive)?, libc::EAGAIN),
        libc::SYS_write
        | libc::SYS_writev
        | libc::SYS_sendto
        | libc::SYS_sendmsg
        | libc::SYS_sendmmsg
        | cpu::SENDFILE => (of_socket(Direction::Send)?, libc::EAGAIN),
        libc::SYS_connect => {
            // The address begins with its family.
            let is_local = thread.word(arguments[1])? as u16 == libc::AF_UNIX as u16;
            (of_socket(Direction::Send)?, if is_local { libc::EAGAIN } else { libc::EINPROGRESS })
        }
        _ => return None,
    };
    Some(Timeout { length, result: -i64::from(error) })
}
