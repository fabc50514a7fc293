//! Windows, through its own calls: `std` would allocate, take locks that the program may hold, and use up thread ids.

mod api;
mod ending;
mod process;
mod streams;
mod threads;

pub use ending::{ThreadEnd, aftermath, at_exit};
pub use process::{current_folder, keep_loaded, own_file, variable, with_variable};
pub use streams::{enable_colour, terminal_width, write_stderr};
pub use threads::{KeptError, spawn, with_thread_name};

pub use super::absent::{
    CpuClock, PAGE, Scheduler, add_named_mapping, at_fork, defer_handlers, in_a_copy_of_the_process,
    is_surely_in_signal_handler, map, may_be_in_signal_handler, prepare_for_threads, unmap, wake_on_time,
};
