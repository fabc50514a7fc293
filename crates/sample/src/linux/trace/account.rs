//! Decides how much of a thread's time each of its samples stands for.
//!
//! A look at a thread stands for the time since the last. So a thread that lives for a tenth of a tick
//! is met one time in ten, and then counts for a whole tick.

use std::time::Instant;

use super::delays::SharedDelays;
use super::status::Clocks;
use crate::linux::samples::{Outbox, Sample, Samples, ThreadEntry};
use crate::linux::stack::Stack;

/// A thread that was not seen running for this long may be looked at less often.
const IDLE_NS: u64 = 100_000_000;

/// Times are on the tracer's clock.
#[derive(Default)]
pub struct Account {
    pub entry: ThreadEntry,
    /// The time before this is in samples, and the clocks are as they were then.
    pub counted_ns: u64,
    clocks: Option<Clocks>,
    last_ran_ns: Option<u64>,
    /// Whether a tick has passed it over since the last look.
    pub was_skipped: bool,
    /// The time that it ran between rare looks, which goes to its next running sample.
    unplaced: Clocks,
    sleep: Option<Sleep>,
    delays: SharedDelays,
}

/// A stack, whether the thread sleeps there, and its clocks.
pub type Seen = (Stack, bool, Option<Clocks>);

struct Sleep {
    stack: Stack,
    weight: Samples,
    /// When it was first and last seen, which its true length exceeds.
    seen: (Instant, Instant),
}

impl Account {
    pub fn new(entry: ThreadEntry, counted_ns: u64, clocks: Option<Clocks>) -> Self {
        Self { entry, counted_ns, clocks, ..Self::default() }
    }

    pub fn is_asleep(&self) -> bool {
        self.sleep.is_some()
    }

    pub fn is_idle(&self, now_ns: u64) -> bool {
        self.is_asleep() && self.last_ran_ns.is_none_or(|ran| now_ns - ran > IDLE_NS)
    }

    pub fn is_in_same_sleep(&self, clocks: Option<Clocks>) -> bool {
        self.is_asleep() && clocks.is_some() && clocks == self.clocks
    }

    pub fn forget_sleep(&mut self, clocks: Option<Clocks>) {
        if self.is_in_same_sleep(clocks) {
            self.sleep = None;
        }
    }

    pub fn add_same_sleep(&mut self, now_ns: u64, now: Instant) {
        self.prolong_sleep(now_ns - self.counted_ns);
        (self.counted_ns, self.was_skipped) = (now_ns, false);
        if let Some(sleep) = &mut self.sleep {
            (sleep.weight.count, sleep.seen.1) = (sleep.weight.count + 1, now);
        }
    }

    /// `now_ns` is the time of the tick, and `now` that at which the thread was seen.
    pub fn add(&mut self, seen: Seen, now_ns: u64, now: Instant, outbox: &mut Outbox) {
        let (stack, is_asleep, clocks) = seen;
        let (first_ns, mut time_ns) = (Some(self.counted_ns), now_ns - self.counted_ns);
        self.counted_ns = now_ns;
        let before = std::mem::replace(&mut self.clocks, clocks);
        let (from, to) = before.zip(clocks).unwrap_or_default();
        let mut queued_ns = to.queued_ns.saturating_sub(from.queued_ns).min(time_ns);
        let running_ns = to.running_ns.saturating_sub(from.running_ns).min(time_ns - queued_ns);
        // Between rare looks, the state at the end says little. The scheduler knows how the time was split.
        if std::mem::take(&mut self.was_skipped) && clocks.is_some() {
            self.unplaced.running_ns += running_ns;
            self.unplaced.queued_ns += queued_ns;
            self.prolong_sleep(time_ns - running_ns - queued_ns);
            (time_ns, queued_ns) = (0, 0);
        }
        let mut weight = Samples { count: 1, first_ns, ..Samples::default() };
        // The wait for a processor after a sleep does belong where the sleep was.
        let is_steady = self.sleep.is_none() && before.is_some();
        self.end_sleep(outbox);
        if is_asleep {
            self.delays.flush(outbox);
            self.sleep = Some(Sleep { stack, weight, seen: (now, now) });
            return self.prolong_sleep(time_ns);
        }
        let unplaced = std::mem::take(&mut self.unplaced);
        weight.time_ns = time_ns + unplaced.running_ns + unplaced.queued_ns;
        weight.blocked_ns = queued_ns + unplaced.queued_ns;
        self.last_ran_ns = Some(now_ns);
        let sample = Sample { thread: self.entry.clone(), stack, weight, is_sleep: false };
        if is_steady { self.delays.push(sample, running_ns, outbox) } else { outbox.push(sample) }
    }

    fn prolong_sleep(&mut self, time_ns: u64) {
        if let Some(Sleep { weight, .. }) = &mut self.sleep {
            weight.time_ns += time_ns;
            weight.blocked_ns += time_ns;
        }
    }

    fn end_sleep(&mut self, outbox: &mut Outbox) {
        if let Some(Sleep { stack, mut weight, seen }) = self.sleep.take() {
            let unbroken_ns = ((seen.1 - seen.0).as_nanos() as u64).min(weight.time_ns);
            weight.longest_ns = Some(unbroken_ns).filter(|&time| time > 0);
            outbox.push(Sample { thread: self.entry.clone(), stack, weight, is_sleep: true });
        }
    }

    /// A sleeper that was passed over has slept until now, for all that is known.
    pub fn end(&mut self, now_ns: u64, outbox: &mut Outbox) {
        if self.was_skipped {
            self.prolong_sleep(now_ns - self.counted_ns);
        }
        self.end_sleep(outbox);
        self.delays.flush(outbox);
    }
}

#[cfg(test)]
mod tests;
