//! A thread's record, and the thread-local that leads to it.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{Ordering, fence};

use super::cell::{Counter, Flag, Link};
use super::drops::DropLog;
use super::frame::{Detail, FAST, Frame, NO_FRAME, NO_ROW, Row};
use super::labels::LabelCache;
use super::sections::Sections;
use super::site::Head;
use super::system::{SysVec, sys_map, sys_vec};
use super::task::{Polled, Visit};
use super::tree::Tree;

/// The gate that `FAST` rows pass.
pub(super) const OPEN: u64 = FAST;
/// The gate that no row passes.
pub(super) const SHUT: u64 = u64::MAX;

/// Other threads read the atomic and immutable fields, and write `gate`, `is_stale` and those of a poke.
#[repr(C, align(128))]
pub(super) struct Thread {
    pub current: Link<Row>,
    /// A probe takes the fast path if its row's `calls` is at least this. It is `OPEN` only while
    /// the current row is `FAST` and no heartbeat is waiting.
    pub gate: Counter,
    pub mode: Mode,
    /// Set by a reset: rows must note their first run again.
    pub is_stale: Flag,
    /// The tick of a heartbeat that is not yet accounted for, or zero.
    pub poked_at: Counter,
    /// The row that this heartbeat fell on. The probe that notices it is no guide: processors
    /// run probes well ahead of the work around them, but make their stores visible in order.
    pub poked_row: Link<Row>,
    /// Time up to this tick has been charged.
    pub mark: Counter,
    /// Odd while time moves from `mark` to a row.
    pub version: Counter,
    /// While sampled rows run: the first of them.
    pub stretch: Cell<Option<&'static Detail>>,
    /// The innermost annotated future that is being polled.
    pub task: Cell<Polled>,
    pub drops: DropLog,
    /// Current while no timed code runs. Its figures are not reported.
    pub root: &'static Row,
    /// Counts records from 1.
    pub serial: u64,
    /// For a `measure`: the record that it interrupted.
    pub host: Option<&'static Thread>,
    pub name: SysVec<u8>,
    /// A borrow of these fails only in a signal handler, whose work then goes unrecorded.
    pub tree: RefCell<Tree>,
    pub sections: RefCell<Sections>,
    pub labels: RefCell<LabelCache>,
    /// The futures that are being dropped while suspended.
    pub cancelling: RefCell<SysVec<Visit>>,
}

// SAFETY: only the thread that owns a record uses its `Cell`s and `RefCell`s. The shared stand-ins
// have no owner: their modes turn away every writer and borrower.
unsafe impl Sync for Thread {}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u8)]
pub(super) enum Mode {
    /// A shared stand-in, until the thread's first probe.
    Unstarted,
    /// A shared stand-in, while the profiler works.
    Internal,
    /// A shared stand-in, inside `unrecorded`.
    Silent,
    /// Under `TIMEIT=off`: probes stay on the fast path, and nothing reads what they count.
    Muted,
    Recording,
    /// Inside `measure`, which resets and disabled timers do not affect.
    Measuring,
}

pub(super) static UNSTARTED: Thread = Thread::new(Mode::Unstarted, Tree::unplanted(), &NO_ROW);
pub(super) static INTERNAL: Thread = Thread::new(Mode::Internal, Tree::unplanted(), &NO_ROW);
pub(super) static SILENT: Thread = Thread::new(Mode::Silent, Tree::unplanted(), &NO_ROW);

thread_local! {
    /// Where probes and the allocator go. With no destructor, it can be read at any time.
    static ACTIVE: Cell<&'static Thread> = const { Cell::new(&UNSTARTED) };
}

#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn active() -> &'static Thread {
    ACTIVE.try_with(Cell::get).unwrap_or(&SILENT)
}

/// Returns the former one.
pub(super) fn set_active(thread: &'static Thread) -> &'static Thread {
    #[cfg(all(feature = "enabled", feature = "allocator", not(timeit_off), not(timeit_no_allocator)))]
    super::installed::copy_active(thread);
    ACTIVE.replace(thread)
}

impl Thread {
    pub const fn new(mode: Mode, tree: Tree, root: &'static Row) -> Self {
        Self {
            current: Link::new(root),
            gate: Counter::new(if matches!(mode, Mode::Muted) { OPEN } else { SHUT }),
            mode,
            is_stale: Flag::new(false),
            poked_at: Counter::new(0),
            poked_row: Link::new(root),
            mark: Counter::new(0),
            version: Counter::new(0),
            stretch: Cell::new(None),
            task: Cell::new(Polled::NONE),
            drops: DropLog::new(),
            root,
            serial: 0,
            host: None,
            name: sys_vec(),
            tree: RefCell::new(tree),
            sections: RefCell::new(Sections::new()),
            labels: RefCell::new(sys_map()),
            cancelling: RefCell::new(sys_vec()),
        }
    }

    #[inline(always)]
    pub fn records(&self) -> bool {
        self.mode >= Mode::Recording
    }

    /// This record, then those that it interrupted.
    pub fn with_hosts(&'static self) -> impl Iterator<Item = &'static Thread> {
        std::iter::successors(Some(self), |thread| thread.host)
    }

    /// The record that lasts as long as the thread.
    pub fn owner(&'static self) -> &'static Thread {
        self.with_hosts().last().unwrap_or(self)
    }

    /// The root's frame first, and each after its parent. Any thread may call this.
    pub fn frames(&self) -> impl Iterator<Item = &'static Frame> + use<> {
        std::iter::successors(Some(self.root.frame()), |frame| {
            let next = frame.next.get();
            fence(Ordering::Acquire);
            (!std::ptr::eq(next, &NO_FRAME)).then_some(next)
        })
    }

    pub fn rows(&self) -> impl Iterator<Item = &'static Row> + use<> {
        self.frames().flat_map(|frame| frame.rows)
    }

    /// The frame for a call of `site` from `caller`, which is one of this record's rows.
    #[inline]
    pub fn callee(&self, caller: &'static Row, site: &'static Head) -> Option<&'static Frame> {
        match caller
            .callees
            .iter()
            .map(|callee| callee.get().first())
            .find(|row| std::ptr::eq(row.site, site))
        {
            Some(row) => Some(row.frame()),
            None => Some(self.tree.try_borrow_mut().ok()?.callee(caller, site)),
        }
    }

    /// Sends the next probe down the slow path. Any thread may call this.
    pub fn poke(&self, now: u64) {
        self.poked_row.copy(&self.current);
        fence(Ordering::Release);
        self.poked_at.set(now);
        self.gate.set(SHUT);
    }
}
