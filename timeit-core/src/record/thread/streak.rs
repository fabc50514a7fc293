//! A streak: an unbroken run of estimated rows. It is timed as a whole, and beats share that time among its rows.

use std::cell::Cell;

use crate::record::sys::{Clock, Handle};
use crate::record::tree::{Count, Detail};

/// This many beats' worth of computed time, and of blocked time, is kept for beats of that sort.
const RESERVED_PERIODS: u64 = 3;

pub(super) struct Streak {
    /// The row at which it began, while one is running. Its time waits there for beats.
    first: Cell<Option<Handle<Detail>>>,
    /// No streak begins before this tick, so until then even estimated rows are timed exactly.
    held_until: Cell<u64>,
}

impl Streak {
    pub const fn new() -> Self {
        Self { first: Cell::new(None), held_until: Cell::new(0) }
    }

    #[inline(always)]
    pub fn first(&self) -> Option<Handle<Detail>> {
        self.first.get()
    }

    #[inline(always)]
    pub fn set_first(&self, first: Option<Handle<Detail>>) {
        self.first.set(first);
    }

    #[inline(always)]
    pub fn may_begin(&self, now: u64) -> bool {
        now >= self.held_until.get()
    }

    pub fn hold_until(&self, tick: u64) {
        self.held_until.set(tick);
    }
}

/// What a thread was doing just after a beat.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    Computing,
    /// The wait is so short that the row may be mostly computing.
    BriefWait,
    Waiting,
}

/// Gives `hit`, the row that a beat fell on, its share of the time that waits in `first`.
///
/// Every beat is worth about one period, however soon after the last reading it fell, and the rest of a long gap
/// is shared by the next few. Between sleeps, the few beats that fall on a short burst would find nothing left,
/// so some computed time is kept for them.
pub(super) fn give_share(first: &Detail, hit: &Detail, activity: Activity, period: u64, clock: &Clock) {
    let (unplaced, blocked_nanos) = (first.unplaced_ticks.get(), first.unplaced_blocked_nanos.get());
    let blocked = if blocked_nanos == 0 { 0 } else { clock.rough_ticks(blocked_nanos).min(unplaced) };
    let share = |ticks: u64, is_due: bool| {
        let excess = ticks.saturating_sub(RESERVED_PERIODS * period);
        (if is_due { ticks } else { excess }).min(period + excess / 16)
    };
    let has_waited = activity != Activity::Computing;
    let (computing, waiting) =
        (share(unplaced - blocked, activity != Activity::Waiting), share(blocked, has_waited));
    hit.add(Count::Beats, 1);
    hit.add(Count::Ticks, computing + waiting);
    hit.add(Count::BlockedNanos, if has_waited { clock.rough_nanos(waiting) } else { 0 });
    first.unplaced_ticks.set(unplaced - computing - waiting);
    first.unplaced_blocked_nanos.set(clock.rough_nanos(blocked - waiting));
}
