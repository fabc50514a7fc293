//! What timers of one name share.

use super::cell::{Counter, Flag};
use super::clock;
use super::lock::Lock;
use super::system::{Forever, SysMap, sys_map};

pub(super) struct TimerState {
    /// `None` for the default timer.
    pub name: Option<&'static str>,
    pub is_enabled: Flag,
    pub reset_at: Counter,
}

pub(super) static DEFAULT: TimerState = TimerState::new(None);
pub(super) static TIMERS: Lock<(SysMap<&str, &TimerState>, Forever)> = Lock::new((sys_map(), Forever::new()));

impl TimerState {
    const fn new(name: Option<&'static str>) -> Self {
        Self { name, is_enabled: Flag::new(true), reset_at: Counter::new(0) }
    }

    pub fn named(name: Option<&'static str>) -> &'static Self {
        let Some(key) = name else { return &DEFAULT };
        let (states, memory) = &mut *TIMERS.lock();
        states.entry(key).or_insert_with(|| memory.value(Self::new(name)))
    }

    /// Figures from before this tick are not the timer's.
    #[inline]
    pub fn since(&self) -> u64 {
        self.reset_at.get()
    }

    /// Where the timer's profile starts.
    pub fn start(&self) -> u64 {
        self.since().max(clock::started_at())
    }
}
