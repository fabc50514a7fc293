//! Annotated futures. They may move between threads, so they hold a slot and never a row.

use std::fmt;
use std::marker::{PhantomData, PhantomPinned};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::body::{Body, Host, begin, resume, spare_rows};
use crate::record::runtime::started;
use crate::record::sys::{Handle, ON};
use crate::record::thread::waits::Ticket;
use crate::record::thread::{Record, Resumption, Visit, active, is_own};
use crate::record::tree::{CodeSite, Row, Site};

/// The rows of the innermost future being polled. It has no size, and is `Send`.
#[derive(Clone, Copy)]
pub struct TaskRows;

impl Body for TaskRows {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at(self, slot: usize) {
        let record = active();
        if let Some(row) = record.task_rows().try_at(slot) {
            begin(record, row);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn back(self, slot: usize) {
        let record = active();
        if let Some(row) = record.task_rows().try_at(slot) {
            resume(record, row);
        }
    }
}

impl Host for TaskRows {
    #[inline]
    fn rows<const K: usize>(self, first: usize) -> Handle<[Row]> {
        active().task_rows().part(first..first + K).unwrap_or(spare_rows::<K>())
    }
}

/// A future whose row is current whenever it is polled, and while it is dropped. It does not borrow its label.
#[must_use = "futures do nothing unless you `.await` or poll them"]
pub struct Timed<F> {
    // The fields on either side of the future switch rows on drop. A `Drop` on the whole would make
    // the borrow checker stricter with what the future borrows.
    state: State,
    future: F,
    after_drop: AfterDrop,
}

struct State {
    site: Option<&'static Site>,
    /// The tick of the first poll, or `UNTIMED`; zero before it.
    began: u64,
    /// Zero unless the future is suspended.
    suspended_at: u64,
    /// From its first suspension to its end.
    ticket: Option<&'static Ticket>,
    slot: u32,
    has_sections: bool,
    is_in_section: bool,
    _pinned: PhantomPinned,
}

/// For a future whose calls are too short to be timed one by one.
const UNTIMED: u64 = u64::MAX;

/// Holds whether the future is suspended.
struct AfterDrop(bool);

/// Times an annotated async body.
#[inline]
pub fn task<F, const N: usize>(site: &'static CodeSite<N>, future: F) -> Timed<F> {
    Timed::labelled(Some(site.site()), future)
}

impl<F> fmt::Debug for Timed<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timed").finish_non_exhaustive()
    }
}

impl<F> Timed<F> {
    #[inline]
    pub(crate) fn labelled(site: Option<&'static Site>, future: F) -> Self {
        let state = State {
            site,
            began: 0,
            suspended_at: 0,
            ticket: None,
            slot: 0,
            has_sections: false,
            is_in_section: false,
            _pinned: PhantomPinned,
        };
        Self { state, future, after_drop: AfterDrop(false) }
    }
}

impl<F: Future> Future for Timed<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of a pinned task, which has no `Drop` or `Unpin` of its own.
        let Self { state, future, after_drop } = unsafe { self.get_unchecked_mut() };
        let mut polling = Polling { state, after_drop, visit: None, resumption: None, is_pending: false };
        if ON {
            polling.begin();
        }
        // SAFETY: as above.
        let poll = unsafe { Pin::new_unchecked(future) }.poll(context);
        polling.is_pending = poll.is_pending();
        poll
    }
}

/// Leaves the future when the poll returns or unwinds.
struct Polling<'a> {
    state: &'a mut State,
    after_drop: &'a mut AfterDrop,
    visit: Option<Visit>,
    resumption: Option<Resumption>,
    is_pending: bool,
}

impl Polling<'_> {
    /// It fills in its fields where they are. Copying them there would stall the processor for several nanoseconds.
    fn begin(&mut self) {
        self.visit = self.state.enter(&mut self.resumption);
    }
}

impl Drop for Polling<'_> {
    fn drop(&mut self) {
        let (state, active) = (&mut *self.state, active());
        let visit = self.visit.as_ref().filter(|visit| visit.record == active || is_own(visit.record));
        (state.suspended_at, self.after_drop.0) = (0, self.is_pending && visit.is_some());
        let Some(visit) = visit else { return state.return_ticket(active) };
        let (record, resumption) = (visit.record, self.resumption.as_ref());
        if self.is_pending {
            let (slot, is_in_section) = record.slot_reached(visit.frame());
            (state.slot, state.is_in_section, state.suspended_at) =
                (slot as u32, is_in_section, record.clock().now());
            state.ticket = visit.suspend(state.ticket, resumption, state.suspended_at);
        } else {
            if let Some((resumption, ticket)) = resumption.zip(state.ticket) {
                resumption.finish_wait(ticket);
            }
            state.return_ticket(record);
            if state.began != UNTIMED {
                visit.add_call(state.began);
            }
        }
        state.has_sections = visit.end(self.is_pending.then_some(state.suspended_at), record == active);
    }
}

impl State {
    #[inline(always)]
    fn enter(&mut self, resumption: &mut Option<Resumption>) -> Option<Visit> {
        if let Some(ticket) = self.ticket {
            ticket.resume();
        }
        let (site, key) = (self.site?, std::ptr::from_ref(self).addr());
        let record = started(|| site.load());
        let visit = Visit::begin(record, site)?;
        let (frame, is_first) = (visit.frame(), self.began == 0);
        if is_first {
            self.began = if frame.times_calls() { record.clock().now() } else { UNTIMED };
            begin(record, frame.rows.at(0));
        } else {
            let section = if self.has_sections { record.unpark(key, frame) } else { None };
            let row = section.filter(|_| self.is_in_section);
            let row = row.unwrap_or_else(|| record.routed(frame.rows.at(self.slot as usize)));
            if self.suspended_at != 0 {
                *resumption = Some(visit.add_wait(row, self.suspended_at));
            }
            resume(record, row);
        }
        // It takes effect only now, so that the run that has just ended is no part of the poll.
        visit.take_effect(key);
        Some(visit)
    }

    #[inline]
    fn return_ticket(&mut self, record: Handle<Record>) {
        if let Some(ticket) = self.ticket.take().filter(|_| ON) {
            record.take_back(ticket);
        }
    }

    /// Being cancelled is the end of its call, and often of the longest.
    fn cancel(&mut self) {
        self.return_ticket(active());
        let mut resumption = None;
        if let Some(visit) = self.enter(&mut resumption) {
            resumption.iter().for_each(Resumption::cancel_wait);
            if self.began != UNTIMED {
                visit.add_call(self.began);
            }
            visit.put_aside();
        }
    }
}

impl Drop for State {
    #[inline]
    fn drop(&mut self) {
        if ON && self.suspended_at != 0 {
            self.cancel();
        }
    }
}

impl Drop for AfterDrop {
    #[inline]
    fn drop(&mut self) {
        if ON && self.0 {
            end_cancelling();
        }
    }
}

fn end_cancelling() {
    if let Some(visit) = Visit::take_back(active()) {
        visit.end(None, true);
    }
}

/// Stands for an async body's return type, in code that never runs.
pub struct Output<T>(PhantomData<fn() -> T>);

impl<T> Output<T> {
    /// Leaves the type to be inferred.
    #[inline(always)]
    #[expect(clippy::new_without_default, reason = "only generated code makes one")]
    pub const fn new() -> Self {
        Self(PhantomData)
    }

    /// Gives the type to a `return`.
    pub fn value(self) -> T {
        unreachable!("generated code calls this under `if false`")
    }
}

impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Output<T> {}
