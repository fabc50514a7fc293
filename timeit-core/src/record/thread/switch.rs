//! The slow path: moves a record from one row to another, and charges the time since it last did.
//!
//! An exact row is charged when it ends. A streak of estimated rows reads the clock only at its ends
//! and after a beat, which gives a share of the streak's time to the row that it fell on.

use super::history::{Event, Kind};
use super::preemption::OffProcessor;
use super::record::{Mode, Record};
use super::streak::{Activity, give_share, guess_shares, unplaced_work};
use crate::record::sys::{Handle, List};
use crate::record::tree::{Count, Detail, Row, TimerState, row_id};

/// How many exact readings decide whether a row turns estimated.
pub(super) const WINDOW: u64 = 256;
/// It does if they average less than this, without the cost of the reading.
const ESTIMATED_NANOS: u64 = 1000;
/// A shorter run is not kept in the history.
const STALL_NANOS: u64 = 100_000;
/// With more time than this left over from a streak, beats have been missing.
const OVERDUE_NANOS: u64 = 500_000;
/// How long the heartbeat may take to wake, during which no beat can fall on a row.
const WAKING_NANOS: u64 = 200_000;

/// Part of a run, or all of it.
#[derive(Clone, Copy)]
struct Span {
    ticks: u64,
    /// `None` if it was not measured.
    off_processor: Option<OffProcessor>,
}

impl Span {
    fn off(self) -> OffProcessor {
        self.off_processor.unwrap_or_default()
    }
}

impl Record {
    /// Makes `row` current.
    #[inline]
    pub fn switch(&self, row: Handle<Row>) {
        self.handle_resets();
        if self.streak.first().is_some()
            && row.detail.is_estimated()
            && self.position.waiting_beat().is_none()
        {
            self.set_current(row);
        } else {
            self.charge(row);
        }
        self.arrive(row);
    }

    /// Makes `row` current, and returns the tick at which that happened.
    #[inline(always)]
    pub(super) fn switch_precisely(&self, row: Handle<Row>) -> u64 {
        self.handle_resets();
        self.charge(row);
        self.arrive(row);
        self.mark.tick()
    }

    /// As [`switch_precisely`](Self::switch_precisely), at a border: either end of a section or a pause.
    /// No time moves across it, and the row before stays exact, since the clock is read anyway.
    #[inline(always)]
    pub(super) fn switch_at_border(&self, row: Handle<Row>) -> u64 {
        self.try_quick_border(row).unwrap_or_else(|| self.switch_at_border_in_full(row))
    }

    /// Handles the common cases of a border, with no function call. In any other it changes nothing.
    #[inline(always)]
    pub(super) fn try_quick_border(&self, row: Handle<Row>) -> Option<u64> {
        let (former, next) = (self.current().detail, row.detail);
        if self.resets.is_pending() || next.is_fresh() || former.drop_root().is_some() {
            return None;
        }
        let now = self.clock().try_now()?;
        let (ticks, is_estimated) = (now.wrapping_sub(self.mark.tick()), next.is_estimated());
        if ticks >= self.mark.long_run()
            || is_estimated && (self.services.heartbeat().is_asleep() || !self.streak.may_begin(now))
        {
            return None;
        }
        match self.streak.first() {
            // The reading is not counted, so that it never fills a window.
            None if !former.is_longest(ticks) => self.advance(now, row, || former.add(Count::Ticks, ticks)),
            Some(first) if self.position.waiting_beat().is_none() => {
                self.advance(now, row, || first.unplaced_ticks.add(ticks));
                self.streak.set_first(None);
                self.position.allow_fast_path(false);
            }
            _ => return None,
        }
        if is_estimated {
            self.streak.set_first(Some(next));
            self.position.forget_beat();
            self.position.allow_fast_path(row.is_marked_fast());
        }
        Some(now)
    }

    #[inline(never)]
    fn switch_at_border_in_full(&self, row: Handle<Row>) -> u64 {
        self.current().detail.restart_window();
        let now = self.switch_precisely(row);
        self.streak.set_first(self.streak.first().and(Some(row.detail)));
        now
    }

    #[inline(always)]
    fn arrive(&self, row: Handle<Row>) {
        if row.detail.is_fresh() {
            row.note_first_run(self.clock().now(), self.mode == Mode::Recording);
        }
        self.position.allow_fast_path(row.is_marked_fast() && self.streak.first().is_some());
    }

    #[inline(always)]
    fn charge(&self, next: Handle<Row>) {
        let (row, streak, mark, now) =
            (self.current(), self.streak.first(), self.mark.tick(), self.clock().now());
        let ticks = now.saturating_sub(mark);
        if streak.is_none() && ticks < self.mark.long_run() {
            self.advance(now, next, || self.add_reading(&row.detail, mark, ticks));
            if row.detail.is_longest(ticks) {
                self.note_longest(row, ticks);
            }
        } else {
            self.charge_in_full(now, next);
        }
        if streak.is_none() && row.detail.window().0 >= WINDOW {
            self.end_window(row);
        }
        if next.detail.is_estimated() {
            if self.services.heartbeat().is_asleep() {
                self.wake_heartbeat();
            }
            self.streak
                .set_first(self.streak.may_begin(self.mark.tick()).then_some(streak.unwrap_or(next.detail)));
            self.position.forget_beat();
        } else {
            if let Some(first) = streak.filter(|_| self.streak.has_few_beats()) {
                self.make_up_for_beats(&first);
            }
            self.streak.set_first(None);
        }
    }

    #[cold]
    fn make_up_for_beats(&self, first: &Detail) {
        let (clock, ticks) = (self.clock(), unplaced_work(first, self.clock()));
        if ticks > clock.rough_ticks(OVERDUE_NANOS) {
            self.streak.note_placing();
            guess_shares(first, ticks, || self.frames(), clock);
            self.mark.skip_to(clock.now());
        }
    }

    #[inline(always)]
    fn advance(&self, now: u64, next: Handle<Row>, add_time: impl FnOnce()) {
        self.mark.advance(now, None, || {
            add_time();
            self.set_current(next);
        });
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

    /// Charges a long run, or a streak.
    #[inline(never)]
    fn charge_in_full(&self, now: u64, next: Handle<Row>) {
        let (row, mark, (now, measured)) =
            (self.current(), self.mark.tick(), self.mark.measure(self.clock(), now));
        let off_processor = measured.map(|measured| measured.since_mark);
        let whole = Span { ticks: now.saturating_sub(mark), off_processor };
        let known_run = self.mark.advance(now, measured, || {
            let run = match (self.streak.first(), self.position.waiting_beat()) {
                (None, _) => {
                    self.add_reading(&row.detail, mark, whole.ticks);
                    Some(whole)
                }
                (Some(first), None) => {
                    self.leave_for_beats(&first, whole.ticks, whole.off());
                    None
                }
                (Some(first), Some(beat_at)) => Some(self.answer_beat(&first, whole, beat_at, now)),
            };
            add_off_processor(&row.detail, run.map(Span::off).unwrap_or_default());
            self.set_current(next);
            run
        });
        if let Some(run) = known_run {
            self.note_run(row, run);
        }
    }

    /// Leaves a part of a streak for later beats to place. Its preemption is no row's doing, and goes to the
    /// current one at once, so that no beat makes it look like work or like a wait.
    fn leave_for_beats(
        &self,
        first: &Detail,
        ticks: u64,
        OffProcessor { nanos, preempted_nanos }: OffProcessor,
    ) {
        let (detail, preempted_ticks) =
            (self.current().detail, self.clock().rough_ticks(preempted_nanos).min(ticks));
        detail.add(Count::Ticks, preempted_ticks);
        add_off_processor(&detail, OffProcessor { nanos: preempted_nanos, preempted_nanos });
        first.unplaced_ticks.add(ticks - preempted_ticks);
        first.unplaced_blocked_nanos.add(nanos - preempted_nanos);
    }

    /// Returns the part of the current row's run that came after the beat, which is all that is known of that run.
    fn answer_beat(&self, first: &Detail, whole: Span, beat_at: u64, now: u64) -> Span {
        let (detail, clock, long_run) = (self.current().detail, self.clock(), self.mark.long_run());
        let (ticks, off) = (now.saturating_sub(beat_at).min(whole.ticks), whole.off());
        let nanos = off.nanos.min(clock.rough_nanos(ticks));
        // A thread waits for a processor after it has woken, so that part is the last.
        let after = OffProcessor { nanos, preempted_nanos: off.preempted_nanos.min(nanos) };
        let before = OffProcessor {
            nanos: off.nanos - after.nanos,
            preempted_nanos: off.preempted_nanos - after.preempted_nanos,
        };
        self.add_ticks(&detail, beat_at, ticks);
        self.leave_for_beats(first, whole.ticks - ticks, before);
        let own_ticks = ticks.saturating_sub(clock.rough_ticks(after.preempted_nanos));
        let activity = match after.nanos - after.preempted_nanos > clock.rough_nanos(own_ticks) / 2 {
            true if own_ticks >= 4 * long_run => Activity::Waiting,
            true if own_ticks > long_run / 8 => Activity::BriefWait,
            _ => Activity::Computing,
        };
        let hit = Some(self.position.beat_row().detail).filter(|hit| hit.is_estimated()).unwrap_or(detail);
        self.streak.note_placing();
        give_share(first, &hit, activity, self.services.heartbeat().period(), clock);
        Span { ticks, off_processor: whole.off_processor.and(Some(after)) }
    }

    /// Notes a run that has just ended among the longest of its row and of the record.
    fn note_run(&self, row: Handle<Row>, run @ Span { ticks, off_processor }: Span) {
        let is_longest = row.detail.is_longest(ticks);
        if is_longest {
            self.note_longest(row, ticks);
        }
        let own_ticks = || ticks.saturating_sub(self.clock().rough_ticks(run.off().preempted_nanos)).max(1);
        let in_poll = if self.tasks.innermost().key == 0 { 0 } else { own_ticks() };
        let sizes = [ticks, in_poll, if is_longest { in_poll } else { 0 }];
        let (kind, hidden_from) = (Kind::Stall, TimerState::all_disabled());
        if ticks >= self.mark.long_run()
            && ticks >= self.clock().rough_ticks(STALL_NANOS)
            && row != self.root
            && self.history.has_room_for(kind, hidden_from, sizes)
            && let (Some(mut shared), Some(row)) = (self.history.shared.lock(), row_id(&row))
        {
            let (began, origins) = (self.mark.tick() - ticks, List::new());
            let event = Event { kind, row, began, sizes, hidden_from, off_processor, origins };
            self.history.keep(&mut shared, event, 0);
        }
    }

    #[cold]
    fn note_longest(&self, row: Handle<Row>, ticks: u64) {
        for (index, timer) in row.frame().timers().enumerate() {
            let shown = match self.mode {
                Mode::Measuring => ticks,
                _ if timer.is_enabled() => ticks.min(self.mark.tick().saturating_sub(timer.since())),
                _ => 0,
            };
            row.detail.longest(index).set(row.detail.longest(index).get().max(shown));
        }
    }

    #[cold]
    fn wake_heartbeat(&self) {
        self.services.heartbeat().wake();
        self.mark.skip_to(self.clock().now());
        self.streak.hold_until(self.mark.tick() + self.clock().rough_ticks(WAKING_NANOS));
    }

    #[cold]
    fn end_window(&self, row: Handle<Row>) {
        let (readings, ticks) = row.detail.window();
        row.detail.restart_window();
        if !row.detail.is_estimated()
            && self.services.heartbeat().is_allowed()
            && ticks < readings * (self.clock().rough_ticks(ESTIMATED_NANOS) + self.clock().reading_ticks())
            && self.services.start_heartbeat()
        {
            // The longest is often the first, which had work of its own.
            let usual = ticks.checked_sub(row.detail.longest(0).get()).unwrap_or(ticks) / readings;
            row.detail.usual_ticks.set(usual.saturating_sub(self.clock().reading_ticks()) as u32);
            row.turn_estimated();
            self.mark.skip_to(self.clock().now());
        }
    }

    #[inline(always)]
    fn handle_resets(&self) {
        if self.resets.is_pending() {
            self.catch_up_with_reset();
        }
    }

    /// Leaves all earlier time where the reset saw it, so that none moves past the reset.
    #[cold]
    fn catch_up_with_reset(&self) {
        self.resets.handle(|last_time| {
            let (now, follows_resets) = (self.clock().now(), self.mode == Mode::Recording);
            self.rows()
                .for_each(|row| row.begin_after_reset(if follows_resets { last_time } else { u64::MAX }));
            self.services.restart();
            // The reset left a beat, so that the current run counts from then. The thread may have overwritten it.
            if self.position.waiting_beat().is_none() {
                self.note_beat(now);
            }
            if follows_resets { now } else { last_time }
        });
    }

    /// Has the record's next probe take account of a reset. Any thread may call this.
    pub fn announce_reset(&self) {
        self.resets.announce();
        self.note_beat(self.clock().now());
    }

    /// For the thread that goes on in a forked child: it has recorded nothing, and every row is exact.
    pub fn start_afresh(&self) {
        self.rows().for_each(|row| row.clear());
        self.frames().flat_map(|frame| frame.durations.each()).for_each(|durations| durations.clear());
        self.history.clear();
        // Its calls no longer tell whether one is running. A visit that never ends keeps it from being freed.
        self.tasks.begin_visit(self.root.frame(), self.root);
        self.streak.set_first(None);
        self.start_clocks();
        self.announce_reset();
    }
}

fn add_off_processor(detail: &Detail, off: OffProcessor) {
    detail.add(Count::BlockedNanos, off.nanos);
    detail.add(Count::PreemptedNanos, off.preempted_nanos);
}
