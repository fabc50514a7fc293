//! What the profiler needs from the operating system.

#[cfg_attr(all(unix, feature = "enabled"), path = "unix.rs")]
#[cfg_attr(not(all(unix, feature = "enabled")), path = "portable.rs")]
mod system;

pub(crate) use system::{at_exit, spawn, terminal_width, write_stderr};
pub(super) use system::{at_fork, at_thread_end, variable_is};

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}
