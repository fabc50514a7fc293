//! Tells how much of a thread's time off the processor was only a wait for one.
//!
//! If the thread has not given up its processor, all of it was. Otherwise the scheduler's total of such waits
//! decides, which is slow to read. So it is read only once enough time has gathered to make that cheap.

use crate::record::sys::Counter;
use crate::record::sys::os::Scheduler;

/// A shorter time off the processor is the noise of two clocks.
const NOISE_NANOS: u64 = 2_000;
/// The scheduler's total is read after this much time off the processor, which bounds a run's error too.
const WORTH_READING_NANOS: u64 = 250_000;

/// A part of a run that the thread spent off the processor.
#[derive(Clone, Copy, Default)]
pub struct OffProcessor {
    pub nanos: u64,
    /// The part of that in which it was ready to run.
    pub preempted_nanos: u64,
}

pub(super) struct Preemption {
    scheduler: Scheduler,
    /// How often the thread had waited, when that was last asked.
    waits: Counter,
    /// The scheduler's total, as far as runs have been charged with it.
    charged_nanos: Counter,
    /// The time off the processor since that total was read.
    unread_nanos: Counter,
}

impl Preemption {
    pub const fn new() -> Self {
        Self {
            scheduler: Scheduler::none(),
            waits: Counter::new(0),
            charged_nanos: Counter::new(0),
            unread_nanos: Counter::new(0),
        }
    }

    /// Begins to follow the calling thread.
    pub fn start(&self) {
        self.scheduler.adopt();
        self.waits.set(Scheduler::waits_of_this_thread().unwrap_or(0));
        self.charged_nanos.set(self.scheduler.queued_nanos().unwrap_or(u64::MAX));
        self.unread_nanos.set(0);
    }

    /// The preempted part of the `off_nanos` since the last call. Only the thread itself may call this.
    pub fn take(&self, off_nanos: u64) -> u64 {
        self.divide(off_nanos, Scheduler::waits_of_this_thread, || self.scheduler.queued_nanos())
    }

    /// The same for a run that goes on, which any thread may ask.
    pub fn peek(&self, off_nanos: u64) -> u64 {
        let queued = (off_nanos >= WORTH_READING_NANOS).then(|| self.scheduler.queued_nanos()).flatten();
        queued.map_or(0, |queued| queued.saturating_sub(self.charged_nanos.get()).min(off_nanos))
    }

    fn divide(
        &self,
        off_nanos: u64,
        waits: impl FnOnce() -> Option<u64>,
        queued: impl FnOnce() -> Option<u64>,
    ) -> u64 {
        if off_nanos < NOISE_NANOS {
            return if Scheduler::EXISTS { off_nanos } else { 0 };
        }
        let waits = waits();
        let has_waited = waits != Some(self.waits.get());
        self.waits.set(waits.unwrap_or(0));
        self.unread_nanos.add(off_nanos);
        let is_due = self.unread_nanos.get() >= WORTH_READING_NANOS;
        if is_due {
            self.unread_nanos.set(0);
        }
        let (queued, charged) = (is_due.then(queued).flatten(), self.charged_nanos.get());
        let preempted = match has_waited {
            true => queued.map_or(0, |queued| queued.saturating_sub(charged).min(off_nanos)),
            false => off_nanos,
        };
        self.charged_nanos.set(queued.unwrap_or(charged.saturating_add(preempted)));
        preempted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_gets_the_queued_time_that_no_earlier_one_has() {
        let preemption = Preemption::new();
        let run = |off: u64, waits, queued: u64| {
            preemption.divide(off * 1000, || Some(waits), || Some(queued * 1000)) / 1000
        };
        assert_eq!(run(9000, 0, 8000), 9000, "it never waited, so the host took the rest");
        assert_eq!(run(100, 0, 8100), 100);
        assert_eq!(run(5000, 1, 11_100), 3000, "it slept, and then had to wait for a processor");
        assert_eq!(run(2000, 2, 11_100), 0);
        let short_waits: u64 = (1..=100).map(|turn| run(50, 2 + turn, 11_100 + 10 * turn)).sum();
        assert_eq!(short_waits, 1000);
    }

    #[test]
    fn without_the_schedulers_total_a_run_that_waited_is_blocked() {
        let preemption = Preemption::new();
        assert_eq!(
            [0, 1, 1].map(|waits| preemption.divide(900_000, || Some(waits), || None)),
            [900_000, 0, 900_000]
        );
    }
}
