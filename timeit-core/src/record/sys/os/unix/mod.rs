//! Unix, through libc: `std` would allocate, take locks that the program may hold, and use up thread ids.

#[cfg(target_os = "linux")]
mod isolation;
mod process;
mod signals;
mod streams;
mod threads;

#[cfg(target_os = "linux")]
pub use isolation::in_a_copy_of_the_process;
pub use process::{
    add_named_mapping, at_exit, at_fork, current_folder, keep_loaded, own_file, variable, with_variable,
};
pub use signals::{defer_handlers, may_be_in_signal_handler};
pub use streams::{terminal_width, write_stderr};
pub use threads::{CpuClock, KeptError, ThreadEnd, spawn, wake_on_time, with_thread_name};

#[cfg(not(target_os = "linux"))]
pub use super::absent::in_a_copy_of_the_process;
pub use super::absent::{aftermath, enable_colour};
