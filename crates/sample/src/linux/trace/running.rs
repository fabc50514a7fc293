//! Begins to trace all threads of a process that runs already.

use std::collections::BTreeSet;

use nix::errno::Errno;
use nix::unistd::Pid;

use super::{control, status};

/// Returns the threads, of which there is at least one. None of them is stopped.
pub fn seize_all(process: Pid) -> nix::Result<Vec<Pid>> {
    // A profile without the threads that another tracer has would pass for a whole one.
    if status::tracer_of_any_thread(process).is_some() {
        return Err(Errno::EPERM);
    }
    let (mut tried, mut seized, mut failure) = (BTreeSet::new(), Vec::new(), Errno::ESRCH);
    // A thread that is not yet traced may start another. Those that a traced one starts report by themselves,
    // and like those that are ending they cannot be seized.
    loop {
        let known = seized.len();
        for id in status::threads_of(process).into_iter().filter(|&id| tried.insert(id)) {
            match control::seize(id) {
                Ok(()) => seized.push(id),
                Err(error) => failure = error,
            }
        }
        if seized.len() == known {
            return if seized.is_empty() { Err(failure) } else { Ok(seized) };
        }
    }
}
