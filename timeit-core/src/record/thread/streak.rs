//! A streak: an unbroken run of estimated rows. It is timed as a whole, and beats share that time among its rows.

use std::cell::Cell;

use crate::record::sys::{Clock, Handle};
use crate::record::tree::{Count, Detail, Frame, Role, Row};

/// This many beats' worth of computed time, and of blocked time, is kept for beats of that sort.
const RESERVED_PERIODS: u64 = 3;
/// After this many beats or guesses, a thread leaves all of its streaks to beats.
const FEW_BEATS: u32 = 32;

pub(super) struct Streak {
    /// The row at which it began, while one is running. Its time waits there for beats.
    first: Cell<Option<Handle<Detail>>>,
    /// No streak begins before this tick, so until then even estimated rows are timed exactly.
    held_until: Cell<u64>,
    /// The beats that the thread has answered, and its guesses.
    placings: Cell<u32>,
}

impl Streak {
    pub const fn new() -> Self {
        Self { first: Cell::new(None), held_until: Cell::new(0), placings: Cell::new(0) }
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

    #[inline(always)]
    pub fn has_few_beats(&self) -> bool {
        self.placings.get() < FEW_BEATS
    }

    pub fn note_placing(&self) {
        self.placings.set(self.placings.get().saturating_add(1));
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

/// The time in `first` in which the thread was computing.
#[inline]
pub(super) fn unplaced_work(first: &Detail, clock: &Clock) -> u64 {
    first.unplaced_ticks.get().saturating_sub(clock.rough_ticks(first.unplaced_blocked_nanos.get()))
}

/// Divides `ticks` of the time in `first` among the rows that its streak may have had, by what their exact runs took.
///
/// On a crowded processor a short run can end before the heartbeat has had a turn. All of its time would stay on one row.
pub(super) fn guess_shares<F: Iterator<Item = Handle<Frame>>>(
    first: &Detail,
    ticks: u64,
    frames: impl Fn() -> F,
    clock: &Clock,
) {
    // A streak goes into no section, and into no call that is timed as a whole.
    let caller = |frame: &Handle<Frame>| {
        (matches!(frame.role, Role::Function) && !frame.times_calls()).then(|| frame.parent.frame())
    };
    let is_inside =
        |frame: &Handle<Frame>| std::iter::successors(Some(*frame), caller).any(|it| it == first.frame());
    let rows = || {
        frames()
            .filter(is_inside)
            .flat_map(|frame| (0..frame.rows.len()).map(move |slot| frame.rows.at(slot)))
    };
    let wanted = rows().map(|row| lacking_ticks(&row, clock)).fold(0, u64::saturating_add);
    let part = (ticks as f64 / wanted.max(1) as f64).min(1.0);
    for row in rows() {
        let share = ((lacking_ticks(&row, clock) as f64 * part) as u64).min(first.unplaced_ticks.get());
        row.detail.add(Count::Ticks, share);
        row.detail.settled_calls.set(row.calls());
        first.unplaced_ticks.set(first.unplaced_ticks.get() - share);
    }
}

/// How much more time an estimated row would have if all its runs had been like the exact ones.
fn lacking_ticks(row: &Row, clock: &Clock) -> u64 {
    let detail = &row.detail;
    if !detail.is_estimated() || detail.is_fused().get() {
        return 0;
    }
    let own = detail.get(Count::Ticks).saturating_sub(clock.rough_ticks(detail.get(Count::BlockedNanos)));
    let ticks_of = |calls: u64| calls.saturating_mul(detail.usual_ticks.get().into());
    ticks_of(row.calls())
        .saturating_sub(own)
        .min(ticks_of(row.calls().saturating_sub(detail.settled_calls.get())))
}
