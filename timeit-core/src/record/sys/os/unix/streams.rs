//! Standard error and the terminal.

use std::os::fd::{AsFd, AsRawFd};

use super::signals::{Blocked, is_pending, set_of};

/// Writes without the lock of `std`, which a thread may hold at exit, and without raising `SIGPIPE`.
pub fn write_stderr(text: &str) {
    let broken_pipe = set_of([libc::SIGPIPE]);
    let _blocked = Blocked::set(&broken_pipe);
    let (mut rest, mut stalls) = (text.as_bytes(), 0);
    while !rest.is_empty() && stalls < 1000 {
        // SAFETY: the pointer and length are those of a slice.
        let written = unsafe { libc::write(libc::STDERR_FILENO, rest.as_ptr().cast(), rest.len()) };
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
