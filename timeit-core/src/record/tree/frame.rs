//! The nodes of a record's tree. A frame holds the rows of one site on one call path.
//!
//! References to them are typed `'static`, but last only as long as their record, which is freed
//! when nothing can refer to it any more.

use std::ptr::NonNull;

use super::callees::{Callees, Leaf, NO_LEAF};
use super::count::Count;
use super::durations::Durations;
use super::site::{NO_SITE, Site};
use super::timer::TimerState;
use super::trial::{NO_TRIAL, Trial};
use crate::record::sys::{Counter, Flag, Link, SmallCounter};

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
    callees: Callees<Row>,
    detail: &'static Detail,
}

/// The rest of a row.
#[repr(C)]
pub struct Detail {
    /// Whether an allocation needs only counting: the row is a record's own, and blocks have no tags.
    pub(super) only_counts_allocs: Flag,
    /// Likewise for a free, which outside a drop goes in no history.
    pub(super) only_counts_frees: Flag,
    is_sampled: Flag,
    /// Set until the row has run since it was made, or since the last reset.
    is_fresh: Flag,
    slot: u32,
    /// Whether the nest of this row's loop runs without probes, and whether the row is inside such a nest.
    fuses: Flag,
    is_fused: Flag,
    counts: [Counter; Count::ALL.len()],
    /// The outermost drop that this row is part of, or `NO_ROW`.
    pub(super) drop_root: Link<Row>,
    pub(super) frame: Link<Frame>,
    /// Of the nest that this row's loop is, or that the row is in.
    trial: Link<Trial>,
    /// The readings and ticks when the current window began.
    window: [Counter; 2],
    /// Ticks and blocked nanoseconds of stretches that began here, which wait for a beat to fall on
    /// such a stretch and pick their row. So no time is lost, and none favours a row.
    unplaced: [Counter; 2],
    /// For each of its frame's timers: when the row first ran, and its longest run.
    first: [Counter; 2],
    longest: [Counter; 2],
}

pub struct Frame {
    pub(super) site: &'static Site,
    pub(super) rows: &'static [Row],
    /// The calling row; for a root, `NO_ROW`.
    pub(super) parent: &'static Row,
    /// Of its record's tree.
    pub(super) root: &'static Row,
    pub(super) role: Role,
    pub(super) timer: Option<&'static TimerState>,
    /// One for each of its timers. Roots and overlays have none.
    pub(super) durations: &'static [Durations],
    /// The record's frames in the order in which they were made, ending with `NO_FRAME`.
    pub(super) next: Link<Frame>,
    /// Counts the calls of a function that is fused into its caller.
    pub(super) leaf: Link<Leaf>,
    /// The first row's number, once it has one.
    pub(super) first_id: SmallCounter,
    /// The sections that are open on a section's frame, or the guards that are open in a body's.
    pub(super) open: SmallCounter,
    pub(super) depth: u16,
    /// Shared by every call path that came after the limit was reached.
    pub(super) is_overflow: bool,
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
    Overlay(&'static Frame),
}

pub static NO_ROW: Row = Row::spare();
/// For the probes of a body that is not recorded. They are never `FAST`.
pub static SPARE_ROWS: [Row; 64] = [const { Row::spare() }; 64];
static NO_DETAIL: Detail = Detail::new(0, false);
pub(super) static NO_FRAME: Frame = Frame::new(&NO_SITE, &[], &NO_ROW, Role::Root);

impl Frame {
    pub(super) const NO_ID: u32 = u32::MAX;

    pub(super) const fn new(
        site: &'static Site,
        rows: &'static [Row],
        parent: &'static Row,
        role: Role,
    ) -> Self {
        Self {
            site,
            rows,
            parent,
            root: &NO_ROW,
            role,
            timer: None,
            durations: &[],
            next: Link::new(&NO_FRAME),
            leaf: Link::new(&NO_LEAF),
            first_id: SmallCounter::new(Self::NO_ID),
            open: SmallCounter::new(0),
            depth: 0,
            is_overflow: false,
            is_recursive: Flag::new(false),
            is_routed: Flag::new(matches!(role, Role::Section | Role::Overlay(_))),
            times_calls: Flag::new(false),
        }
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline]
    pub fn site(&self) -> &'static Site {
        self.site
    }

    #[inline]
    pub fn rows(&self) -> &'static [Row] {
        self.rows
    }

    #[inline]
    pub fn parent(&self) -> &'static Row {
        self.parent
    }

    #[inline]
    pub fn root(&self) -> &'static Row {
        self.root
    }

    #[inline]
    pub fn role(&self) -> Role {
        self.role
    }

    pub fn is_overflow(&self) -> bool {
        self.is_overflow
    }

    pub fn is_recursive(&self) -> bool {
        self.is_recursive.get()
    }

    /// This frame, and those that its record made later. Any thread may call this.
    pub fn and_later(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(Some(self), |frame| {
            Some(frame.next.acquire()).filter(|next| !next.is(&NO_FRAME))
        })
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
    pub fn durations(&self) -> &'static [Durations] {
        self.durations
    }

    #[inline]
    pub fn times_calls(&self) -> bool {
        self.times_calls.get()
    }

    pub fn leaf(&self) -> Option<&'static Leaf> {
        Some(self.leaf.acquire()).filter(|&leaf| !std::ptr::eq(leaf, &NO_LEAF))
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
    pub(super) const fn new(site: &'static Site, detail: &'static Detail, calls: u64) -> Self {
        let callees = Callees::new();
        Self { calls: Counter::new(calls), returns: Counter::new(0), site, callees, detail }
    }

    pub const fn spare() -> Self {
        Self::new(&NO_SITE, &NO_DETAIL, 0)
    }

    #[inline(always)]
    pub fn is(&self, other: &Row) -> bool {
        std::ptr::eq(self, other)
    }

    /// Whether the row is a record's own, and not one that stands in for none.
    #[inline]
    pub fn is_real(&self) -> bool {
        !std::ptr::eq(self.detail, &NO_DETAIL)
    }

    #[inline(always)]
    pub fn is_of(&self, site: &Site) -> bool {
        std::ptr::eq(self.site, site)
    }

    #[inline(always)]
    pub fn detail(&self) -> &'static Detail {
        self.detail
    }

    #[inline]
    pub fn frame(&self) -> &'static Frame {
        self.detail.frame.get()
    }

    #[inline]
    pub fn slot(&self) -> usize {
        self.detail.slot as usize
    }

    /// The count with the `FAST` bit, for a probe.
    #[inline(always)]
    pub fn marked_calls(&self) -> &Counter {
        &self.calls
    }

    #[inline]
    pub fn calls(&self) -> u64 {
        self.calls.get() & !FAST
    }

    #[inline(always)]
    pub fn returns(&self) -> &Counter {
        &self.returns
    }

    #[inline(always)]
    pub fn callees(&self) -> &Callees<Row> {
        &self.callees
    }

    /// The first row of a frame of this site that this row has called.
    #[inline]
    pub fn remembered_callee(&self, site: &Site) -> Option<(NonNull<Row>, &'static Row)> {
        self.callees.find(site)
    }

    pub fn remember_callee(&self, frame: &'static Frame) {
        // SAFETY: a row starts with its site, and a frame has at least one.
        unsafe { self.callees.remember(frame.site, NonNull::from(frame.rows).cast()) }
    }

    #[inline]
    pub fn is_fast(&self) -> bool {
        self.calls.get() >= FAST
    }

    fn slow_down(&self) {
        self.calls.set(self.calls());
    }

    /// Sets the `FAST` bit, unless the slow path still has work to do for this row.
    fn speed_up(&self) {
        if self.detail.is_sampled.get() && !self.detail.is_fresh.get() && !self.frame().is_routed() {
            self.calls.set(self.calls.get() | FAST);
        }
    }

    pub fn turn_sampled(&self) {
        self.detail.is_sampled.set(true);
        self.speed_up();
    }

    pub fn turn_exact(&self) {
        self.detail.is_sampled.set(false);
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
    pub fn stamp(&self, now: u64, follows_resets: bool) {
        for (first, timer) in self.detail.first.iter().zip(self.frame().timers()) {
            if first.get() == 0 || follows_resets && first.get() < timer.since() {
                first.set(now);
            }
        }
        self.detail.is_fresh.set(false);
        self.speed_up();
    }

    /// Leaves all time so far where it is now, and has the next run stamped. The longest run is
    /// forgotten for timers that were reset after the tick `after`.
    pub fn settle(&self, after: u64) {
        let detail = self.detail;
        detail.add(Count::Ticks, detail.unplaced[0].take());
        detail.unplaced[1].set(0);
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
        let Detail { counts, window, unplaced, first, longest, .. } = self.detail;
        let timers = self.frame().timers().count();
        let figures = counts.iter().chain(window).chain(unplaced).chain(first).chain(&longest[..timers]);
        figures.chain([&self.calls]).for_each(|figure| figure.set(0));
        self.detail.is_sampled.set(false);
        self.detail.fuses.set(false);
        self.detail.is_fused.set(false);
        self.detail.trial.set(&NO_TRIAL);
        self.frame().leaf.set(&NO_LEAF);
        self.callees.forget_leaves();
        self.detail.is_fresh.set(true);
    }
}

impl Detail {
    pub(super) const fn new(slot: u32, has_named_timer: bool) -> Self {
        Self {
            only_counts_allocs: Flag::new(false),
            only_counts_frees: Flag::new(false),
            is_sampled: Flag::new(false),
            is_fresh: Flag::new(true),
            slot,
            fuses: Flag::new(false),
            is_fused: Flag::new(false),
            trial: Link::new(&NO_TRIAL),
            counts: [const { Counter::new(0) }; Count::ALL.len()],
            drop_root: Link::new(&NO_ROW),
            frame: Link::new(&NO_FRAME),
            window: [const { Counter::new(0) }; 2],
            unplaced: [const { Counter::new(0) }; 2],
            first: [const { Counter::new(0) }; 2],
            longest: [Counter::new(0), Counter::new(if has_named_timer { 0 } else { u64::MAX })],
        }
    }

    /// That of the rows that stand in for none.
    pub const fn none() -> &'static Self {
        &NO_DETAIL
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
    pub fn is_sampled(&self) -> bool {
        self.is_sampled.get()
    }

    #[inline(always)]
    pub fn is_fresh(&self) -> bool {
        self.is_fresh.get()
    }

    #[inline(always)]
    pub fn drop_root(&self) -> Option<&'static Row> {
        Some(self.drop_root.get()).filter(|root| !root.is(&NO_ROW))
    }

    #[inline(always)]
    pub fn fuses(&self) -> &Flag {
        &self.fuses
    }

    pub fn is_fused(&self) -> &Flag {
        &self.is_fused
    }

    #[inline]
    pub fn trial(&self) -> Option<&'static Trial> {
        Some(self.trial.get()).filter(|&trial| !std::ptr::eq(trial, &NO_TRIAL))
    }

    pub fn set_trial(&self, trial: Option<&'static Trial>) {
        self.trial.set(trial.unwrap_or(&NO_TRIAL));
    }

    /// The readings and their ticks since the window began.
    #[inline]
    pub fn window(&self) -> (u64, u64) {
        let ticks = self.get(Count::Ticks).saturating_sub(self.window[1].get());
        (self.get(Count::Readings) - self.window[0].get(), ticks)
    }

    #[inline]
    pub fn restart_window(&self) {
        self.window[0].set(self.get(Count::Readings));
        self.window[1].set(self.get(Count::Ticks));
    }

    #[inline]
    pub fn unplaced_ticks(&self) -> &Counter {
        &self.unplaced[0]
    }

    pub fn unplaced_blocked(&self) -> &Counter {
        &self.unplaced[1]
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
