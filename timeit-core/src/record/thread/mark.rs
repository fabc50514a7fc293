//! The moment up to which a thread's time has been charged to its rows.

use std::sync::atomic::{Ordering, fence};

use super::preemption::{OffProcessor, Preemption};
use crate::record::sys::os::CpuClock;
use crate::record::sys::{Clock, Counter, Flag};

/// After a run this long, the thread's CPU clock is worth its system call.
const LONG_RUN_NANOS: u64 = 20_000;

pub(super) struct Mark {
    tick: Counter,
    /// Odd while time moves from the mark to a row.
    version: Counter,
    /// `LONG_RUN_NANOS` in ticks.
    long_run: Counter,
    /// What [`Clock::off_processor`] gave when blocked time was last charged.
    off_processor: Counter,
    cpu_clock: CpuClock,
    preemption: Preemption,
}

impl Mark {
    pub const fn new() -> Self {
        Self {
            tick: Counter::new(0),
            version: Counter::new(0),
            long_run: Counter::new(u64::MAX),
            off_processor: Counter::new(u64::MAX),
            cpu_clock: CpuClock::none(),
            preemption: Preemption::new(),
        }
    }

    /// Begins to measure the calling thread's time.
    pub fn start(&self, clock: &Clock) {
        self.long_run.set(clock.rough_ticks(LONG_RUN_NANOS));
        self.cpu_clock.adopt();
        self.preemption.start();
        self.off_processor.set(clock.off_processor(&self.cpu_clock).unwrap_or(u64::MAX));
        self.tick.set(clock.now());
    }

    #[inline(always)]
    pub fn tick(&self) -> u64 {
        self.tick.get()
    }

    #[inline(always)]
    pub fn long_run(&self) -> u64 {
        self.long_run.get()
    }

    /// If `now` is long after the mark, finds how much of that time the thread was off the processor.
    /// Returns the tick after that has been done. Only the thread itself may call this, and it must then advance.
    pub fn measure(&self, clock: &Clock, now: u64) -> (u64, Option<Measured>) {
        self.measure_with(clock, now, Preemption::take)
    }

    /// As [`measure`](Self::measure), for any thread.
    pub fn peek(&self, clock: &Clock) -> (u64, OffProcessor) {
        let (now, measured) = self.measure_with(clock, clock.now(), Preemption::peek);
        (now, measured.map(|measured| measured.since_mark).unwrap_or_default())
    }

    fn measure_with(
        &self,
        clock: &Clock,
        now: u64,
        preempted: fn(&Preemption, u64) -> u64,
    ) -> (u64, Option<Measured>) {
        if now.saturating_sub(self.tick()) < self.long_run() {
            return (now, None);
        }
        let before = self.off_processor.get();
        // Rounding can make the figure step back, which must not pass for blocking later.
        let Some(total) = clock.off_processor(&self.cpu_clock).map(|total| total.max(before)) else {
            return (now, None);
        };
        let preempted_nanos =
            clock.scripted_preemption().unwrap_or_else(|| preempted(&self.preemption, total - before));
        // The time of the system calls goes to the long run, where it matters least.
        let now = clock.now();
        // Short runs before the mark may have been off the processor too, so the figure can exceed the run.
        let nanos = (total - before).min(clock.rough_nanos(now.saturating_sub(self.tick())));
        let since_mark = OffProcessor { nanos, preempted_nanos: preempted_nanos.min(nanos) };
        (now, Some(Measured { since_mark, total }))
    }

    /// Moves the mark, so that a snapshot sees both that and all that `charge` does, or neither.
    #[inline(always)]
    pub fn advance<T>(&self, now: u64, measured: Option<Measured>, charge: impl FnOnce() -> T) -> T {
        let version = self.version.get();
        self.version.set(version + 1);
        fence(Ordering::Release);
        let value = charge();
        if let Some(measured) = measured {
            self.off_processor.set(measured.total);
        }
        self.tick.set(now);
        fence(Ordering::Release);
        self.version.set(version + 2);
        value
    }

    /// Gives the time since the mark to no row, since the profiler has spent it.
    pub fn skip_to(&self, now: u64) {
        self.tick.set(now);
    }

    /// What `read` returns, unless the mark advanced meanwhile. Any thread may call this.
    pub fn while_still<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let version = self.version.get();
        fence(Ordering::Acquire);
        let value = read();
        fence(Ordering::Acquire);
        (version.is_multiple_of(2) && version == self.version.get()).then_some(value)
    }
}

/// Time off the processor.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub since_mark: OffProcessor,
    total: u64,
}

/// How far a record has taken account of resets, which any thread may make.
pub(super) struct Resets {
    is_pending: Flag,
    handled_at: Counter,
}

impl Resets {
    pub const fn new() -> Self {
        Self { is_pending: Flag::new(false), handled_at: Counter::new(0) }
    }

    pub fn announce(&self) {
        self.is_pending.set(true);
    }

    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.is_pending.get()
    }

    /// The longest runs of rows take account of the resets up to this tick.
    pub fn handled_at(&self) -> u64 {
        self.handled_at.get()
    }

    /// `catch_up` is given the tick at which resets were last handled, and returns the next such tick.
    pub fn handle(&self, catch_up: impl FnOnce(u64) -> u64) {
        self.is_pending.set(false);
        fence(Ordering::Acquire);
        self.handled_at.set(catch_up(self.handled_at()));
    }
}
