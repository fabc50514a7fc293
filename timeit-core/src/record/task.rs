//! Annotated futures. They may move between threads, so they hold a slot and never a row.

use std::marker::{PhantomData, PhantomPinned};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::frame::{Frame, Row};
use super::lifecycle::started;
use super::probe::{Body, begin, resume};
use super::site::{Head, Site};
use super::thread::{Thread, active};
use super::{ON, clock};

/// The future that a thread is polling.
#[derive(Clone, Copy)]
pub(super) struct Polled {
    rows: &'static [Row],
    /// The address of its pinned state.
    pub key: usize,
}

impl Polled {
    pub const NONE: Self = Self { rows: &[], key: 0 };
}

/// The rows of the innermost future being polled. It has no size, and is `Send`.
#[derive(Clone, Copy)]
pub struct TaskRows;

impl Body for TaskRows {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at(self, slot: usize) {
        let thread = active();
        if let Some(row) = thread.task.get().rows.get(slot) {
            begin(thread, row);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn back(self, slot: usize) {
        let thread = active();
        if let Some(row) = thread.task.get().rows.get(slot) {
            resume(thread, row);
        }
    }
}

/// Makes a future's row current whenever it is polled, and while it is dropped.
///
/// The fields on either side of the future do that on drop. A `Drop` on the whole would make the
/// borrow checker stricter with what the future borrows.
#[must_use = "futures do nothing unless you `.await` or poll them"]
pub struct Task<F> {
    state: State,
    future: F,
    after_drop: AfterDrop,
}

struct State {
    site: Option<&'static Head>,
    /// Zero unless the future is suspended.
    suspended_at: u64,
    slot: u32,
    has_begun: bool,
    has_sections: bool,
    is_in_section: bool,
    _pinned: PhantomPinned,
}

/// Holds whether the future is suspended.
struct AfterDrop(bool);

/// One stay of a thread in a future.
pub(super) struct Visit {
    frame: &'static Frame,
    caller: &'static Row,
    outer: Polled,
}

impl<F> Task<F> {
    /// Times an annotated async body.
    #[inline]
    pub fn new<const N: usize>(site: &'static Site<N>, future: F) -> Self {
        Self::labelled(Some(&site.0), future)
    }

    #[inline]
    pub(crate) fn labelled(site: Option<&'static Head>, future: F) -> Self {
        let state = State {
            site,
            suspended_at: 0,
            slot: 0,
            has_begun: false,
            has_sections: false,
            is_in_section: false,
            _pinned: PhantomPinned,
        };
        Self { state, future, after_drop: AfterDrop(false) }
    }
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of a pinned task, which has no `Drop` or `Unpin` of its own.
        let Self { state, future, after_drop } = unsafe { self.get_unchecked_mut() };
        let visit = if ON { state.enter() } else { None };
        let mut polling = Polling { state, after_drop, visit, is_pending: false };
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
    is_pending: bool,
}

impl Drop for Polling<'_> {
    fn drop(&mut self) {
        let Some(visit) = self.visit.take() else {
            (self.state.suspended_at, self.after_drop.0) = (0, false);
            return;
        };
        let thread = active();
        if self.is_pending {
            (self.state.slot, self.state.is_in_section) = thread.slot_reached(visit.frame);
            self.state.suspended_at = clock::now();
        }
        self.after_drop.0 = self.is_pending;
        self.state.has_sections = visit.end(thread, self.is_pending);
    }
}

impl State {
    fn enter(&mut self) -> Option<Visit> {
        let (site, thread) = (self.site?, started());
        let caller = thread.current.get();
        let frame = thread.records().then(|| thread.callee(caller, site))??;
        let key = std::ptr::from_ref(self).addr();
        let outer = thread.task.replace(Polled { rows: frame.rows, key });
        if !std::mem::replace(&mut self.has_begun, true) {
            begin(thread, &frame.rows[0]);
            return Some(Visit { frame, caller, outer });
        }
        let section = if self.has_sections { thread.unpark(key, frame) } else { None };
        let row = section
            .filter(|_| self.is_in_section)
            .unwrap_or_else(|| thread.routed(&frame.rows[self.slot as usize]));
        let suspended_at = std::mem::take(&mut self.suspended_at);
        // A recursive call waits as long as the call that it is folded into.
        if suspended_at != 0 && (frame.parent.is(caller) || frame.is_overflow) {
            row.detail.wait.add(clock::now().saturating_sub(suspended_at));
        }
        resume(thread, row);
        Some(Visit { frame, caller, outer })
    }
}

impl Visit {
    /// Tells whether the future has open sections.
    fn end(self, thread: &'static Thread, is_suspended: bool) -> bool {
        let has_sections = thread.park(thread.task.replace(self.outer).key, is_suspended);
        resume(thread, self.caller);
        has_sections
    }
}

impl Drop for State {
    #[inline]
    fn drop(&mut self) {
        if ON && self.suspended_at != 0 {
            cancel(self);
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

fn cancel(state: &mut State) {
    if let Some(visit) = state.enter()
        && let Ok(mut cancelling) = active().cancelling.try_borrow_mut()
    {
        cancelling.push(visit);
    }
}

fn end_cancelling() {
    let thread = active();
    if let Some(visit) = thread.records().then(|| thread.cancelling.try_borrow_mut().ok()?.pop()).flatten() {
        visit.end(thread, false);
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
