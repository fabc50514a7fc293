//! The nodes of a record's tree. A frame holds the rows of one site on one call path.

use super::callees::{Callees, Leaf};
use super::count::Count;
use super::durations::Durations;
use super::site::{NO_SITE, Site};
use super::timer::TimerState;
use super::trial::Trial;
use crate::record::sys::{Counter, Flag, Handle, Link, OptionalLink, SmallCounter};

/// The bit of a row's `calls` that lets a probe skip the slow path.
pub const FAST: u64 = 1 << 63;

/// What a probe touches. A body and its first statement share one.
#[repr(C, align(64))]
pub struct Row {
    site: &'static Site,
    /// The count, with the `FAST` bit.
    calls: Counter,
    /// How many calls from this row have returned, which tells whether any is still running.
    returns: Counter,
    pub callees: Callees<Row>,
    pub detail: Handle<Detail>,
}

/// The rest of a row.
#[repr(C)]
pub struct Detail {
    /// Whether an allocation needs only counting: the row is a record's own, and blocks have no tags.
    only_counts_allocs: Flag,
    /// Likewise for a free, which outside a drop goes in no history.
    only_counts_frees: Flag,
    /// Whether its time comes from the heartbeat, and not from reading the clock at each run.
    is_estimated: Flag,
    /// Set until the row has run since it was made, or since the last reset.
    is_fresh: Flag,
    slot: u32,
    /// Whether the nest of this row's loop runs without probes, and whether the row is inside such a nest.
    fuses: Flag,
    is_fused: Flag,
    counts: [Counter; Count::ALL.len()],
    /// The outermost drop that this row is part of.
    drop_root: OptionalLink<Row>,
    frame: Link<Frame>,
    /// Of the nest whose outermost loop is in this row.
    trial: OptionalLink<Trial>,
    /// The readings and ticks that it had when the current window of readings began.
    readings_before: Counter,
    ticks_before: Counter,
    /// What one of its runs took when it turned estimated, without the clock's reading.
    pub usual_ticks: SmallCounter,
    /// Its calls at the last reset or guess at a streak's shares. They have no claim on a later streak.
    pub settled_calls: Counter,
    /// The time of streaks that began at this row. It waits here until a beat falls on such a streak
    /// and picks a row for it. So no time is lost, and none favours a row.
    pub unplaced_ticks: Counter,
    pub unplaced_blocked_nanos: Counter,
    /// For each of its frame's timers: when the row first ran, and its longest run.
    first: [Counter; 2],
    longest: [Counter; 2],
    /// The longest time that a future spent at the row's `.await` before it got past.
    pub longest_wait: Counter,
    /// The futures that were dropped while they waited there.
    pub cancelled: Counter,
}

pub struct Frame {
    pub site: &'static Site,
    pub rows: Handle<[Row]>,
    /// The calling row; for a root, `Row::none()`.
    pub parent: Handle<Row>,
    /// The root of its record's tree.
    pub root: Handle<Row>,
    pub role: Role,
    pub(super) timer: Option<&'static TimerState>,
    /// One for each of its timers. Roots and overlays have none.
    pub durations: Handle<[Durations]>,
    /// The record's frames in the order in which they were made.
    pub(super) next: OptionalLink<Frame>,
    /// Counts the calls of a function that is fused into its caller.
    pub(super) leaf: OptionalLink<Leaf>,
    /// The first row's number, once it has one.
    pub(super) first_id: SmallCounter,
    /// The sections that are open on a section's frame, or the guards that are open in a body's.
    pub(super) open: SmallCounter,
    pub(super) depth: u16,
    /// Shared by every call path that came after the limit was reached.
    pub is_overflow: bool,
    pub(super) is_recursive: Flag,
    /// Whether open sections decide where a probe of these rows goes. They are then never `FAST`.
    pub(super) is_routed: Flag,
    /// Cleared when a body's calls prove too short to be timed one by one.
    pub(super) times_calls: Flag,
}

#[derive(Clone, Copy)]
pub enum Role {
    Root,
    /// A function or closure.
    Function,
    Future,
    Section,
    /// The statements of this body that ran under a section guard.
    Overlay(Handle<Frame>),
}

static NO_ROW: Row = Row::spare();
/// For the probes of a body that is not recorded. They are never `FAST`.
pub static SPARE_ROWS: [Row; 64] = [const { Row::spare() }; 64];
static NO_DETAIL: Detail = Detail::new(0, false);
static NO_FRAME: Frame = Frame::new(&NO_SITE, Handle::of_static(&[]), Row::none(), Role::Root);

impl Frame {
    pub(super) const NO_ID: u32 = u32::MAX;

    pub(super) const fn new(
        site: &'static Site,
        rows: Handle<[Row]>,
        parent: Handle<Row>,
        role: Role,
    ) -> Self {
        Self {
            site,
            rows,
            parent,
            root: Row::none(),
            role,
            timer: None,
            durations: Handle::of_static(&[]),
            next: OptionalLink::none(),
            leaf: OptionalLink::none(),
            first_id: SmallCounter::new(Self::NO_ID),
            open: SmallCounter::new(0),
            depth: 0,
            is_overflow: false,
            is_recursive: Flag::new(false),
            is_routed: Flag::new(matches!(role, Role::Section | Role::Overlay(_))),
            times_calls: Flag::new(false),
        }
    }

    pub fn is_recursive(&self) -> bool {
        self.is_recursive.get()
    }

    /// The frame that its record made after this one. Any thread may call this.
    pub fn next(&self) -> Option<Handle<Self>> {
        self.next.acquire()
    }

    /// The named timer, or else the default one.
    #[inline]
    pub fn own_timer(&self) -> &'static TimerState {
        self.timer.unwrap_or(TimerState::default())
    }

    /// The default timer, which shows every row, and the named one if there is one.
    #[inline]
    pub fn timers(&self) -> impl Iterator<Item = &'static TimerState> + use<> {
        std::iter::once(TimerState::default()).chain(self.timer)
    }

    #[inline]
    pub fn times_calls(&self) -> bool {
        self.times_calls.get()
    }

    pub fn leaf(&self) -> Option<Handle<Leaf>> {
        self.leaf.acquire()
    }

    pub fn stop_timing_calls(&self) {
        self.times_calls.set(false);
    }

    #[inline]
    pub fn is_routed(&self) -> bool {
        self.is_routed.get()
    }

    pub fn route(&self) {
        if !self.is_routed.get() {
            self.is_routed.set(true);
            self.rows.iter().for_each(Row::slow_down);
        }
    }

    #[inline]
    pub fn has_open_sections(&self) -> bool {
        self.open.get() != 0
    }

    #[inline]
    pub fn add_open_sections(&self, change: i32) {
        self.open.set(self.open.get().wrapping_add_signed(change));
    }
}

impl Row {
    pub(super) const fn new(site: &'static Site, detail: Handle<Detail>, calls: u64) -> Self {
        let callees = Callees::new();
        Self { calls: Counter::new(calls), returns: Counter::new(0), site, callees, detail }
    }

    pub const fn spare() -> Self {
        Self::new(&NO_SITE, Detail::none(), 0)
    }

    /// Stands in where there is no row.
    pub const fn none() -> Handle<Self> {
        Handle::of_static(&NO_ROW)
    }

    /// Whether the row is a record's own, and not one that stands in for none.
    #[inline]
    pub fn is_real(&self) -> bool {
        self.detail != Detail::none()
    }

    #[inline(always)]
    pub fn is_of(&self, site: &Site) -> bool {
        std::ptr::eq(self.site, site)
    }

    #[inline]
    pub fn frame(&self) -> Handle<Frame> {
        self.detail.frame()
    }

    #[inline]
    pub fn slot(&self) -> usize {
        self.detail.slot as usize
    }

    /// Whether its count, with the `FAST` bit, is at least `threshold`.
    #[inline(always)]
    pub fn reaches(&self, threshold: u64) -> bool {
        // SAFETY: a probe sees its own thread's rows, which no other writes, or spare ones, which none does.
        threshold <= unsafe { self.calls.get_as_writer() }
    }

    #[inline(always)]
    pub fn add_calls(&self, calls: u64) {
        self.calls.add(calls);
    }

    #[inline]
    pub fn calls(&self) -> u64 {
        self.calls.get() & !FAST
    }

    #[inline(always)]
    pub fn returns(&self) -> &Counter {
        &self.returns
    }

    pub fn remember_callee(&self, frame: &Frame) {
        // SAFETY: a row starts with its site, and a frame has at least one.
        unsafe { self.callees.remember(frame.site, frame.rows) }
    }

    #[inline]
    pub fn is_marked_fast(&self) -> bool {
        self.calls.get() >= FAST
    }

    fn slow_down(&self) {
        self.calls.set(self.calls());
    }

    /// Sets the `FAST` bit, unless the slow path still has work to do for this row.
    fn speed_up(&self) {
        if self.detail.is_estimated.get() && !self.detail.is_fresh.get() && !self.frame().is_routed() {
            self.calls.set(self.calls.get() | FAST);
        }
    }

    pub fn turn_estimated(&self) {
        self.detail.is_estimated.set(true);
        self.speed_up();
    }

    pub fn turn_exact(&self) {
        self.detail.is_estimated.set(false);
        self.detail.restart_window();
        self.slow_down();
    }

    /// Whether it has never allocated, freed, or called timed code.
    pub fn is_clean(&self) -> bool {
        let others = self.detail.get(Count::Allocs) | self.detail.get(Count::Frees) | self.returns.get();
        others == 0 && self.callees.is_empty()
    }

    /// Notes the first run. With `follows_resets`, one from before a timer's reset is replaced.
    #[cold]
    pub fn note_first_run(&self, now: u64, follows_resets: bool) {
        for (first, timer) in self.detail.first.iter().zip(self.frame().timers()) {
            if first.get() == 0 || follows_resets && first.get() < timer.since() {
                first.set(now);
            }
        }
        self.detail.is_fresh.set(false);
        self.speed_up();
    }

    /// Leaves all time so far where it is now, and has the next run noted as the first. The longest run is
    /// forgotten for timers that were reset after the tick `after`.
    pub fn begin_after_reset(&self, after: u64) {
        let detail = self.detail;
        detail.add(Count::Ticks, detail.unplaced_ticks.take());
        detail.unplaced_blocked_nanos.set(0);
        detail.settled_calls.set(self.calls());
        for (longest, timer) in detail.longest.iter().zip(self.frame().timers()) {
            if timer.since() > after {
                longest.set(0);
            }
        }
        detail.is_fresh.set(true);
        self.callees.forget_leaves();
        self.slow_down();
    }

    /// Makes it exact again, with no figures.
    pub fn clear(&self) {
        let Detail { counts, unplaced_ticks, unplaced_blocked_nanos, first, longest, .. } = &*self.detail;
        let longest = &longest[..self.frame().timers().count()];
        let waits = (&self.detail.longest_wait, &self.detail.cancelled);
        let others = [&self.calls, unplaced_ticks, unplaced_blocked_nanos, waits.0, waits.1];
        counts.iter().chain(first).chain(longest).chain(others).for_each(|figure| figure.set(0));
        self.detail.restart_window();
        self.detail.settled_calls.set(0);
        self.detail.is_estimated.set(false);
        self.detail.fuses.set(false);
        self.detail.is_fused.set(false);
        self.detail.trial.clear();
        self.frame().leaf.clear();
        self.callees.forget_leaves();
        self.detail.is_fresh.set(true);
    }
}

impl Detail {
    pub(super) const fn new(slot: u32, has_named_timer: bool) -> Self {
        Self {
            only_counts_allocs: Flag::new(false),
            only_counts_frees: Flag::new(false),
            is_estimated: Flag::new(false),
            is_fresh: Flag::new(true),
            slot,
            fuses: Flag::new(false),
            is_fused: Flag::new(false),
            trial: OptionalLink::none(),
            counts: [const { Counter::new(0) }; Count::ALL.len()],
            drop_root: OptionalLink::none(),
            frame: Link::new(Handle::of_static(&NO_FRAME)),
            readings_before: Counter::new(0),
            ticks_before: Counter::new(0),
            usual_ticks: SmallCounter::new(0),
            settled_calls: Counter::new(0),
            unplaced_ticks: Counter::new(0),
            unplaced_blocked_nanos: Counter::new(0),
            first: [const { Counter::new(0) }; 2],
            longest: [Counter::new(0), Counter::new(if has_named_timer { 0 } else { u64::MAX })],
            longest_wait: Counter::new(0),
            cancelled: Counter::new(0),
        }
    }

    /// The detail of the rows that belong to no record.
    pub const fn none() -> Handle<Self> {
        Handle::of_static(&NO_DETAIL)
    }

    /// Completes a new row, once its frame is made. `only_counts` tells whether blocks have no tags.
    pub(super) fn attach(&self, frame: Handle<Frame>, drop_root: Option<Handle<Row>>, only_counts: bool) {
        self.frame.set(frame);
        self.only_counts_allocs.set(only_counts);
        match drop_root {
            Some(row) => self.drop_root.set(row),
            None => self.only_counts_frees.set(only_counts),
        }
    }

    #[inline(always)]
    pub fn get(&self, count: Count) -> u64 {
        self.counts[count as usize].get()
    }

    #[inline(always)]
    pub fn add(&self, count: Count, amount: u64) {
        self.counts[count as usize].add(amount);
    }

    #[inline(always)]
    pub fn only_counts_allocs(&self) -> bool {
        self.only_counts_allocs.get()
    }

    #[inline(always)]
    pub fn only_counts_frees(&self) -> bool {
        self.only_counts_frees.get()
    }

    #[inline(always)]
    pub fn is_estimated(&self) -> bool {
        self.is_estimated.get()
    }

    #[inline(always)]
    pub fn is_fresh(&self) -> bool {
        self.is_fresh.get()
    }

    #[inline(always)]
    pub fn drop_root(&self) -> Option<Handle<Row>> {
        self.drop_root.get()
    }

    #[inline(always)]
    pub fn fuses(&self) -> &Flag {
        &self.fuses
    }

    pub fn is_fused(&self) -> &Flag {
        &self.is_fused
    }

    #[inline]
    pub fn trial(&self) -> Option<Handle<Trial>> {
        self.trial.get()
    }

    pub fn set_trial(&self, trial: Handle<Trial>) {
        self.trial.set(trial);
    }

    /// The readings and their ticks since the window began.
    #[inline]
    pub fn window(&self) -> (u64, u64) {
        let ticks = self.get(Count::Ticks).saturating_sub(self.ticks_before.get());
        (self.get(Count::Readings) - self.readings_before.get(), ticks)
    }

    #[inline]
    pub fn restart_window(&self) {
        self.readings_before.set(self.get(Count::Readings));
        self.ticks_before.set(self.get(Count::Ticks));
    }

    #[inline]
    pub fn frame(&self) -> Handle<Frame> {
        self.frame.get()
    }

    /// When the row first ran, for its frame's timer with this index.
    pub fn first(&self, timer: usize) -> u64 {
        self.first[timer].get()
    }

    pub fn longest(&self, timer: usize) -> &Counter {
        &self.longest[timer]
    }

    /// Whether a run of this length is the row's longest, for either of its timers.
    #[inline(always)]
    pub fn is_longest(&self, ticks: u64) -> bool {
        ticks > self.longest[0].get() || ticks > self.longest[1].get()
    }
}
