//! A record: all that one thread, or one `measure` on it, has recorded.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, fence};

use super::drops::OpenDrop;
use super::history::{History, Origin};
use super::open::{OpenSections, SectionKey};
use super::pulse::Services;
use crate::record::sys::os::CpuClock;
use crate::record::sys::{Clock, Counter, Flag, Link, List, memory};
use crate::record::tree::{
    Count, Detail, FAST, Frame, Label, LabelCache, NO_ROW, Planting, Role, Row, Site, Tree,
};

/// The gate that `FAST` rows pass.
pub(super) const OPEN: u64 = FAST;
/// The gate that no row passes.
pub(super) const SHUT: u64 = u64::MAX;
/// After a run this long, the thread's CPU clock is worth its system call.
const LONG_RUN_NANOS: u64 = 20_000;

/// Other threads read the atomic and immutable fields, and write `gate`, `is_stale` and those of a poke.
#[repr(C, align(128))]
pub struct Record {
    pub(super) current: Link<Row>,
    /// A probe takes the fast path if its row's calls are at least this. It is `OPEN` only in a
    /// stretch, while the current row is `FAST` and no beat is waiting.
    pub(super) gate: Counter,
    /// The address of the thread's latest block unless that is freed, and the row that allocated it.
    latest_block: Cell<usize>,
    latest_allocator: Cell<&'static Detail>,
    pub(super) mode: Mode,
    /// Set by a reset: rows must note their first run again.
    pub(super) is_stale: Flag,
    /// The tick of a beat that is not yet accounted for, or zero.
    pub(super) poked_at: Counter,
    /// The row that this beat fell on. The probe that notices it is no guide: processors run probes
    /// well ahead of the work around them, but make their stores visible in order.
    pub(super) poked_row: Link<Row>,
    /// Time up to this tick has been charged.
    pub(super) mark: Counter,
    /// Odd while time moves from `mark` to a row.
    pub(super) version: Counter,
    /// While sampled rows run: the first of them.
    pub(super) stretch: Cell<Option<&'static Detail>>,
    /// Until this tick even sampled rows are exact.
    pub(super) exact_until: Cell<u64>,
    pub(super) long_run: u64,
    pub(super) services: &'static Services,
    /// Current while no timed code runs. Its figures are not reported.
    pub(super) root: &'static Row,
    pub(super) identity: Identity,
    /// The rows and the key of the innermost annotated future that is being polled.
    pub(super) task: Cell<(&'static [Row], usize)>,
    /// How many futures are being polled or dropped.
    pub(super) visits: Cell<usize>,
    /// What the clock said of the time off the processor when that was last charged.
    pub(super) off_processor: Counter,
    pub(super) cpu_clock: CpuClock,
    /// The longest runs take account of resets up to this tick.
    pub(super) settled_at: Counter,
    /// The row to go back to, while another record or none is recording.
    pub(super) paused_at: Cell<Option<&'static Row>>,
    /// For a `measure`: the record that it interrupted.
    pub(super) below: Cell<Option<&'static Record>>,
    /// The innermost section, until something else needs the stack. Most close before anything does.
    pub(super) unstacked: Unstacked,
    pub(super) open_drop: OpenDrop,
    pub(super) history: History,
    /// A borrow of these fails only in a signal handler, whose work then goes unrecorded.
    pub(super) tree: RefCell<Tree>,
    pub(super) sections: RefCell<OpenSections>,
    labels: RefCell<LabelCache>,
    /// The calls that are being timed as a whole, innermost last.
    pub(super) timed_calls: RefCell<List<TimedCall>>,
    /// The futures that are being dropped while suspended, innermost last.
    pub(super) cancelling: RefCell<List<Stay>>,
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

/// Whose figures a record's are. Serial numbers count records from 1.
pub struct Identity {
    pub serial: u64,
    /// The serial of its thread's own record, unless it is a `measure` inside `unrecorded`.
    pub thread: Option<u64>,
    /// The serial of the `measure` that it is directly inside.
    pub outer_measure: Option<u64>,
    pub name: List<u8>,
}

pub(super) struct Unstacked {
    pub key: Cell<Option<SectionKey>>,
    /// Its own, and the one that was current before.
    pub rows: [Cell<&'static Row>; 2],
    pub task: Cell<usize>,
    pub started: Cell<u64>,
}

pub(super) struct TimedCall {
    pub frame: &'static Frame,
    pub caller: &'static Row,
    pub began: u64,
}

/// One stay of a thread in a future.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub frame: &'static Frame,
    pub caller: &'static Row,
    pub outer_task: (&'static [Row], usize),
}

impl Record {
    pub(super) const fn stand_in(mode: Mode) -> Self {
        static IDLE: Services = Services::new(Clock::new(), || false, || ());
        let identity = Identity { serial: 0, thread: None, outer_measure: None, name: List::new() };
        Self::new(mode, Tree::unplanted(), &IDLE, identity)
    }

    const fn new(mode: Mode, tree: Tree, services: &'static Services, identity: Identity) -> Self {
        let root = tree.root();
        Self {
            current: Link::new(root),
            gate: Counter::new(if matches!(mode, Mode::Muted) { OPEN } else { SHUT }),
            latest_block: Cell::new(0),
            latest_allocator: Cell::new(Detail::none()),
            mode,
            is_stale: Flag::new(false),
            poked_at: Counter::new(0),
            poked_row: Link::new(root),
            mark: Counter::new(0),
            version: Counter::new(0),
            stretch: Cell::new(None),
            exact_until: Cell::new(0),
            long_run: u64::MAX,
            services,
            root,
            identity,
            task: Cell::new((&[], 0)),
            visits: Cell::new(0),
            off_processor: Counter::new(u64::MAX),
            cpu_clock: CpuClock::none(),
            settled_at: Counter::new(0),
            paused_at: Cell::new(None),
            below: Cell::new(None),
            unstacked: Unstacked {
                key: Cell::new(None),
                rows: [const { Cell::new(&NO_ROW) }; 2],
                task: Cell::new(0),
                started: Cell::new(0),
            },
            open_drop: OpenDrop::new(),
            history: History::new(),
            tree: RefCell::new(tree),
            sections: RefCell::new(OpenSections::new()),
            labels: RefCell::new(LabelCache::new()),
            timed_calls: RefCell::new(List::new()),
            cancelling: RefCell::new(List::new()),
        }
    }

    /// A record for the calling thread. It lasts until [`destroy`](Self::destroy).
    pub fn create(
        mode: Mode,
        only_counts: bool,
        services: &'static Services,
        identity: Identity,
    ) -> Option<&'static Self> {
        // SAFETY: the tree lives in the record, which only `destroy` drops.
        let tree = unsafe { Tree::new(Planting { is_muted: mode == Mode::Muted, only_counts })? };
        let mut record = Self::new(mode, tree, services, identity);
        if record.records() {
            record.long_run = services.clock().rough_ticks(LONG_RUN_NANOS);
            record.start_clocks();
        }
        let place = memory::allocate(Layout::new::<Self>())?.cast::<Self>();
        // `destroy` frees through the address, since a shared reference gives no right to.
        let _ = place.expose_provenance();
        // SAFETY: the block is new, and fits a record.
        unsafe {
            place.write(record);
            Some(place.as_ref())
        }
    }

    pub(super) fn start_clocks(&self) {
        self.cpu_clock.adopt();
        self.off_processor.set(self.clock().off_processor(&self.cpu_clock).unwrap_or(u64::MAX));
        self.mark.set(self.clock().now());
        self.settled_at.set(self.mark.get());
    }

    /// Frees the record, unless a body or a future may yet use its rows: one that a coroutine has
    /// suspended, or that its thread ended in.
    ///
    /// # Safety
    /// It must be from `create`, on this thread. Nothing else may refer to it, or use it later.
    pub unsafe fn destroy(record: *const Self) {
        // SAFETY: `create` made the block. By the caller's promise and the test, nothing refers to it or its rows.
        unsafe {
            if !(*record).is_in_use()
                && let Some(record) =
                    NonNull::new(std::ptr::with_exposed_provenance_mut::<Self>(record.addr()))
            {
                record.drop_in_place();
                memory::free(record.cast(), Layout::new::<Self>());
            }
        }
    }

    /// Whether a call of a function has not returned, or a future is being polled.
    pub(super) fn is_in_use(&self) -> bool {
        let functions = self.frames().filter(|frame| matches!(frame.role(), Role::Function));
        let calls = functions.map(|frame| frame.rows()[0].calls()).fold(0, u64::wrapping_add);
        let returns = self.rows().map(|row| row.returns().get()).fold(0, u64::wrapping_add);
        calls != returns || self.visits.get() != 0
    }

    #[inline(always)]
    pub fn mode(&self) -> Mode {
        self.mode
    }

    #[inline(always)]
    pub fn records(&self) -> bool {
        self.mode as u8 >= Mode::Recording as u8
    }

    /// Whether it records, and in this row. A coroutine's row may be another record's.
    #[inline(always)]
    pub fn records_in(&self, row: &Row) -> bool {
        self.records() && row.frame().root().is(self.root)
    }

    #[inline]
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    #[inline(always)]
    pub fn clock(&self) -> &'static Clock {
        self.services.clock()
    }

    #[inline(always)]
    pub fn root(&self) -> &'static Row {
        self.root
    }

    #[inline(always)]
    pub fn current(&self) -> &'static Row {
        self.current.get()
    }

    /// The root's frame first, and each after its parent. Any thread may call this.
    pub(super) fn frames(&self) -> impl Iterator<Item = &'static Frame> + use<> {
        self.root.frame().and_later()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &'static Row> + use<> {
        self.frames().flat_map(Frame::rows)
    }

    #[inline(always)]
    pub fn passes_gate(&self, row: &Row) -> bool {
        // SAFETY: a probe sees its own thread's rows, which no other writes, or spare ones, which none does.
        self.gate.get() <= unsafe { row.marked_calls().get_as_writer() }
    }

    /// The whole of a switch to a row that passes the gate.
    #[inline(always)]
    pub fn set_current(&self, row: &'static Row) {
        self.current.set(row);
    }

    /// The frame for a call of `site` from `caller`, which is one of this record's rows.
    #[inline]
    pub fn callee(&self, caller: &'static Row, site: &'static Site, role: Role) -> Option<&'static Frame> {
        caller
            .remembered_callee(site)
            .map(|(_, first)| first.frame())
            .or_else(|| self.find_callee(caller, site, role))
    }

    #[inline(never)]
    fn find_callee(&self, caller: &'static Row, site: &'static Site, role: Role) -> Option<&'static Frame> {
        let frame = self.tree.try_borrow_mut().ok()?.callee(caller, site, role)?;
        // A probe that finds a function here reads no clock.
        if !(matches!(role, Role::Function) && frame.times_calls()) {
            caller.remember_callee(frame);
        }
        Some(frame)
    }

    pub fn label_site(&self, label: Label<'_>) -> Option<&'static Site> {
        self.labels.try_borrow_mut().ok()?.get(label, Label::intern)
    }

    /// Sends the next probe down the slow path. Any thread may call this.
    pub fn poke(&self, now: u64) {
        self.poked_row.copy(&self.current);
        fence(Ordering::Release);
        self.poked_at.set(now);
        self.gate.set(SHUT);
    }

    /// Whether the last poke was noticed. An open gate with a poke waiting means that the thread overwrote it.
    pub fn has_answered(&self) -> bool {
        self.poked_at.get() == 0 || self.gate.get() == OPEN
    }

    /// Counts a new block in `row`, which is the current one.
    #[inline(always)]
    pub fn count_alloc(&self, row: &'static Detail, block: *const u8, size: usize) {
        row.add(Count::Allocs, 1);
        row.add(Count::AllocBytes, size as u64);
        self.latest_block.set(block.addr());
        self.latest_allocator.set(row);
    }

    #[inline(always)]
    pub fn count_free(&self, row: &Detail, block: *const u8, size: usize) {
        row.add(Count::Frees, 1);
        row.add(Count::FreedBytes, size as u64);
        if block.addr() == self.latest_block.get() {
            self.latest_block.set(0);
            self.latest_allocator.get().add(Count::Temporaries, 1);
        }
    }

    /// Adds a free to the open drop, if the current row is part of one.
    #[inline(always)]
    pub fn add_free_to_drop(&self, size: usize, origin: Option<Origin>) {
        if let Some(row) = self.current().detail().drop_root() {
            let drop = self.open_drop.follow(row, self.mark.get(), &self.history, self.services);
            drop.add_free(size as u64, origin, &self.history);
        }
    }
}
