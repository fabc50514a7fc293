//! A record: all that one thread, or one `measure` on it, has recorded.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};

use super::blocks::Blocks;
use super::drops::OpenDrop;
use super::history::{History, Origin};
use super::mark::{Mark, Resets};
use super::open::Sections;
use super::position::Position;
use super::services::Services;
use super::streak::Streak;
use super::tasks::Tasks;
use crate::record::sys::{Clock, Handle, List, Stack, memory, os};
use crate::record::tree::{Frame, Label, LabelCache, Role, Row, Site, Tree, TreeOptions};

/// Each part keeps its own state, and says which of its methods another thread may call.
#[repr(C, align(128))]
pub struct Record {
    pub(super) position: Position,
    pub blocks: Blocks,
    pub mode: Mode,
    pub(super) resets: Resets,
    pub(super) mark: Mark,
    pub(super) streak: Streak,
    pub(super) services: &'static Services,
    /// Current while no timed code runs. Its figures are not reported.
    pub root: Handle<Row>,
    pub identity: Identity,
    pub(super) tasks: Tasks,
    pub(super) nesting: Nesting,
    pub(super) sections: Sections,
    pub(super) open_drop: OpenDrop,
    pub(super) history: History,
    /// A borrow of this or of the labels fails only in a signal handler, whose work then goes unrecorded.
    pub(super) tree: RefCell<Tree>,
    labels: RefCell<LabelCache>,
    /// The calls that are being timed as a whole, innermost last.
    pub(super) timed_calls: Stack<TimedCall>,
}

// SAFETY: only the thread that owns a record uses its `Cell`s and `RefCell`s. The shared stand-ins
// have no owner: their modes and rows turn away every writer and borrower.
unsafe impl Sync for Record {}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u8)]
pub enum Mode {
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

/// Says whose figures a record holds. Serial numbers count records from 1.
pub struct Identity {
    pub serial: u64,
    /// The serial of its thread's own record, unless it is a `measure` inside `unrecorded`.
    pub thread: Option<u64>,
    /// The serial of the `measure` that it is directly inside.
    pub outer_measure: Option<u64>,
    pub name: List<u8>,
}

impl Identity {
    pub const NONE: Self = Self { serial: 0, thread: None, outer_measure: None, name: List::new() };
}

/// A record's place among those of its thread, which has several while it is in `measure`.
pub(super) struct Nesting {
    /// For a `measure`: the record that it interrupted.
    pub below: Cell<Option<Handle<Record>>>,
    /// The row to go back to, while another record or none is recording.
    pub paused_at: Cell<Option<Handle<Row>>>,
}

pub(super) struct TimedCall {
    pub frame: Handle<Frame>,
    pub caller: Handle<Row>,
    pub began: u64,
}

impl Record {
    /// A record has a page to itself. Otherwise the heartbeat's processor might prefetch the current row along with
    /// a neighbour, which would spoil the beat as [`Position::note_beat`] explains.
    const LAYOUT: Layout = match Layout::from_size_align(size_of::<Self>(), os::PAGE) {
        Ok(layout) => layout,
        Err(_) => panic!("a page's size is a power of two"),
    };

    pub(super) const fn stand_in(mode: Mode) -> Self {
        static IDLE: Services = Services::new(Clock::new(|_| ()), || false, || ());
        Self::new(mode, Tree::empty(), &IDLE, Identity::NONE)
    }

    const fn new(mode: Mode, tree: Tree, services: &'static Services, identity: Identity) -> Self {
        Self {
            position: Position::new(tree.root(), matches!(mode, Mode::Muted)),
            blocks: Blocks::new(),
            mode,
            resets: Resets::new(),
            mark: Mark::new(),
            streak: Streak::new(),
            services,
            root: tree.root(),
            identity,
            tasks: Tasks::new(),
            nesting: Nesting { below: Cell::new(None), paused_at: Cell::new(None) },
            sections: Sections::new(),
            open_drop: OpenDrop::new(),
            history: History::new(),
            tree: RefCell::new(tree),
            labels: RefCell::new(LabelCache::new()),
            timed_calls: Stack::new(),
        }
    }

    /// A record for the calling thread. It lasts until [`destroy`](Self::destroy).
    pub fn create(
        mode: Mode,
        only_counts: bool,
        services: &'static Services,
        identity: Identity,
    ) -> Option<Handle<Self>> {
        let tree = Tree::new(TreeOptions { is_muted: mode == Mode::Muted, only_counts })?;
        let record = Self::new(mode, tree, services, identity);
        if record.records() {
            record.start_clocks();
        }
        let place = memory::allocate(Self::LAYOUT)?.cast::<Self>();
        // SAFETY: the block is new, fits a record, and is freed only by `destroy`.
        unsafe {
            place.write(record);
            Some(Handle::new(place))
        }
    }

    pub(super) fn start_clocks(&self) {
        self.mark.start(self.clock());
        self.resets.handle(|_| self.mark.tick());
    }

    /// Frees the record, unless a body or a future may yet use its rows: one that a coroutine has
    /// suspended, or that its thread ended in.
    ///
    /// # Safety
    /// It must be from `create`, on this thread. Only such bodies may have a handle to it or its parts.
    pub unsafe fn destroy(record: Handle<Self>) {
        if !record.is_in_use() {
            // SAFETY: `create` made the block. By the caller's promise and the test, no other handle is left.
            unsafe {
                record.pointer().drop_in_place();
                memory::free(record.pointer().cast(), Self::LAYOUT);
            }
        }
    }

    /// Whether a call of a function has not returned, or a future is being polled.
    pub(super) fn is_in_use(&self) -> bool {
        let functions = self.frames().filter(|frame| matches!(frame.role, Role::Function));
        let calls = functions.map(|frame| frame.rows[0].calls()).fold(0, u64::wrapping_add);
        let returns = self.rows().map(|row| row.returns().get()).fold(0, u64::wrapping_add);
        calls != returns || self.tasks.has_open_visits()
    }

    pub fn has_polled_futures(&self) -> bool {
        self.frames().any(|frame| matches!(frame.role, Role::Future))
    }

    #[inline(always)]
    pub fn records(&self) -> bool {
        self.mode as u8 >= Mode::Recording as u8
    }

    /// Whether it records, and in this row. A coroutine's row may be another record's.
    #[inline(always)]
    pub fn records_in(&self, row: Handle<Row>) -> bool {
        self.records() && row.frame().root == self.root
    }

    #[inline(always)]
    pub fn clock(&self) -> &'static Clock {
        self.services.clock()
    }

    #[inline(always)]
    pub fn current(&self) -> Handle<Row> {
        self.position.current()
    }

    /// Whether a probe of this row may take the fast path.
    #[inline(always)]
    pub fn is_fast(&self, row: Handle<Row>) -> bool {
        self.position.is_fast(&row)
    }

    /// The whole of a switch to a row on the fast path.
    #[inline(always)]
    pub fn set_current(&self, row: Handle<Row>) {
        self.position.set_current(row);
    }

    /// Has the next probe read the clock. Tells whether the last beat was answered. Any thread may call this.
    pub fn note_beat(&self, now: u64) -> bool {
        self.position.note_beat(now)
    }

    /// The root's frame first, and each after its parent. Any thread may call this.
    pub(super) fn frames(&self) -> impl Iterator<Item = Handle<Frame>> + use<> {
        std::iter::successors(Some(self.root.frame()), |frame| frame.next())
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Handle<Row>> + use<> {
        self.frames().flat_map(|frame| frame.rows.each())
    }

    /// The frame for a call of `site` from `caller`, which is one of this record's rows.
    #[inline]
    pub fn callee(&self, caller: Handle<Row>, site: &'static Site, role: Role) -> Option<Handle<Frame>> {
        caller.callees.find(site).map(|first| first.frame()).or_else(|| self.find_callee(caller, site, role))
    }

    #[inline(never)]
    fn find_callee(&self, caller: Handle<Row>, site: &'static Site, role: Role) -> Option<Handle<Frame>> {
        let frame = self.tree.try_borrow_mut().ok()?.callee(caller, site, role)?;
        // A probe that finds a remembered function reads no clock, so one whose calls are timed is left out.
        if !(matches!(role, Role::Function) && frame.times_calls()) {
            caller.remember_callee(&frame);
        }
        Some(frame)
    }

    pub fn label_site(&self, label: Label<'_>) -> Option<&'static Site> {
        self.labels.try_borrow_mut().ok()?.get(label, Label::intern)
    }

    /// Adds a free to the open drop, if the current row is part of one.
    #[inline(always)]
    pub fn add_free_to_drop(&self, size: usize, origin: Option<Origin>) {
        if let Some(row) = self.current().detail.drop_root() {
            let drop = self.open_drop.follow(row, self.mark.tick(), &self.history, self.services);
            drop.add_free(size as u64, origin, &self.history);
        }
    }
}
