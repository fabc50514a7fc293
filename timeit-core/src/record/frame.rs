//! The nodes of a thread's tree. A frame holds the rows of one site on one call path.
//!
//! References to them are typed `'static`, but last only as long as the thread's record.
//! `lifecycle` frees a record when nothing can refer to it any more.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use super::cell::{Counter, Flag, Link};
use super::clock;
use super::site::{Head, NO_SITE};
use super::spread::Durations;
use super::timers::{self, TimerState};

/// The bit of a row's `calls` that lets a probe skip the slow path.
pub(super) const FAST: u64 = 1 << 63;
/// How many callees a row remembers: what is left of its cache line.
pub(super) const CALLEES: usize = 5;
/// How many exact readings decide whether a row turns sampled.
pub(super) const WINDOW: u64 = 256;

/// What a probe touches. A body and its first statement share one.
#[repr(C, align(64))]
pub(super) struct Row {
    /// The count, with the `FAST` bit.
    pub calls: Counter,
    pub site: &'static Head,
    pub callees: [CalleeLink; CALLEES],
    pub detail: &'static Detail,
}

/// Points to all the rows of a frame, which a reference to the first would give no right to.
pub(super) struct CalleeLink(AtomicPtr<Row>);

#[derive(Clone, Copy)]
pub(super) struct Callee(pub NonNull<Row>);

impl CalleeLink {
    const fn vacant() -> Self {
        Self(AtomicPtr::new((&raw const NO_ROW).cast_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> Callee {
        // SAFETY: only pointers made from references are stored.
        Callee(unsafe { NonNull::new_unchecked(self.0.load(Ordering::Relaxed)) })
    }

    pub fn set(&self, frame: &'static Frame) {
        self.0.store(frame.rows.as_ptr().cast_mut(), Ordering::Relaxed);
    }
}

impl Callee {
    #[inline(always)]
    pub fn first(self) -> &'static Row {
        // SAFETY: it is `NO_ROW` or the rows of a frame that a call led to, which has at least one.
        unsafe { self.0.as_ref() }
    }
}

/// The rest of a row. Figures are its own, without those of the rows below it.
#[repr(C)]
pub(super) struct Detail {
    pub allocs: Counter,
    pub alloc_bytes: Counter,
    pub frees: Counter,
    pub freed_bytes: Counter,
    /// The outermost drop that this row is part of, or `NO_ROW`.
    pub drop_root: Link<Row>,
    pub frame: Link<Frame>,
    pub slot: u32,
    /// Whether an allocation needs only counting: the row is a thread's own, and blocks have no tags.
    pub only_counts_allocs: Flag,
    /// Likewise for a free, which outside a drop goes in no history.
    pub only_counts_frees: Flag,
    pub is_sampled: Flag,
    /// Set until the row has run since it was made, or since the last reset.
    pub is_fresh: Flag,
    pub ticks: Counter,
    /// Ticks of runs of sampled rows that began here, which wait for a heartbeat to fall on such a
    /// run and pick their row. So no time is lost, and none favours a row.
    pub unplaced: Counter,
    pub readings: Counter,
    /// `readings` and `ticks` when the current window began.
    pub window: [Counter; 2],
    pub samples: Counter,
    pub wait: Counter,
    /// When the row first ran, for each of its frame's timers.
    pub first: [Counter; 2],
}

pub(super) struct Frame {
    pub site: &'static Head,
    pub rows: &'static [Row],
    /// The calling row; for a root, `NO_ROW`.
    pub parent: &'static Row,
    pub role: Role,
    pub timer: Option<&'static TimerState>,
    pub depth: u32,
    /// Shared by every call path that came after the limit was reached.
    pub is_overflow: bool,
    pub is_recursive: Flag,
    /// Whether open sections decide where a probe of these rows goes. They are then never `FAST`.
    pub is_routed: Flag,
    /// For a label: one for each of its timers.
    pub durations: &'static [Durations],
    /// The first row's number in `paths`, once it has one.
    pub first_id: AtomicU32,
    /// The thread's frames in the order in which they were made, ending with `NO_FRAME`.
    pub next: Link<Frame>,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Root,
    /// A function, closure or future.
    Body,
    Section,
    /// The statements of this body that ran under a section guard.
    Overlay(&'static Frame),
}

pub(super) static NO_ROW: Row = Row::spare();
static NO_DETAIL: Detail = Detail::new(0);
pub(super) static NO_FRAME: Frame = Frame::new(&NO_SITE, &[], &NO_ROW, Role::Root);

impl Frame {
    pub const NO_ID: u32 = u32::MAX;

    pub const fn new(site: &'static Head, rows: &'static [Row], parent: &'static Row, role: Role) -> Self {
        Self {
            site,
            rows,
            parent,
            role,
            timer: None,
            depth: 0,
            is_overflow: false,
            is_recursive: Flag::new(false),
            is_routed: Flag::new(matches!(role, Role::Section | Role::Overlay(_))),
            durations: &[],
            first_id: AtomicU32::new(Self::NO_ID),
            next: Link::new(&NO_FRAME),
        }
    }

    /// The default timer, which shows every row, and the named one if there is one.
    pub fn timers(&self) -> impl Iterator<Item = &'static TimerState> + use<> {
        std::iter::once(&timers::DEFAULT).chain(self.timer)
    }

    pub fn route(&self) {
        if !self.is_routed.get() {
            self.is_routed.set(true);
            self.rows.iter().for_each(Row::slow_down);
        }
    }
}

impl Row {
    pub const fn new(site: &'static Head, detail: &'static Detail, calls: u64) -> Self {
        Self { calls: Counter::new(calls), site, callees: [const { CalleeLink::vacant() }; CALLEES], detail }
    }

    pub const fn spare() -> Self {
        Self::new(&NO_SITE, &NO_DETAIL, 0)
    }

    #[inline]
    pub fn is(&self, other: &Row) -> bool {
        std::ptr::eq(self, other)
    }

    /// Whether the row is a thread's own, and not one that stands in for none.
    #[inline]
    pub fn is_real(&self) -> bool {
        !std::ptr::eq(self.detail, &NO_DETAIL)
    }

    #[inline]
    pub fn frame(&self) -> &'static Frame {
        self.detail.frame.get()
    }

    #[inline]
    pub fn count(&self) -> u64 {
        self.calls.get() & !FAST
    }

    pub fn slow_down(&self) {
        self.calls.set(self.count());
    }

    /// Sets the `FAST` bit, unless the slow path still has work to do for this row.
    pub fn speed_up(&self) {
        if self.detail.is_sampled.get() && !self.detail.is_fresh.get() && !self.frame().is_routed.get() {
            self.calls.set(self.calls.get() | FAST);
        }
    }

    /// Notes the first run. With `follows_resets`, one from before a timer's reset is replaced.
    #[cold]
    pub fn stamp(&self, follows_resets: bool) {
        let now = clock::now();
        for (first, timer) in self.detail.first.iter().zip(self.frame().timers()) {
            if first.get() == 0 || follows_resets && first.get() < timer.since() {
                first.set(now);
            }
        }
        self.detail.is_fresh.set(false);
        self.speed_up();
    }
}

impl Detail {
    pub const fn new(slot: u32) -> Self {
        Self {
            allocs: Counter::new(0),
            alloc_bytes: Counter::new(0),
            frees: Counter::new(0),
            freed_bytes: Counter::new(0),
            only_counts_allocs: Flag::new(false),
            only_counts_frees: Flag::new(false),
            drop_root: Link::new(&NO_ROW),
            frame: Link::new(&NO_FRAME),
            slot,
            is_sampled: Flag::new(false),
            is_fresh: Flag::new(true),
            ticks: Counter::new(0),
            unplaced: Counter::new(0),
            readings: Counter::new(0),
            window: [const { Counter::new(0) }; 2],
            samples: Counter::new(0),
            wait: Counter::new(0),
            first: [const { Counter::new(0) }; 2],
        }
    }

    #[inline]
    pub fn restart_window(&self) {
        self.window[0].set(self.readings.get());
        self.window[1].set(self.ticks.get());
    }
}
