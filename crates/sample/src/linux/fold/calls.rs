//! What a system call says of why a thread was in it.

use nix::libc;
use timeit_profile::{SMALL_READ, SMALL_WRITE};

use crate::linux::cpu::{self, Call};

/// Below this many bytes, entering the kernel costs more than moving them.
const SMALL_TRANSFER: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Sleeping,
    /// It waits for an event, a connection, a signal or standard input.
    Listening,
    /// A futex, which serves locks and queues alike, or a call that is being restarted and no longer has its number.
    Unclear,
    /// Any other call, or the wait for a page.
    Io,
}

impl Purpose {
    pub fn of(call: Option<Call>) -> Self {
        let Some(Call { number, arguments }) = call else { return Self::Io };
        match number {
            libc::SYS_nanosleep | libc::SYS_clock_nanosleep => Self::Sleeping,
            libc::SYS_futex | libc::SYS_futex_waitv | libc::SYS_restart_syscall => Self::Unclear,
            libc::SYS_read | libc::SYS_readv if arguments[0] as i32 == libc::STDIN_FILENO => Self::Listening,
            libc::SYS_accept
            | libc::SYS_accept4
            | libc::SYS_ppoll
            | libc::SYS_pselect6
            | libc::SYS_epoll_pwait2
            | libc::SYS_io_uring_enter
            | libc::SYS_rt_sigsuspend
            | libc::SYS_rt_sigtimedwait => Self::Listening,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll | libc::SYS_select | libc::SYS_pause => Self::Listening,
            _ if cpu::EPOLL_WAITS.contains(&number) => Self::Listening,
            _ => Self::Io,
        }
    }
}

/// The name of the row for a call that reads or writes only a few bytes of a stream.
pub fn small_transfer(Call { number, arguments }: Call) -> Option<&'static str> {
    let name = match number {
        libc::SYS_read | libc::SYS_recvfrom => SMALL_READ,
        libc::SYS_write | libc::SYS_sendto => SMALL_WRITE,
        _ => return None,
    };
    (arguments[2] < SMALL_TRANSFER).then_some(name)
}
