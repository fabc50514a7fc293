//! What timers of one name share.

use crate::record::sys::{Counter, Flag};

/// Timers, a bit each. Those past the 63rd name share the last.
#[derive(Clone, Copy, Default)]
pub struct TimerSet(pub u64);

impl TimerSet {
    pub fn has_default(self) -> bool {
        self.0 & 1 != 0
    }
}

pub struct TimerState {
    /// Zero for the default timer.
    number: u32,
    /// The tick of the last reset, or zero.
    since: Counter,
    is_enabled: Flag,
}

struct Timers {
    default: TimerState,
    /// Written only while the accounts are locked.
    disabled: Counter,
}

static TIMERS: Timers = Timers { default: TimerState::new(0), disabled: Counter::new(0) };

impl TimerState {
    pub(super) const fn new(number: u32) -> Self {
        Self { number, since: Counter::new(0), is_enabled: Flag::new(true) }
    }

    /// The timer that shows every row.
    #[inline]
    pub fn default() -> &'static Self {
        &TIMERS.default
    }

    pub fn all_disabled() -> TimerSet {
        TimerSet(TIMERS.disabled.get())
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn is_default(&self) -> bool {
        self.number == 0
    }

    fn bit(&self) -> u64 {
        1 << self.number.min(63)
    }

    pub fn is_in(&self, set: TimerSet) -> bool {
        set.0 & self.bit() != 0
    }

    /// Figures from before this tick are not the timer's.
    #[inline]
    pub fn since(&self) -> u64 {
        self.since.get()
    }

    pub fn reset(&self, now: u64) {
        self.since.set(now);
    }

    #[inline]
    pub fn is_enabled(&self) -> bool {
        self.is_enabled.get()
    }

    pub fn set_enabled(&self, is_enabled: bool) {
        let others = TIMERS.disabled.get() & !self.bit();
        TIMERS.disabled.set(if is_enabled { others } else { others | self.bit() });
        self.is_enabled.set(is_enabled);
    }
}
