//! When the threads are looked at.

use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};

const TICK: Duration = Duration::from_millis(1);
/// Ticks grow so that sampling takes at most one part in this many of a processor,
const PROCESSOR_PARTS: u32 = 4;
/// and so that unwinding a deep stack takes at most one in this many of its thread's time.
const THREAD_PARTS: u32 = 12;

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
}

impl Pace {
    pub fn new() -> Self {
        let (now, zero) = (Instant::now(), Duration::ZERO);
        Self { now_ns: 0, last: now, next: now, spent: zero, held: zero, processor_time: processor_time() }
    }

    /// Goes on after a time in which nothing was traced.
    pub fn start(&mut self) {
        *self = Self { now_ns: self.now_ns, ..Self::new() };
        self.plan(TICK);
    }

    pub fn until_tick(&self) -> Duration {
        self.next.saturating_duration_since(Instant::now())
    }

    pub fn tick(&mut self) {
        let (now, processor_time) = (Instant::now(), processor_time());
        self.now_ns += (now - std::mem::replace(&mut self.last, now)).as_nanos() as u64;
        // Being preempted in the middle of a sample is no cost of that sample.
        let most = processor_time - std::mem::replace(&mut self.processor_time, processor_time);
        let [spent, held] = [&mut self.spent, &mut self.held].map(|time| std::mem::take(time).min(most));
        self.plan(TICK.max(spent * PROCESSOR_PARTS).max(held * THREAD_PARTS));
    }

    /// At a random moment, so that no rhythm of the program's is always met in the same place.
    fn plan(&mut self, mean: Duration) {
        self.next = self.last + mean.mul_f64(0.5 + fastrand::f64());
    }

    pub fn spent(&mut self, time: Duration) {
        self.spent += time;
    }

    pub fn held(&mut self, time: Duration) {
        self.spent += time;
        self.held = self.held.max(time);
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}
