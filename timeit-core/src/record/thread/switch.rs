//! The slow path: moves a record from one row to another, and charges the time since it last did.
//!
//! An exact row is charged when it ends. A run of sampled rows, a stretch, reads the clock only at
//! its ends and after a beat, which gives the time so far to the row that it fell on.

use std::sync::atomic::{Ordering, fence};

use super::history::{Event, Kind};
use super::record::{Mode, OPEN, Record, SHUT};
use crate::record::sys::List;
use crate::record::tree::{Count, Detail, Row, TimerState, row_id};

/// How many exact readings decide whether a row turns sampled.
pub(super) const WINDOW: u64 = 256;
/// It does if they average less than this.
const SAMPLED_NANOS: u64 = 1000;
/// A shorter run is not kept in the history.
const STALL_NANOS: u64 = 100_000;
/// How long the heartbeat may take to wake, during which no beat can fall on a row.
const WAKING_NANOS: u64 = 200_000;

/// Computed and blocked time for this many beats each is kept for beats of that sort.
const RESERVED_PERIODS: u64 = 3;

/// Part of a run, or all of it.
#[derive(Clone, Copy)]
struct Span {
    ticks: u64,
    /// `None` if it was not measured.
    blocked_nanos: Option<u64>,
}

impl Record {
    /// Makes `row` current and counts a call.
    #[inline]
    pub fn begin(&self, row: &'static Row) {
        self.switch(row);
        row.marked_calls().add(1);
    }

    /// Makes `row` current.
    #[inline]
    pub fn switch(&self, row: &'static Row) {
        if self.is_stale.get() {
            self.settle();
        }
        if self.stretch.get().is_some() && row.detail().is_sampled() && self.poked_at.get() == 0 {
            self.current.set(row);
        } else {
            self.charge(row);
        }
        self.arrive(row);
    }

    /// Makes `row` current, and returns the tick at which that happened.
    #[inline(always)]
    pub(super) fn switch_precisely(&self, row: &'static Row) -> u64 {
        if self.is_stale.get() {
            self.settle();
        }
        self.charge(row);
        self.arrive(row);
        self.mark.get()
    }

    /// As [`switch_precisely`](Self::switch_precisely), at either end of a section or a pause. No
    /// time moves across it, and the row before stays exact, since sampling it would save nothing.
    #[inline(always)]
    pub(super) fn switch_at_border(&self, row: &'static Row) -> u64 {
        self.cross_border_plainly(row).unwrap_or_else(|| self.switch_at_border_in_full(row))
    }

    /// The common cases of that, which call nothing. In any other it changes nothing.
    #[inline(always)]
    pub(super) fn cross_border_plainly(&self, row: &'static Row) -> Option<u64> {
        let (former, next, stretch) = (self.current().detail(), row.detail(), self.stretch.get());
        if self.is_stale.get() || next.is_fresh() || former.drop_root().is_some() {
            return None;
        }
        let now = self.clock().counter()?;
        let ticks = now.wrapping_sub(self.mark.get());
        let is_sampled = next.is_sampled();
        if ticks >= self.long_run
            || is_sampled && (self.services.pulse().is_asleep() || now < self.exact_until.get())
        {
            return None;
        }
        match stretch {
            // A reading that is not counted never fills a window.
            None if !former.is_longest(ticks) => self.write(now, row, || former.add(Count::Ticks, ticks)),
            Some(first) if self.poked_at.get() == 0 => {
                self.write(now, row, || first.unplaced_ticks().add(ticks));
                self.stretch.set(None);
                self.gate.set(SHUT);
            }
            _ => return None,
        }
        if is_sampled {
            self.stretch.set(Some(next));
            self.poked_at.set(0);
            self.gate.set(if row.is_fast() { OPEN } else { SHUT });
        }
        Some(now)
    }

    #[inline(never)]
    fn switch_at_border_in_full(&self, row: &'static Row) -> u64 {
        self.current().detail().restart_window();
        let now = self.switch_precisely(row);
        if self.stretch.get().is_some() {
            self.stretch.set(Some(row.detail()));
        }
        now
    }

    #[inline(always)]
    fn arrive(&self, row: &'static Row) {
        if row.detail().is_fresh() {
            row.stamp(self.clock().now(), self.mode == Mode::Recording);
        }
        self.gate.set(if row.is_fast() && self.stretch.get().is_some() { OPEN } else { SHUT });
    }

    #[inline(always)]
    fn charge(&self, next: &'static Row) {
        let (row, stretch, mark) = (self.current(), self.stretch.get(), self.mark.get());
        let (detail, now) = (row.detail(), self.clock().now());
        let ticks = now.saturating_sub(mark);
        if stretch.is_none() && ticks < self.long_run {
            self.write(now, next, || self.add_reading(detail, mark, ticks));
            if detail.is_longest(ticks) {
                self.note_longest(row, ticks);
            }
        } else {
            self.charge_in_full(now, next);
        }
        if stretch.is_none() && detail.window().0 >= WINDOW {
            self.end_window(row);
        }
        if next.detail().is_sampled() {
            self.enter_stretch(stretch.unwrap_or(next.detail()));
        } else {
            self.stretch.set(None);
        }
    }

    /// Moves the mark and the current row, so that a snapshot sees `add` with both or with neither.
    #[inline(always)]
    fn write(&self, now: u64, next: &'static Row, add: impl FnOnce()) {
        let version = self.version.get();
        self.version.set(version + 1);
        fence(Ordering::Release);
        add();
        self.mark.set(now);
        self.current.set(next);
        fence(Ordering::Release);
        self.version.set(version + 2);
    }

    #[inline(always)]
    fn add_reading(&self, detail: &Detail, began: u64, ticks: u64) {
        detail.add(Count::Readings, 1);
        self.add_ticks(detail, began, ticks);
    }

    /// Adds time that is known to be from the row's latest run.
    #[inline(always)]
    fn add_ticks(&self, detail: &Detail, began: u64, ticks: u64) {
        detail.add(Count::Ticks, ticks);
        if let Some(row) = detail.drop_root() {
            self.open_drop.follow(row, began, &self.history, self.services).add_time(ticks);
        }
    }

    /// For a long run, and for a stretch.
    #[inline(never)]
    fn charge_in_full(&self, mut now: u64, next: &'static Row) {
        let (row, mark, mut off_processor) = (self.current(), self.mark.get(), None);
        if now.saturating_sub(mark) >= self.long_run {
            off_processor = self.clock().off_processor(&self.cpu_clock);
            // The system call goes to the long run, where it matters least.
            now = self.clock().now();
        }
        let ticks = now.saturating_sub(mark);
        let whole =
            Span { ticks, blocked_nanos: off_processor.map(|off| self.blocked_since_mark(off, ticks)) };
        let mut known = None;
        self.write(now, next, || {
            // Rounding can make the figure step back, which must not pass for blocking later.
            off_processor.inspect(|&off| self.off_processor.set(off.max(self.off_processor.get())));
            known = match (self.stretch.get(), self.poked_at.get()) {
                (None, _) => {
                    self.add_reading(row.detail(), mark, ticks);
                    Some(whole)
                }
                (Some(first), 0) => {
                    first.unplaced_ticks().add(ticks);
                    first.unplaced_blocked().add(whole.blocked_nanos.unwrap_or(0));
                    None
                }
                (Some(first), poked_at) => Some(self.add_sample(first, whole, poked_at, now)),
            };
            row.detail().add(Count::BlockedNanos, known.and_then(|run| run.blocked_nanos).unwrap_or(0));
        });
        known.inspect(|&run| self.note_run(row, run));
    }

    /// How much of the `ticks` since the mark was blocked. Short runs before it may have been too.
    pub(super) fn blocked_since_mark(&self, off_processor: u64, ticks: u64) -> u64 {
        off_processor.saturating_sub(self.off_processor.get()).min(self.clock().rough_nanos(ticks))
    }

    /// Answers a beat. Returns the part of the current row's run that came after it, which is all
    /// that is known of that run.
    fn add_sample(&self, first: &Detail, whole: Span, poked_at: u64, now: u64) -> Span {
        let (detail, clock) = (self.current().detail(), self.clock());
        let ticks = now.saturating_sub(poked_at).min(whole.ticks);
        let blocked_nanos = whole.blocked_nanos.map(|blocked| blocked.min(clock.rough_nanos(ticks)));
        self.add_ticks(detail, poked_at, ticks);
        fence(Ordering::Acquire);
        let hit = Some(self.poked_row.get().detail()).filter(|hit| hit.is_sampled()).unwrap_or(detail);
        hit.add(Count::Samples, 1);

        let (after, all) = (blocked_nanos.unwrap_or(0), whole.blocked_nanos.unwrap_or(0));
        first.unplaced_ticks().add(whole.ticks - ticks);
        first.unplaced_blocked().add(all - after);
        let is_waiting = after > clock.rough_nanos(ticks) / 2 && ticks > self.long_run / 8;
        self.place(first, hit, if is_waiting { ticks } else { 0 });
        Span { ticks, blocked_nanos }
    }

    /// Gives a beat's row its share of the time that waits in `first`. The thread was blocked for `wait` ticks from the beat.
    ///
    /// Every beat is worth about one period, however soon after the last reading it fell, and the rest of a long gap
    /// is shared by the next few. Between sleeps, the few beats that fall on a short burst would find nothing left,
    /// so some computed time is kept for them.
    fn place(&self, first: &Detail, hit: &Detail, wait: u64) {
        let (clock, period) = (self.clock(), self.services.pulse().period().get());
        let (unplaced, blocked_nanos) = (first.unplaced_ticks().get(), first.unplaced_blocked().get());
        let blocked = if blocked_nanos == 0 { 0 } else { clock.rough_ticks(blocked_nanos).min(unplaced) };
        let share = |ticks: u64, is_due: bool| {
            let excess = ticks.saturating_sub(RESERVED_PERIODS * period);
            (if is_due { ticks } else { excess }).min(period + excess / 16)
        };
        // A brief wait may be only for the heartbeat itself, which has taken the thread's processor.
        let (computing, waiting) =
            (share(unplaced - blocked, wait < 4 * self.long_run), share(blocked, wait > 0));
        hit.add(Count::Ticks, computing + waiting);
        hit.add(Count::BlockedNanos, if wait > 0 { clock.rough_nanos(waiting) } else { 0 });
        first.unplaced_ticks().set(unplaced - computing - waiting);
        first.unplaced_blocked().set(clock.rough_nanos(blocked - waiting));
    }

    /// Notes a run that has just ended among the longest of its row and of the record.
    fn note_run(&self, row: &Row, Span { ticks, blocked_nanos }: Span) {
        let is_longest = row.detail().is_longest(ticks);
        if is_longest {
            self.note_longest(row, ticks);
        }
        let in_poll = if self.task.get().1 == 0 { 0 } else { ticks };
        let (sizes, hidden_from) =
            ([ticks, in_poll, in_poll * u64::from(is_longest)], TimerState::all_disabled());
        if ticks >= self.long_run
            && ticks >= self.clock().rough_ticks(STALL_NANOS)
            && !row.is(self.root)
            && self.history.has_room_for(Kind::Stall, hidden_from, sizes)
            && let (Some(mut shared), Some(row)) = (self.history.shared.lock(), row_id(row))
        {
            let (kind, began, origins) = (Kind::Stall, self.mark.get() - ticks, List::new());
            self.history.keep(
                &mut shared,
                Event { kind, row, began, sizes, hidden_from, blocked_nanos, origins },
                0,
            );
        }
    }

    #[cold]
    fn note_longest(&self, row: &Row, ticks: u64) {
        for (index, timer) in row.frame().timers().enumerate() {
            let shown = match self.mode {
                Mode::Measuring => ticks,
                _ if timer.is_enabled() => ticks.min(self.mark.get().saturating_sub(timer.since())),
                _ => 0,
            };
            row.detail().longest(index).set(row.detail().longest(index).get().max(shown));
        }
    }

    #[inline(always)]
    fn enter_stretch(&self, first: &'static Detail) {
        if self.services.pulse().is_asleep() {
            self.wake_heartbeat();
        }
        let is_exact = self.mark.get() < self.exact_until.get();
        self.stretch.set((!is_exact).then_some(first));
        self.poked_at.set(0);
    }

    #[cold]
    fn wake_heartbeat(&self) {
        self.services.pulse().wake();
        // Waking it is not the program's time.
        self.mark.set(self.clock().now());
        self.exact_until.set(self.mark.get() + self.clock().rough_ticks(WAKING_NANOS));
    }

    #[cold]
    fn end_window(&self, row: &'static Row) {
        let (readings, ticks) = row.detail().window();
        row.detail().restart_window();
        if !row.detail().is_sampled()
            && self.services.pulse().is_allowed()
            && ticks < self.clock().rough_ticks(readings * SAMPLED_NANOS)
            && self.services.start_heartbeat()
        {
            row.turn_sampled();
            // Nor is starting it.
            self.mark.set(self.clock().now());
        }
    }

    /// After a reset: leaves all earlier time where the reset saw it, so that none moves past it.
    #[cold]
    fn settle(&self) {
        self.is_stale.set(false);
        fence(Ordering::Acquire);
        let (now, follows_resets) = (self.clock().now(), self.mode == Mode::Recording);
        self.rows().for_each(|row| row.settle(if follows_resets { self.settled_at.get() } else { u64::MAX }));
        if follows_resets {
            self.settled_at.set(now);
        }
        self.services.revive();
        // A reset poked the record, and the run has lasted since.
        if self.poked_at.get() == 0 {
            self.poke(now);
        }
    }

    /// Has the next probe [`settle`](Self::settle). Any thread may call this.
    pub fn mark_stale(&self) {
        self.is_stale.set(true);
        if self.has_answered() {
            self.poke(self.clock().now());
        }
    }

    /// For the thread that goes on in a forked child: it has recorded nothing, and every row is exact.
    pub fn start_afresh(&self) {
        self.rows().for_each(Row::clear);
        self.frames().flat_map(|frame| frame.durations()).for_each(|durations| durations.clear());
        self.history.clear();
        // Its calls no longer tell whether one is running, so it is never freed.
        self.visits.set(self.visits.get() + 1);
        self.stretch.set(None);
        self.start_clocks();
        self.mark_stale();
    }
}
