//! The probes of a function or closure. Their fast path is a compare, a count and a store.
//!
//! Inlining is forced only in optimised builds: in others it makes stack frames grow. The slow
//! paths are `extern "C"`, which tells the compiler that they do not unwind.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::record::runtime::started;
use crate::record::thread::{Record, active, is_own};
use crate::record::tree::{CodeSite, NO_ROW, Row, SPARE_ROWS, Site};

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
    record: &'static Record,
    /// The first of `N`, or of the spare rows.
    rows: NonNull<Row>,
}

impl<const N: usize> Rows<N> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn row(self, slot: usize) -> &'static Row {
        let first = self.rows.as_ptr().cast_const();
        let exists = slot < N && (slot < SPARE_ROWS.len() || first != SPARE_ROWS.as_ptr());
        // SAFETY: `enter` found that many rows here, and their record outlives the body.
        unsafe { &*first.add(if exists { slot } else { 0 }) }
    }
}

impl<const N: usize> Body for Rows<N> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at(self, slot: usize) {
        begin(self.record, self.row(slot));
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn back(self, slot: usize) {
        resume(self.record, self.row(slot));
    }
}

#[inline(always)]
fn begin_if_fast(record: &Record, row: &'static Row) -> bool {
    let is_fast = record.passes_gate(row);
    if is_fast {
        row.marked_calls().add(1);
        record.set_current(row);
    }
    is_fast
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn begin(record: &'static Record, row: &'static Row) {
    if !begin_if_fast(record, row) {
        begin_slowly(row);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn resume(record: &'static Record, row: &'static Row) {
    if record.passes_gate(row) {
        record.set_current(row);
    } else {
        resume_slowly(row);
    }
}

#[cold]
#[inline(never)]
extern "C" fn begin_slowly(row: &'static Row) {
    let record = active();
    if record.records_in(row) {
        record.begin(record.routed(row));
    } else if row.is_real() && row.slot() > 0 {
        // A coroutine has changed the active record under this body. The count at least can be right.
        row.marked_calls().add(1);
    }
}

#[cold]
#[inline(never)]
extern "C" fn resume_slowly(row: &'static Row) {
    let record = active();
    if record.records_in(row) {
        record.switch(record.routed(row));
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
    record: &'static Record,
    caller: &'static Row,
    _on_this_thread: PhantomData<*const ()>,
}

impl Drop for Exit {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop(&mut self) {
        if self.record.passes_gate(self.caller) {
            self.record.set_current(self.caller);
            self.caller.returns().add(1);
        } else {
            exit_slowly(self.record, self.caller);
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn exit_slowly(record: &'static Record, caller: &'static Row) {
    let is_active = std::ptr::eq(record, active());
    if is_active || is_own(record) {
        record.leave(caller, is_active);
    }
}

/// Begins a function or closure. `hint` is the length of the site's layout.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn enter<const N: usize>(site: &'static CodeSite<N>, hint: usize) -> (Rows<N>, Exit) {
    let (record, Entered { rows, caller }) = enter_site(site.site(), hint);
    (Rows { record, rows }, Exit { record, caller, _on_this_thread: PhantomData })
}

#[repr(C)]
struct Entered {
    /// As many as the site has slots, or the spare rows.
    rows: NonNull<Row>,
    caller: &'static Row,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn enter_site(site: &'static Site, hint: usize) -> (&'static Record, Entered) {
    let record = active();
    let caller = record.current();
    let (rows, first) = caller.callee(hint);
    if first.is_of(site) && begin_if_fast(record, first) {
        (record, Entered { rows, caller })
    } else {
        let entered = enter_slowly(site);
        (active(), entered)
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter_slowly(site: &'static Site) -> Entered {
    let (rows, caller) = started(|| site.load()).enter(site).unwrap_or((&SPARE_ROWS, &NO_ROW));
    Entered { rows: NonNull::from(rows).cast(), caller }
}
