//! Tells whether a stop shows where a thread spends its time on the processor.
//!
//! The kernel calls a thread "running" while it only waits for a processor, too. It mostly does that
//! in the system call that it was woken from, or in one that woke another thread. Taken for samples,
//! such stops would give those calls the time of all the other lines.

use super::account::Moment;

/// A thread that runs for longer than this on its way to a stop is doing more than waking.
pub const WAKING_NS: u64 = 200_000;
/// From the moment that the tracer takes a processor until its tick begins.
const SWITCH_NS: u64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It was on a processor at the tick, or lost that to the tracer or to an interrupt.
    Running,
    /// It was asleep, or had not had a processor since.
    Waiting,
    /// It gave way to another thread in a call, which says nothing of where it runs.
    Preempted,
}

/// One for each thread.
#[derive(Default)]
pub struct Judge {
    /// How often the thread is known to have been preempted.
    preemptions: u64,
}

impl Judge {
    /// The thread was found running at `look`, in the tick that began at `tick_ns`. The two questions
    /// cost system calls: whether it stopped in one, and how often the kernel has preempted it.
    pub fn verdict(
        &mut self,
        tick_ns: u64,
        (look, stop): (Moment, Moment),
        is_in_call: impl FnOnce() -> bool,
        preemptions: impl FnOnce() -> Option<u64>,
    ) -> Verdict {
        let Some(spent) = look.clocks.zip(stop.clocks).map(|(look, stop)| stop.since(look)) else {
            return Verdict::Running;
        };
        if spent.turns == 0 || spent.running_ns > WAKING_NS {
            return Verdict::Running;
        }
        if !is_in_call() {
            self.preemptions += 1;
            return Verdict::Running;
        }
        let known = self.preemptions;
        self.preemptions = preemptions().unwrap_or(known);
        if self.preemptions <= known {
            Verdict::Waiting
        } else if spent.queued_ns <= stop.ns - tick_ns + SWITCH_NS {
            Verdict::Running
        } else {
            Verdict::Preempted
        }
    }
}

#[cfg(test)]
mod tests;
