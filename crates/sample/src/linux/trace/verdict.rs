//! Tells whether a stop shows where a thread spends its time on the processor.
//!
//! The kernel calls a thread "running" while it only waits for a processor, too. It mostly does that
//! in the system call that it was woken from, or in one that woke another thread. Taken for samples,
//! such stops would give those calls the time of all the other lines.

use nix::libc;

use super::account::Moment;

/// A thread that runs for longer than this on its way to a stop is doing more than waking.
pub const WAKING_NS: u64 = 200_000;
/// From the moment that the tracer takes a processor until its tick begins.
const SWITCH_NS: u64 = 30_000;
/// These calls are brief, but run the scheduler. A tracer that is overdue gets its processor in them.
const SCHEDULING_CALLS: [i64; 4] =
    [libc::SYS_futex, libc::SYS_sched_yield, libc::SYS_clock_gettime, libc::SYS_getrusage];

/// Times are on the tracer's clock.
#[derive(Clone, Copy)]
pub struct Tick {
    /// When it was to begin, and when it did.
    pub due_ns: u64,
    pub ns: u64,
    /// How far apart the looks at a thread are on average.
    pub spacing_ns: u64,
}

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
    /// The system call that it has slept in of late.
    pub slept_in: Option<i64>,
}

impl Judge {
    /// The thread was found running at `look`, in this tick. The two questions take time to
    /// answer: which system call it stopped in, and how often the kernel has preempted it.
    pub fn verdict(
        &mut self,
        tick: Tick,
        (look, stop): (Moment, Moment),
        call: impl FnOnce() -> Option<i64>,
        preemptions: impl FnOnce() -> Option<u64>,
    ) -> Verdict {
        let Some(spent) = look.clocks.zip(stop.clocks).map(|(look, stop)| stop.since(look)) else {
            return Verdict::Running;
        };
        if spent.turns == 0 || spent.running_ns > WAKING_NS {
            return Verdict::Running;
        }
        let Some(call) = call() else {
            self.preemptions += 1;
            return Verdict::Running;
        };
        let preempted_ns = stop.ns.saturating_sub(spent.queued_ns);
        let is_too_late = SCHEDULING_CALLS.contains(&call) && preempted_ns > tick.due_ns + 2 * SWITCH_NS;
        let never_sleeps = call != libc::SYS_futex && SCHEDULING_CALLS.contains(&call);
        // The count below may be from long ago, so in a call that the thread sleeps in, the times must fit closely.
        if self.slept_in == Some(call) && preempted_ns > tick.ns + 2 * SWITCH_NS {
            return Verdict::Waiting;
        }
        let known = self.preemptions;
        self.preemptions = preemptions().unwrap_or(known);
        if self.preemptions <= known && !never_sleeps {
            Verdict::Waiting
        } else if preempted_ns + SWITCH_NS >= tick.ns && !is_too_late {
            Verdict::Running
        } else {
            Verdict::Preempted
        }
    }
}

#[cfg(test)]
mod tests;
