//! Unix, through libc: `std` would allocate, take locks that the program may hold, and use up thread ids.

mod error;
#[cfg(target_os = "linux")]
pub mod interrupts;
#[cfg(target_os = "linux")]
mod isolation;
mod pages;
mod process;
#[cfg(target_os = "linux")]
mod scheduler;
mod signals;
mod streams;
mod threads;

pub use error::KeptError;
#[cfg(target_os = "linux")]
pub use isolation::in_a_copy_of_the_process;
pub use pages::{map, unmap};
pub use process::{
    add_named_mapping, at_exit, at_fork, current_folder, keep_loaded, own_file, variable, with_variable,
};
#[cfg(target_os = "linux")]
pub use scheduler::Scheduler;
pub use signals::{defer_handlers, is_surely_in_signal_handler, may_be_in_signal_handler};
#[cfg(target_os = "linux")]
pub use streams::stop_waiting_for_stderr;
pub use streams::{terminal_width, write_stderr};
pub use threads::{CpuClock, ThreadEnd, prepare_for_threads, spawn, wake_on_time, with_thread_name};

pub use super::absent::{PAGE, aftermath, enable_colour};
#[cfg(not(target_os = "linux"))]
pub use super::absent::{Scheduler, in_a_copy_of_the_process};
