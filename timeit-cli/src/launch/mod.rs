//! Starts Cargo, and through it the programs, and waits for them.

mod program;
mod runner;
#[cfg(unix)]
mod signals;
mod supervise;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

pub use program::Program;
pub use runner::{Programs, has_started};
pub use supervise::{
    Supervisor, children_cpu_time, end_like, note_request_to_stop, run, was_killed_by_sandbox,
    was_told_to_stop,
};

/// `None` unless this program was called to help with a launch.
pub fn help(words: &[OsString]) -> Option<Result<ExitCode>> {
    match words.split_first()? {
        (first, rest) if first == runner::FLAG => Some(runner::execute(rest)),
        (first, rest) if first == program::SAMPLED_FLAG => Some(program::become_sampled(rest)),
        #[cfg(unix)]
        (first, _) if first == signals::WITNESS_FLAG => Some(signals::bear_witness()),
        _ => None,
    }
}
