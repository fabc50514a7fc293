//! Whole calls: of functions, from entry to exit, and of futures, which a thread visits poll by poll.

use super::record::{Mode, Record, TimedCall};
use super::switch::WINDOW;
use super::tasks::{Caller, Task};
use super::waits::Ticket;
use crate::record::sys::Handle;
use crate::record::tree::{Count, Durations, Frame, Leaf, Role, Row, Site, TimerState, row_id};

/// Calls that average less than this are not timed one by one, which would add a few per cent.
pub(super) const SHORT_CALL_NANOS: u64 = 2000;
/// In a tree of this many frames little stays in the cache, and the timed calls on one path are many.
const LARGE_TREE: usize = 500;
const SHORT_CALL_IN_LARGE_TREE_NANOS: u64 = 100_000;
/// A tiny function is fused into its caller if its calls, with their two readings, average less than this.
const TINY_CALL_NANOS: u64 = 150;

/// Stands for the caller of a call that is timed as a whole. It never takes the fast path.
static TIMED_CALL: Row = Row::spare();

impl Record {
    /// Makes `row` current, by the fast path if it may.
    #[inline(always)]
    pub(super) fn go_to(&self, row: Handle<Row>) {
        if self.is_fast(row) { self.set_current(row) } else { self.switch(row) }
    }

    /// Begins a function or closure. Returns its rows, and the row to [`leave`](Self::leave) it for.
    #[inline]
    pub fn enter(&self, site: &'static Site) -> Option<(Handle<[Row]>, Handle<Row>)> {
        let caller = self.current();
        if self.mode < Mode::Muted {
            return None;
        }
        let frame = self.callee(caller, site, Role::Function)?;
        let first = frame.rows.at(0);
        self.body_is_called(frame);
        let mut is_timed = false;
        if frame.times_calls() {
            let began = self.switch_precisely(first);
            is_timed = self.timed_calls.push(TimedCall { frame, caller, began }).is_some();
        } else {
            self.go_to(first);
        }
        first.add_calls(1);
        Some((frame.rows, if is_timed { Handle::of_static(&TIMED_CALL) } else { caller }))
    }

    /// The count of a function that is fused into the current row, which may have too many to remember.
    #[inline]
    pub fn fused_callee(&self, site: &'static Site) -> Option<Handle<Leaf>> {
        let caller = self.current();
        caller.callees.find_leaf(site).or_else(|| {
            if self.mode < Mode::Muted || !caller.callees.is_full() {
                return None;
            }
            let frame = self.tree.try_borrow().ok()?.known_callee(caller, site)?;
            // After a reset, its next call must be noted as the first.
            frame.leaf().filter(|_| !frame.rows.at(0).detail.is_fresh() && !self.resets.is_pending())
        })
    }

    /// Follows [`enter`](Self::enter), for a function whose syntax shows next to no work.
    pub fn consider_fusing(&self, first: Handle<Row>, caller: Handle<Row>) {
        let frame = first.frame();
        let is_tiny = || frame.durations[0].usual_mean() < self.clock().rough_ticks(TINY_CALL_NANOS) as f64;
        // At the top level there is no row to take its time.
        let is_proved =
            || !frame.times_calls() && frame.parent == caller && caller != self.root && first.is_clean();
        if (self.mode == Mode::Muted
            || self.records() && self.services.heartbeat().is_allowed() && is_proved() && is_tiny())
            && let Ok(mut tree) = self.tree.try_borrow_mut()
        {
            tree.fuse(frame, &caller);
        }
    }

    /// Ends a function or closure of this record, which a coroutine may do while another is active.
    #[inline]
    pub fn leave(&self, caller: Handle<Row>, is_active: bool) {
        let call = if caller == Handle::of_static(&TIMED_CALL) { self.timed_calls.pop() } else { None };
        let caller = call.as_ref().map_or(caller, |call| call.caller);
        if !caller.is_real() {
            return;
        }
        caller.returns().add(1);
        if !is_active {
            return self.nesting.paused_at.set(self.nesting.paused_at.get().and(Some(caller)));
        }
        self.body_returns();
        match call {
            Some(call) => self.add_call(call.frame, call.began, self.switch_precisely(self.routed(caller))),
            None if self.records() => self.switch(self.routed(caller)),
            None => {}
        }
    }

    /// Adds a body's whole call, and stops timing its calls if they are too short.
    fn add_call(&self, frame: Handle<Frame>, began: u64, now: u64) {
        self.add_duration(frame, began, now.saturating_sub(began));
        if let Some(calls) = frame.durations.first()
            && calls.count() % WINDOW == 0
            && calls.count() > 0
            && frame.site.usage().is_none()
            && self.services.heartbeat().is_allowed()
            && let Ok(is_large) = self.tree.try_borrow().map(|tree| tree.len() >= LARGE_TREE)
            && let short = if is_large { SHORT_CALL_IN_LARGE_TREE_NANOS } else { SHORT_CALL_NANOS }
            && calls.mean() < (self.clock().rough_ticks(short) + 2 * self.clock().reading_ticks()) as f64
        {
            frame.stop_timing_calls();
        }
    }

    #[inline(always)]
    pub(super) fn add_duration(&self, frame: Handle<Frame>, began: u64, duration: u64) {
        if let [default, named @ ..] = &*frame.durations {
            self.add_for_timer(default, TimerState::default(), began, duration);
            if let [named] = named {
                self.add_for_timer(named, frame.own_timer(), began, duration);
            }
        }
    }

    #[inline(always)]
    pub(super) fn add_for_timer(&self, durations: &Durations, timer: &TimerState, began: u64, duration: u64) {
        let is_measuring = self.mode == Mode::Measuring;
        if is_measuring || timer.is_enabled() {
            let keep = move |page| self.tree.try_borrow_mut().ok()?.keep_page(page);
            durations.add(began, duration, if is_measuring { 0 } else { timer.since() }, keep);
        }
    }

    /// The rows of the innermost annotated future that is being polled.
    #[inline(always)]
    pub fn task_rows(&self) -> Handle<[Row]> {
        self.tasks.innermost().rows
    }

    /// Takes back the ticket of a future that has ended.
    #[inline]
    pub fn take_back(&self, ticket: &'static Ticket) {
        ticket.resume();
        if self.records() { self.tasks.tickets.give_back(ticket) } else { ticket.return_to_office() }
    }
}

/// Where and when a poll took up a suspended future.
pub struct Resumption {
    row: Handle<Row>,
    /// The row after it, which is the first of the body if this is the head of a loop.
    next: Handle<Row>,
    /// The sum of their calls. It changes if the future leaves the row and comes back.
    passes: u64,
    at: u64,
}

impl Resumption {
    /// Whether a future that is now in this row has not got past its `.await`.
    #[inline]
    fn has_stayed(&self, row: Handle<Row>) -> bool {
        self.row == row && self.passes == row.calls().wrapping_add(self.next.calls())
    }

    /// The future has got past its `.await`.
    #[inline]
    pub fn finish_wait(&self, ticket: &Ticket) {
        let longest = &self.row.detail.longest_wait;
        longest.set(longest.get().max(self.at.saturating_sub(ticket.since())));
    }

    /// The future is dropped at its `.await`.
    pub fn cancel_wait(&self) {
        self.row.detail.cancelled.add(1);
    }
}

/// One poll of a future, or its drop while suspended. The record is not freed until the visit ends.
pub struct Visit {
    pub record: Handle<Record>,
    caller: Caller,
}

impl Visit {
    /// The caller then goes to one of the future's rows.
    #[inline]
    pub fn begin(record: Handle<Record>, site: &'static Site) -> Option<Self> {
        let row = record.records().then(|| record.current())?;
        let frame = record.callee(row, site, Role::Future)?;
        Some(Self { record, caller: record.tasks.begin_visit(frame, row) })
    }

    /// The innermost visit that was [put aside](Self::put_aside).
    pub fn take_back(record: Handle<Record>) -> Option<Self> {
        if record.records() {
            record.tasks.cancelling.pop().map(|caller| Self { record, caller })
        } else {
            None
        }
    }

    pub fn frame(&self) -> Handle<Frame> {
        self.caller.frame
    }

    /// Makes the future with this key the one that is being polled.
    pub fn take_effect(&self, key: usize) {
        self.record.tasks.set_innermost(Task { rows: self.frame().rows, key });
    }

    /// A recursive call waits as long as the call that it is folded into, so it adds nothing.
    #[inline]
    fn counts_waits(&self) -> bool {
        self.frame().parent == self.caller.row || self.frame().is_overflow
    }

    /// Adds the time that the future was suspended in `row`.
    #[inline]
    pub fn add_wait(&self, row: Handle<Row>, since: u64) -> Resumption {
        let next = row.frame().rows.try_at(row.slot() + 1).unwrap_or(row);
        let (passes, at) = (row.calls().wrapping_add(next.calls()), self.record.clock().now());
        if self.counts_waits() {
            row.detail.add(Count::Wait, at.saturating_sub(since));
        }
        Resumption { row, next, passes, at }
    }

    /// Tells snapshots that the future waits in the current row, and returns the ticket that it is to keep.
    #[inline]
    pub fn suspend(
        &self,
        ticket: Option<&'static Ticket>,
        resumption: Option<&Resumption>,
        now: u64,
    ) -> Option<&'static Ticket> {
        let (record, row) = (self.record, self.record.current());
        let mut since = now;
        if let Some((ticket, resumption)) = ticket.zip(resumption) {
            // `join!` and `select!` poll all their futures when one of them is woken.
            match resumption.has_stayed(row) {
                true => since = ticket.since(),
                false => resumption.finish_wait(ticket),
            }
        }
        let ticket = ticket.or_else(|| record.tasks.tickets.take())?;
        if let Some(id) = row_id(&row) {
            let uncounted_from = if self.counts_waits() { now } else { Ticket::NEVER_COUNTED };
            ticket.suspend(id, record.identity.serial, since, uncounted_from);
        }
        Some(ticket)
    }

    /// Adds the future's whole call, which ends now.
    pub fn add_call(&self, began: u64) {
        if self.frame().times_calls() {
            self.record.add_call(self.frame(), began, self.record.clock().now());
        }
    }

    /// Keeps it in the record while the future is dropped.
    pub fn put_aside(self) {
        if self.record.tasks.cancelling.push(self.caller).is_none() {
            self.end(None, true);
        }
    }

    /// Goes back to the calling row, and tells whether the future has open sections.
    #[inline(always)]
    pub fn end(&self, suspended_at: Option<u64>, is_active: bool) -> bool {
        let &Self { record, ref caller } = self;
        let key = record.tasks.innermost().key;
        let has_sections = record
            .sections
            .stack()
            .is_some_and(|mut open| open.has_on_top(key) && open.park(key, suspended_at));
        if is_active && record.is_fast(caller.row) {
            record.set_current(caller.row);
        } else if is_active {
            record.switch(record.routed(caller.row));
        }
        // The visit ends only now, so that the run that has just ended counts as part of the poll.
        record.tasks.end_visit(caller);
        has_sections
    }
}
