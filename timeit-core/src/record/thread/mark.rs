//! The moment up to which a thread's time has been charged to its rows.

use std::sync::atomic::{Ordering, fence};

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
}

impl Mark {
    pub const fn new() -> Self {
        Self {
            tick: Counter::new(0),
            version: Counter::new(0),
            long_run: Counter::new(u64::MAX),
            off_processor: Counter::new(u64::MAX),
            cpu_clock: CpuClock::none(),
        }
    }

    /// Begins to measure the calling thread's time.
    pub fn start(&self, clock: &Clock) {
        self.long_run.set(clock.rough_ticks(LONG_RUN_NANOS));
        self.cpu_clock.adopt();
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
    /// Returns the tick after that has been done.
    pub fn measure(&self, clock: &Clock, now: u64) -> (u64, Option<Blocked>) {
        if now.saturating_sub(self.tick()) < self.long_run() {
            return (now, None);
        }
        let off_processor = clock.off_processor(&self.cpu_clock);
        // The system call's time goes to the long run, where it matters least.
        let now = clock.now();
        // Short runs before the mark may have been blocked too, so the figure can exceed the run.
        let (before, most) = (self.off_processor.get(), clock.rough_nanos(now.saturating_sub(self.tick())));
        // Rounding can make the figure step back, which must not pass for blocking later.
        let blocked =
            |off: u64| Blocked { nanos: off.saturating_sub(before).min(most), total: off.max(before) };
        (now, off_processor.map(blocked))
    }

    /// Moves the mark, so that a snapshot sees both that and all that `charge` does, or neither.
    #[inline(always)]
    pub fn advance<T>(&self, now: u64, blocked: Option<Blocked>, charge: impl FnOnce() -> T) -> T {
        let version = self.version.get();
        self.version.set(version + 1);
        fence(Ordering::Release);
        let value = charge();
        if let Some(blocked) = blocked {
            self.off_processor.set(blocked.total);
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
pub(super) struct Blocked {
    /// Since the mark.
    pub nanos: u64,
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
