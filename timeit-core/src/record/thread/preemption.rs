//! Tells how much of a thread's time off the processor was only a wait for one.
//!
//! If the thread has not given up its processor, all of it was. Otherwise the scheduler's total of such waits
//! decides, which is slow to read. So it is read only once enough time has gathered to make that cheap,
//! and ever less often while it shows that the thread gets a processor at once.

use crate::record::sys::Counter;
use crate::record::sys::os::Scheduler;

/// A shorter time off the processor is the noise of two clocks.
const NOISE_NANOS: u64 = 2_000;
/// The scheduler's total is read after this much time off the processor, which bounds a run's error on a busy machine.
const WORTH_READING_NANOS: u64 = 250_000;
/// On a quiet machine that time doubles up to this.
const LONGEST_UNREAD_NANOS: u64 = 64_000_000;
/// After one run with this much, the total is read even there, since the run may have queued after a sleep.
const LONG_WAIT_NANOS: u64 = 10_000_000;
/// A machine is quiet if under one part in this many of the time off the processor was a wait for one.
const QUIET_PARTS: u64 = 50;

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
    /// How often its processor had been taken from it, when the scheduler's total was last read.
    preemptions: Counter,
    /// The scheduler's total, as far as runs have been charged with it.
    charged_nanos: Counter,
    /// The time off the processor since that total was read.
    unread_nanos: Counter,
    /// How much of that may gather, unless the thread is preempted.
    patience_nanos: Counter,
}

impl Preemption {
    pub const fn new() -> Self {
        Self {
            scheduler: Scheduler::none(),
            waits: Counter::new(0),
            preemptions: Counter::new(0),
            charged_nanos: Counter::new(0),
            unread_nanos: Counter::new(0),
            patience_nanos: Counter::new(0),
        }
    }

    /// Begins to follow the calling thread.
    pub fn start(&self) {
        self.scheduler.adopt();
        self.waits.set(Scheduler::switches_of_this_thread().unwrap_or_default().0);
        self.charged_nanos.set(self.scheduler.queued_nanos().unwrap_or(u64::MAX));
        self.unread_nanos.set(0);
        self.patience_nanos.set(0);
    }

    /// The preempted part of the `off_nanos` since the last call. Only the thread itself may call this.
    pub fn take(&self, off_nanos: u64) -> u64 {
        self.divide(off_nanos, Scheduler::switches_of_this_thread, || self.scheduler.queued_nanos())
    }

    /// The same for a run that goes on, which any thread may ask.
    pub fn peek(&self, off_nanos: u64) -> u64 {
        let queued = (off_nanos >= WORTH_READING_NANOS).then(|| self.scheduler.queued_nanos()).flatten();
        queued.map_or(0, |queued| queued.saturating_sub(self.charged_nanos.get()).min(off_nanos))
    }

    fn divide(
        &self,
        off_nanos: u64,
        switches: impl FnOnce() -> Option<(u64, u64)>,
        queued: impl FnOnce() -> Option<u64>,
    ) -> u64 {
        if off_nanos < NOISE_NANOS {
            return if Scheduler::EXISTS { off_nanos } else { 0 };
        }
        let switches = switches();
        let (waits, preemptions) = switches.unwrap_or_default();
        let has_waited = switches.is_none() || waits != self.waits.get();
        self.waits.set(waits);
        self.unread_nanos.add(off_nanos);
        let (unread, charged) = (self.unread_nanos.get(), self.charged_nanos.get());
        let patience = if preemptions == self.preemptions.get() { self.patience_nanos.get() } else { 0 };
        let mut preempted = if has_waited { 0 } else { off_nanos };
        self.charged_nanos.set(charged.saturating_add(preempted));
        if unread >= patience.max(WORTH_READING_NANOS) || off_nanos >= LONG_WAIT_NANOS {
            self.unread_nanos.set(0);
            self.preemptions.set(preemptions);
            let Some(queued) = queued() else { return preempted };
            let uncharged = queued.saturating_sub(charged);
            let is_quiet = uncharged < unread / QUIET_PARTS;
            if has_waited {
                // The delays of many earlier wake-ups must not pass for one of this run's.
                preempted = uncharged.min(if is_quiet { off_nanos / QUIET_PARTS } else { off_nanos });
            }
            self.charged_nanos.set(queued);
            let longer = unread.max(self.patience_nanos.get()).saturating_mul(2).min(LONGEST_UNREAD_NANOS);
            self.patience_nanos.set(if is_quiet { longer } else { 0 });
        }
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
            preemption.divide(off * 1000, || Some((waits, 0)), || Some(queued * 1000)) / 1000
        };
        assert_eq!(run(9000, 0, 8000), 9000, "it never waited, so the host took the rest");
        assert_eq!(run(100, 0, 8100), 100);
        assert_eq!(run(5000, 1, 11_100), 3000, "it slept, and then had to wait for a processor");
        let short_waits: u64 = (1..=100).map(|turn| run(50, 1 + turn, 11_100 + 10 * turn)).sum();
        assert_eq!(short_waits, 1000);
        assert_eq!(run(2000, 102, 12_100), 0);
    }

    #[test]
    fn a_quiet_machine_is_seldom_asked_and_a_preemption_ends_that() {
        let (preemption, readings) = (Preemption::new(), std::cell::Cell::new(0));
        let sleep = |turn: u64, preemptions, queued_nanos| {
            let queued = || {
                readings.set(readings.get() + 1);
                Some(queued_nanos)
            };
            preemption.divide(2_000_000, || Some((turn, preemptions)), queued)
        };
        assert!((1..=1000).all(|turn| sleep(turn, 0, turn * 10_000) <= 40_000));
        assert!((30..40).contains(&readings.get()), "{readings:?}");
        assert!(sleep(1001, 1, 11_500_000) >= 1_500_000);
        assert_eq!(sleep(1002, 1, 12_000_000), 500_000);
    }

    #[test]
    fn a_late_wake_up_on_a_machine_that_was_quiet_is_preemption() {
        let preemption = Preemption::new();
        let sleep = |millis: u64, turn, queued: u64| {
            preemption.divide(millis * 1_000_000, || Some((turn, 0)), || Some(queued * 1_000_000)) / 1_000_000
        };
        assert_eq!([sleep(100, 1, 0), sleep(31, 2, 30), sleep(40, 3, 30)], [0, 30, 0]);
    }

    #[test]
    fn without_the_schedulers_total_a_run_that_waited_is_blocked() {
        let preemption = Preemption::new();
        assert_eq!(
            [0, 1, 1].map(|waits| preemption.divide(900_000, || Some((waits, 0)), || None)),
            [900_000, 0, 900_000]
        );
    }
}
