//! The probes that generated code calls. Their fast path is a compare, a count and a store.
//!
//! Inlining is forced only in optimised builds: in others it makes stack frames grow. The slow
//! paths are `extern "C"`, which tells the compiler that they do not unwind.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::frame::{CALLEES, NO_ROW, Row};
use super::lifecycle::started;
use super::site::{Head, Site};
use super::thread::{Mode, Thread, active};
use super::tree::spare_rows;

/// The rows of a running body: [`Rows`] for a function or closure, `TaskRows` for a future.
pub trait Body: Copy {
    /// Begins the row in `slot`.
    fn at(self, slot: usize);

    /// Goes back to the row in `slot`, without counting a call.
    fn back(self, slot: usize);
}

/// Valid until the body's [`Exit`] is dropped.
#[derive(Clone, Copy)]
pub struct Rows<const N: usize> {
    thread: &'static Thread,
    /// The first of `N`.
    rows: NonNull<Row>,
}

impl<const N: usize> Rows<N> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn row(self, slot: usize) -> &'static Row {
        // SAFETY: `enter` found `N` rows here, and their record outlives the body.
        unsafe { &*self.rows.as_ptr().add(if slot < N { slot } else { 0 }) }
    }
}

impl<const N: usize> Body for Rows<N> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at(self, slot: usize) {
        begin(self.thread, self.row(slot));
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn back(self, slot: usize) {
        resume(self.thread, self.row(slot));
    }
}

#[inline(always)]
fn passes_gate(thread: &Thread, row: &Row) -> bool {
    // SAFETY: a probe sees its own thread's rows, which no other writes, or spare ones, which none does.
    thread.gate.get() <= unsafe { row.calls.get_as_writer() }
}

#[inline(always)]
pub(super) fn begin_if_fast(thread: &Thread, row: &'static Row) -> bool {
    let is_fast = passes_gate(thread, row);
    if is_fast {
        row.calls.add(1);
        thread.current.set(row);
    }
    is_fast
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn begin(thread: &'static Thread, row: &'static Row) {
    if !begin_if_fast(thread, row) {
        begin_slowly(row);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn resume(thread: &'static Thread, row: &'static Row) {
    if passes_gate(thread, row) {
        thread.current.set(row);
    } else {
        resume_slowly(row);
    }
}

#[cold]
#[inline(never)]
extern "C" fn begin_slowly(row: &'static Row) {
    let thread = active();
    if thread.records() && row.is_real() {
        thread.begin(thread.routed(row));
    }
}

#[cold]
#[inline(never)]
extern "C" fn resume_slowly(row: &'static Row) {
    let thread = active();
    if thread.records() && row.is_real() {
        thread.switch(thread.routed(row));
    }
}

/// Goes to a row when dropped: to a drop row if it `COUNTS`, else back to an enclosing row.
pub struct Ending<B: Body, const COUNTS: bool>(pub B, pub usize);

impl<B: Body, const COUNTS: bool> Drop for Ending<B, COUNTS> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if COUNTS { self.0.at(self.1) } else { self.0.back(self.1) }
    }
}

/// Goes back to the calling row when dropped.
pub struct Exit {
    thread: &'static Thread,
    caller: &'static Row,
    _on_this_thread: PhantomData<*const ()>,
}

impl Drop for Exit {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if passes_gate(self.thread, self.caller) {
            self.thread.current.set(self.caller);
        } else {
            exit_slowly(self.caller);
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn exit_slowly(caller: &'static Row) {
    let thread = active();
    if thread.records() && caller.is_real() {
        thread.body_returns();
        thread.switch(thread.routed(caller));
    }
}

/// Begins a function or closure. `hint` is the length of the site's layout.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn enter<const N: usize>(site: &'static Site<N>, hint: usize) -> (Rows<N>, Exit) {
    let (thread, Entered { rows, caller }) = enter_site(&site.0, hint);
    (Rows { thread, rows }, Exit { thread, caller, _on_this_thread: PhantomData })
}

#[repr(C)]
struct Entered {
    /// As many as the site has slots.
    rows: NonNull<Row>,
    caller: &'static Row,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn enter_site(site: &'static Head, hint: usize) -> (&'static Thread, Entered) {
    let thread = active();
    let caller = thread.current.get();
    let rows = caller.callees[hint % CALLEES].get();
    if std::ptr::eq(rows.first().site, site) && begin_if_fast(thread, rows.first()) {
        (thread, Entered { rows: rows.0, caller })
    } else {
        let entered = enter_slowly(site);
        (active(), entered)
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter_slowly(site: &'static Head) -> Entered {
    let thread = started();
    let caller = thread.current.get();
    let Some(frame) = (thread.mode >= Mode::Muted).then(|| thread.callee(caller, site)).flatten() else {
        return Entered { rows: NonNull::from(spare_rows(site.drops.len())).cast(), caller: &NO_ROW };
    };
    if !begin_if_fast(thread, &frame.rows[0]) {
        thread.body_is_called(frame);
        thread.begin(&frame.rows[0]);
    }
    Entered { rows: NonNull::from(frame.rows).cast(), caller }
}
