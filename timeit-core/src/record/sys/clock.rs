//! Time in ticks: those of the processor's counter if it can be trusted, and else nanoseconds from `Instant`.
//!
//! While the machine is suspended the counter may run on or start again, and `Instant` stands still. So the
//! two are compared every tenth of a second, and a jump of the counter is taken out of the ticks.

use std::time::{Duration, Instant};

use super::cell::{Counter, Flag};
use super::os::CpuClock;
use super::{OnceCell, counter};

/// Long enough to know the counter's rate to about one per cent.
const CALIBRATION: Duration = Duration::from_micros(20);
const NANOS_BETWEEN_CHECKS: u64 = 100_000_000;
/// A smaller difference between the two clocks is not taken for a jump.
const SMALLEST_JUMP_NANOS: f64 = 10e6;
/// The most by which the two may be misread, and the part by which the system may speed up or slow its clock.
const READING_ERROR_NANOS: f64 = 1000.0;
const DRIFT: f64 = 0.001;

#[repr(C)]
pub struct Clock {
    uses_counter: Flag,
    /// Added to the counter, it gives the ticks since the origin.
    offset: Counter,
    /// The tick of the last check, and the ticks after which another is due.
    checked_at: Counter,
    check_interval: Counter,
    /// The bits of an `f64`.
    nanos_per_tick: Counter,
    reading_ticks: Counter,
    origin: OnceCell<Instant>,
    /// Called with the tick of each check, wherever the clock is being read.
    on_check: fn(u64),
    /// Nanoseconds that pass only when a test says so: in all, off the processor, and preempted of late.
    #[cfg(test)]
    manual: Option<[Counter; 3]>,
}

impl Clock {
    pub const fn new(on_check: fn(u64)) -> Self {
        Self {
            uses_counter: Flag::new(false),
            offset: Counter::new(0),
            checked_at: Counter::new(0),
            check_interval: Counter::new(NANOS_BETWEEN_CHECKS),
            nanos_per_tick: Counter::new(1f64.to_bits()),
            reading_ticks: Counter::new(0),
            origin: OnceCell::new(),
            on_check,
            #[cfg(test)]
            manual: None,
        }
    }

    /// Runs once, before any other use.
    pub fn start(&self) {
        self.uses_counter.set(counter::is_trusted());
        let (origin, count) = self.read_both();
        let _ = self.origin.set(origin);
        if self.uses_counter.get() {
            self.offset.set(count.wrapping_neg());
            while origin.elapsed() < CALIBRATION {}
            let (instant, count) = self.read_both();
            self.note_agreement((instant - origin).as_nanos() as f64, count.wrapping_add(self.offset.get()));
        }
        self.reading_ticks.set((0..8).map(|_| self.now().abs_diff(self.now())).min().unwrap_or(0));
    }

    /// The present tick. It is never zero, so callers use zero for "not yet".
    #[inline]
    pub fn now(&self) -> u64 {
        self.try_now().unwrap_or_else(|| self.now_in_full())
    }

    /// As [`now`](Self::now), if that takes no function call.
    #[inline(always)]
    pub fn try_now(&self) -> Option<u64> {
        let now = self.uses_counter.get().then(counter::read)?.wrapping_add(self.offset.get());
        self.needs_no_check(now).then_some(now)
    }

    #[inline(always)]
    fn needs_no_check(&self, now: u64) -> bool {
        now.wrapping_sub(self.checked_at.get()) < self.check_interval.get()
    }

    #[inline(never)]
    fn now_in_full(&self) -> u64 {
        let Some(now) = (!self.uses_counter.get()).then(|| self.nanos() + 1) else { return self.check() };
        if !self.needs_no_check(now) {
            self.checked_at.set(now);
            (self.on_check)(now);
        }
        now
    }

    fn nanos(&self) -> u64 {
        #[cfg(test)]
        if let Some([nanos, ..]) = &self.manual {
            return nanos.get();
        }
        self.origin.get().map_or(0, |origin| origin.elapsed().as_nanos() as u64)
    }

    /// Reads `Instant` and the counter at one moment. It takes the quickest of a few tries, since one may be interrupted.
    fn read_both(&self) -> (Instant, u64) {
        let count = || if self.uses_counter.get() { counter::read() } else { 0 };
        let attempt = || {
            let (before, instant, after) = (count(), Instant::now(), count());
            (after.wrapping_sub(before), instant, before.midpoint(after))
        };
        let (_, instant, count) = attempt().min(attempt()).min(attempt());
        (instant, count)
    }

    /// Compares the counter with `Instant`, and returns the present tick.
    #[cold]
    fn check(&self) -> u64 {
        let (instant, count) = self.read_both();
        self.compare(self.origin.get().map_or(0.0, |&origin| (instant - origin).as_nanos() as f64), count);
        (self.on_check)(self.checked_at.get());
        counter::read().wrapping_add(self.offset.get())
    }

    /// Threads may do this at once, since they all come to the same result.
    fn compare(&self, nanos: f64, count: u64) {
        let (factor, ticks) = (self.factor(), count.wrapping_add(self.offset.get()));
        let checked_nanos = self.checked_at.get() as f64 * factor;
        let rate_error = (READING_ERROR_NANOS / checked_nanos).max(DRIFT);
        let tolerance = SMALLEST_JUMP_NANOS + (nanos - checked_nanos).abs() * rate_error;
        if (ticks.cast_signed() as f64 * factor - nanos).abs() <= tolerance && ticks.cast_signed() > 0 {
            self.note_agreement(nanos, ticks);
        } else {
            let ticks = (nanos / factor) as u64;
            self.offset.set(ticks.wrapping_sub(count));
            self.checked_at.set(ticks);
        }
    }

    fn note_agreement(&self, nanos: f64, ticks: u64) {
        self.nanos_per_tick.set((nanos / ticks.max(1) as f64).to_bits());
        self.check_interval.set(self.rough_ticks(NANOS_BETWEEN_CHECKS));
        self.checked_at.set(ticks);
    }

    /// A figure that grows by each nanosecond that the thread is off the processor. It takes a system call.
    pub fn off_processor(&self, thread: &CpuClock) -> Option<u64> {
        const NEVER_NEGATIVE: u64 = 1 << 62;
        #[cfg(test)]
        if let Some([_, blocked, _]) = &self.manual {
            return Some(blocked.get());
        }
        let on_processor = thread.nanos()?;
        Some((NEVER_NEGATIVE + self.nanos()).saturating_sub(on_processor))
    }

    /// In a test: the preemption since this was last asked. Otherwise only the system knows.
    #[inline(always)]
    pub fn scripted_preemption(&self) -> Option<u64> {
        #[cfg(test)]
        if let Some([.., preempted]) = &self.manual {
            return Some(preempted.take());
        }
        None
    }

    /// The rate of the ticks over the whole run so far.
    pub fn scale(&self) -> Scale {
        if self.uses_counter.get() {
            self.check();
        }
        Scale(self.factor())
    }

    #[inline]
    fn factor(&self) -> f64 {
        f64::from_bits(self.nanos_per_tick.get())
    }

    /// Turns nanoseconds into ticks. It is right to a few per cent, which is enough for thresholds.
    pub fn rough_ticks(&self, nanos: u64) -> u64 {
        (nanos as f64 / self.factor()) as u64
    }

    /// The inverse of [`rough_ticks`](Self::rough_ticks).
    pub fn rough_nanos(&self, ticks: u64) -> u64 {
        (ticks as f64 * self.factor()) as u64
    }

    /// What one reading costs. From a timer chip, that is over a microsecond.
    pub fn reading_ticks(&self) -> u64 {
        self.reading_ticks.get()
    }
}

/// Nanoseconds for each tick.
#[derive(Clone, Copy)]
pub struct Scale(f64);

impl Scale {
    pub const NANOS: Self = Self(1.0);

    pub fn factor(self) -> f64 {
        self.0
    }

    pub fn nanos(self, ticks: u64) -> u64 {
        if self.0 == 1.0 { ticks } else { (ticks as f64 * self.0).round() as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Clock {
        pub fn manual() -> Self {
            Self { manual: Some(Default::default()), ..Self::new(|_| ()) }
        }

        pub fn compute(&self, nanos: u64) {
            self.manual.iter().for_each(|[all, ..]| all.add(nanos));
        }

        pub fn block(&self, nanos: u64) {
            self.manual.iter().flatten().take(2).for_each(|counter| counter.add(nanos));
        }

        pub fn preempt(&self, nanos: u64) {
            self.manual.iter().flatten().for_each(|counter| counter.add(nanos));
        }
    }

    #[test]
    fn a_suspend_takes_no_ticks_and_leaves_the_rate_alone() {
        const SECOND: u64 = 3_000_000_000;
        // The counter runs on for a moment or for hours, stands still, or starts again.
        for count_after in [2 * SECOND + SECOND / 10, 30_000 * SECOND, 2 * SECOND, 5] {
            let clock = Clock::new(|_| ());
            // The first estimate of the rate is 1% off.
            clock.note_agreement(20_200.0, 60_000);
            clock.compare(1e9, SECOND);
            for (seconds, count) in [(2, count_after), (3, count_after + SECOND)] {
                clock.compare(seconds as f64 * 1e9, count);
                let nanos = clock.rough_nanos(count.wrapping_add(clock.offset.get()));
                assert!(nanos.abs_diff(seconds * 1_000_000_000) < 10, "{nanos} after {count_after}");
                assert!(clock.rough_nanos(SECOND).abs_diff(1_000_000_000) < 10);
            }
        }
    }
}
