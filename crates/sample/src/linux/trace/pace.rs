//! When the threads are looked at.

use std::time::{Duration, Instant};

/// A short run needs all the samples that it can afford. A long one has enough at the usual tick.
const SHORTEST_TICK: Duration = Duration::from_micros(250);
const USUAL_TICK: Duration = Duration::from_millis(1);
const ENOUGH_TICKS: u32 = 20_000;
/// Ticks grow so that sampling takes at most one part in this many of a processor,
const PROCESSOR_PARTS: u32 = 4;
/// and so that stops take at most one in this many of a thread's time.
const THREAD_PARTS: u32 = 10;

/// The tracer's clock, which stands still while nothing is traced.
pub struct Pace {
    /// The time of the last tick.
    pub now_ns: u64,
    last: Instant,
    next: Instant,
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
    /// Goes on from `now_ns`. `processor_time` is what the tracer has used so far.
    pub fn new(now_ns: u64, now: Instant, processor_time: Duration) -> Self {
        let [spent, held, needed, round_trip] = [Duration::ZERO; 4];
        let mut pace = Self { now_ns, last: now, next: now, spent, held, processor_time, needed, round_trip };
        pace.plan(SHORTEST_TICK);
        pace
    }

    pub fn until_tick(&self, now: Instant) -> Duration {
        self.next.saturating_duration_since(now)
    }

    pub fn tick(&mut self, now: Instant, processor_time: Duration) {
        self.now_ns += (now - std::mem::replace(&mut self.last, now)).as_nanos() as u64;
        // Being preempted in the middle of a sample is no cost of that sample.
        let most = processor_time - std::mem::replace(&mut self.processor_time, processor_time);
        let [spent, held] = [&mut self.spent, &mut self.held].map(|time| std::mem::take(time).min(most));
        // Nor is what happens once, such as opening a library.
        let needed = (spent * PROCESSOR_PARTS).max(held * THREAD_PARTS);
        let needed = needed.min(std::mem::replace(&mut self.needed, needed));
        let wanted = Duration::from_nanos(self.now_ns) / ENOUGH_TICKS;
        let cheap = wanted.max(self.round_trip * THREAD_PARTS).max(2 * needed);
        self.plan(cheap.clamp(SHORTEST_TICK, USUAL_TICK).max(needed));
    }

    /// At a random moment, so that no rhythm of the program's is always met in the same place.
    fn plan(&mut self, mean: Duration) {
        self.next = self.last + mean.mul_f64(0.5 + fastrand::f64());
    }

    pub fn spent(&mut self, time: Duration) {
        self.spent += time;
    }

    /// A thread that was asked to stop has just been resumed.
    pub fn held(&mut self, since: Instant, now: Instant) {
        self.held = self.held.max(now - since);
        let slower = self.round_trip + Duration::from_micros(1);
        self.round_trip = slower.min(now - self.last).min(USUAL_TICK);
    }
}

#[cfg(test)]
mod tests;
