//! When the threads are looked at.

use std::time::Duration;

/// A short run needs all the samples that it can afford. A long one has enough at the usual tick.
const SHORTEST_TICK: Duration = Duration::from_micros(250);
const USUAL_TICK: Duration = Duration::from_millis(1);
const ENOUGH_TICKS: u32 = 20_000;
/// Ticks grow so that sampling takes at most one part in this many of a processor,
const PROCESSOR_PARTS: u32 = 4;
/// and so that stops take at most one in this many of a thread's time.
const THREAD_PARTS: u32 = 10;

/// Threads are taken to work in bursts for this long after one was seen to.
const BURST_MEMORY: Duration = Duration::from_millis(20);
/// Samples of deep stacks may run up this much of a pause before it is taken.
const FREE_PAUSE: Duration = Duration::from_millis(100);
/// In average ticks.
const LONGEST_GAP: u32 = 8;

/// Times are on the tracer's clock.
#[derive(Default)]
pub struct Pace {
    last: Duration,
    next: Duration,
    mean: Duration,
    bursts_until: Duration,
    /// When the samples of deep stacks so far will have been made up for.
    repaid_at: Duration,
    /// Since the last tick: the time spent on sampling, and the longest that a thread was held.
    spent: Duration,
    held: Duration,
    processor_time: Duration,
    /// The length that the last tick's costs asked for.
    needed: Duration,
    /// From a tick to the end of its stop, at best of late. The machine decides most of it.
    round_trip: Duration,
}

impl Pace {
    /// `processor_time` is what the tracer has used so far.
    pub fn new(now: Duration, processor_time: Duration) -> Self {
        let mut pace = Self { last: now, processor_time, ..Self::default() };
        pace.plan(SHORTEST_TICK);
        pace
    }

    pub fn until_tick(&self, now: Duration) -> Duration {
        self.due().saturating_sub(now)
    }

    pub fn due(&self) -> Duration {
        self.next.max(self.repaid_at.saturating_sub(FREE_PAUSE))
    }

    /// A thread has gone to sleep or ended, so it may work in bursts.
    pub fn saw_burst(&mut self, now: Duration) {
        self.bursts_until = now + BURST_MEMORY;
    }

    /// Call it before the tracer sleeps, to learn for how long.
    ///
    /// A burst often begins just then, since that frees a processor. With even ticks its start would never be met.
    /// So among bursts the next tick may come at once. For steady threads that would only add noise.
    pub fn rest(&mut self, now: Duration) -> Duration {
        if self.is_among_bursts(now) {
            self.next = now + self.mean.mul_f64(2.0 * fastrand::f64());
        }
        self.until_tick(now)
    }

    /// Whether a tick should interrupt the handling of stops. Among bursts, it would meet the same part of each.
    pub fn cannot_wait(&self, now: Duration) -> bool {
        now >= self.due() && !self.is_among_bursts(now)
    }

    /// Stops that never cease must not put off ticks for ever.
    fn is_among_bursts(&self, now: Duration) -> bool {
        now < self.bursts_until && now < self.last + self.mean * LONGEST_GAP
    }

    /// The average length of ticks at present.
    pub fn mean(&self) -> Duration {
        self.mean
    }

    pub fn tick(&mut self, now: Duration, processor_time: Duration) {
        self.last = now;
        // Being preempted in the middle of a sample is no cost of that sample.
        let most = processor_time - std::mem::replace(&mut self.processor_time, processor_time);
        let [spent, held] = [&mut self.spent, &mut self.held].map(|time| std::mem::take(time).min(most));
        // Nor is what happens once, such as opening a library.
        let needed = (spent * PROCESSOR_PARTS).max(held * THREAD_PARTS);
        let needed = needed.min(std::mem::replace(&mut self.needed, needed));
        let cheap = (now / ENOUGH_TICKS).max(self.round_trip * THREAD_PARTS).max(2 * needed);
        self.plan(cheap.clamp(SHORTEST_TICK, USUAL_TICK).max(needed));
    }

    /// At a random moment, so that no rhythm of the program's is always met in the same place.
    fn plan(&mut self, mean: Duration) {
        (self.mean, self.next) = (mean, self.last + mean.mul_f64(0.5 + fastrand::f64()));
    }

    pub fn spent(&mut self, time: Duration) {
        self.spent += time;
    }

    /// Makes up for a sample of a very deep stack with a pause. Unlike opening a library, that cost will recur.
    /// `processor_time` is what the tracer has used so far.
    pub fn repay(&mut self, (spent, held): (Duration, Duration), now: Duration, processor_time: Duration) {
        let [spent, held] = [spent, held].map(|time| time.min(processor_time - self.processor_time));
        self.repaid_at = self.repaid_at.max(now) + (spent * PROCESSOR_PARTS).max(held * THREAD_PARTS);
    }

    /// A thread that was asked to stop was held for this time, until `now`.
    pub fn held(&mut self, time: Duration, now: Duration) {
        self.held = self.held.max(time);
        let slower = self.round_trip + Duration::from_micros(1);
        self.round_trip = slower.min(now - self.last).min(USUAL_TICK);
    }
}

#[cfg(test)]
mod tests;
