//! Standard error and the terminal.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::signals::{Blocked, is_pending, set_of};

static IS_IMPATIENT: AtomicBool = AtomicBool::new(false);

/// From now on, what stderr has no room for within a second is dropped.
#[cfg(target_os = "linux")]
pub fn stop_waiting_for_stderr() {
    IS_IMPATIENT.store(true, Relaxed);
}

/// How many bytes the next write may have. A pipe that is ready takes `PIPE_BUF` without blocking.
fn room_in_stderr() -> usize {
    let mut stream = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
    match IS_IMPATIENT.load(Relaxed) {
        false => usize::MAX,
        // SAFETY: the pointer is to one `pollfd`.
        true if unsafe { libc::poll(&mut stream, 1, 1000) } == 0 => 0,
        true => libc::PIPE_BUF,
    }
}

/// Writes without the lock of `std`, which a thread may hold at exit, and without raising `SIGPIPE`.
pub fn write_stderr(text: &str) {
    let broken_pipe = set_of([libc::SIGPIPE]);
    let _blocked = Blocked::set(&broken_pipe);
    let (mut rest, mut stalls) = (text.as_bytes(), 0);
    while !rest.is_empty() && stalls < 1000 {
        let length = rest.len().min(room_in_stderr());
        // SAFETY: the pointer and length are within a slice.
        let written = unsafe { libc::write(libc::STDERR_FILENO, rest.as_ptr().cast(), length) };
        match (usize::try_from(written), std::io::Error::last_os_error().raw_os_error()) {
            (Ok(count @ 1..), _) => rest = &rest[count..],
            (Err(_), Some(libc::EINTR | libc::EAGAIN)) => {
                stalls += 1;
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            (Err(_), Some(libc::EPIPE)) if is_pending(libc::SIGPIPE) => {
                // SAFETY: the set is initialised, and `sigwait` returns at once for a pending signal.
                unsafe { libc::sigwait(&broken_pipe, &mut 0) };
                return;
            }
            _ => return,
        }
    }
}

pub fn terminal_width(stream: &impl AsFd) -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request writes one `winsize`.
    let status = unsafe { libc::ioctl(stream.as_fd().as_raw_fd(), libc::TIOCGWINSZ, &raw mut size) };
    (status == 0 && size.ws_col > 0).then_some(size.ws_col.into())
}
