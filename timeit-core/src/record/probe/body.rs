//! The probes of a function or closure. Their fast path is a compare, a count and a store.
//!
//! Inlining is forced only in optimised builds: in others it makes stack frames grow. The slow
//! paths are `extern "C"`, which tells the compiler that they do not unwind.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::record::runtime::started;
use crate::record::sys::Handle;
use crate::record::thread::{Record, active, is_own};
use crate::record::tree::{CodeSite, Row, SPARE_ROWS, Site};

/// The rows of a running body: [`Rows`] for a function or closure, `TaskRows` for a future.
pub trait Body: Copy {
    /// Begins the row in `slot`.
    fn at(self, slot: usize);

    /// Goes back to the row in `slot`, without counting a call.
    fn back(self, slot: usize);
}

/// A body that can hold a loop nest.
pub trait Host: Copy {
    /// The `K` rows from this slot on, or spare ones.
    fn rows<const K: usize>(self, first: usize) -> Handle<[Row]>;
}

pub(super) const fn spare_rows<const K: usize>() -> Handle<[Row]> {
    const { assert!(K <= SPARE_ROWS.len()) };
    Handle::of_static(SPARE_ROWS.split_at(K).0)
}

impl<const N: usize> Host for Rows<N> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rows<const K: usize>(self, first: usize) -> Handle<[Row]> {
        if first + K > N || first + K > SPARE_ROWS.len() && self.is_spare() {
            return spare_rows::<K>();
        }
        // SAFETY: as in `row`.
        unsafe { Handle::new(NonNull::slice_from_raw_parts(self.rows.add(first), K)) }
    }
}

/// Valid until the body's [`Exit`] is dropped.
#[derive(Clone, Copy)]
pub struct Rows<const N: usize> {
    record: Handle<Record>,
    /// The first of `N`, or of the spare rows.
    rows: NonNull<Row>,
}

impl<const N: usize> Rows<N> {
    #[inline(always)]
    fn is_spare(self) -> bool {
        self.rows.as_ptr().cast_const() == SPARE_ROWS.as_ptr()
    }

    #[inline(always)]
    fn row(self, slot: usize) -> Handle<Row> {
        let exists = slot < N && (slot < const { SPARE_ROWS.len() } || !self.is_spare());
        // SAFETY: `enter` found that many rows here, and their record outlives the body.
        unsafe { Handle::new(self.rows.add(if exists { slot } else { 0 })) }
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
pub(super) fn begin_if_fast(record: Handle<Record>, row: Handle<Row>) -> bool {
    let is_fast = record.is_fast(row);
    if is_fast {
        row.add_calls(1);
        record.set_current(row);
    }
    is_fast
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn begin(record: Handle<Record>, row: Handle<Row>) {
    if !begin_if_fast(record, row) {
        begin_slowly(row);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn resume(record: Handle<Record>, row: Handle<Row>) {
    if record.is_fast(row) {
        record.set_current(row);
    } else {
        resume_slowly(row);
    }
}

#[cold]
#[inline(never)]
pub(super) extern "C" fn begin_slowly(row: Handle<Row>) {
    let record = active();
    if record.records_in(row) {
        let row = record.routed(row);
        record.switch(row);
        row.add_calls(1);
    } else if row.is_real() && row.slot() > 0 {
        // A coroutine has changed the active record under this body. The count at least can be right.
        row.add_calls(1);
    }
}

#[cold]
#[inline(never)]
pub(super) extern "C" fn resume_slowly(row: Handle<Row>) {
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
///
/// The optimiser moves the work for a returned value into the function's last block. With a branch in
/// this probe that is after it, and the time goes to the caller. So if the function `COMPUTES` its
/// value, the probe is a call.
pub struct Exit<const COMPUTES: bool> {
    record: Handle<Record>,
    caller: Handle<Row>,
    _on_this_thread: PhantomData<*const ()>,
}

impl<const COMPUTES: bool> Drop for Exit<COMPUTES> {
    #[inline(always)]
    fn drop(&mut self) {
        if COMPUTES { exit_by_call(self.record, self.caller) } else { exit(self.record, self.caller) }
    }
}

#[inline(never)]
extern "C" fn exit_by_call(record: Handle<Record>, caller: Handle<Row>) {
    exit(record, caller);
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn exit(record: Handle<Record>, caller: Handle<Row>) {
    if record.is_fast(caller) {
        record.set_current(caller);
        caller.returns().add(1);
    } else {
        exit_slowly(record, caller);
    }
}

#[cold]
#[inline(never)]
extern "C" fn exit_slowly(record: Handle<Record>, caller: Handle<Row>) {
    let is_active = record == active();
    if is_active || is_own(record) {
        record.leave(caller, is_active);
    }
}

/// Begins a function or closure. `hint` is the length of the site's layout.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn enter<const COMPUTES: bool, const N: usize>(
    site: &'static CodeSite<N>,
    hint: usize,
) -> (Rows<N>, Exit<COMPUTES>) {
    let (record, Entered { rows, caller }) = enter_site(site.site(), hint);
    (Rows { record, rows }, Exit { record, caller, _on_this_thread: PhantomData })
}

#[repr(C)]
struct Entered {
    /// As many as the site has slots, or the spare rows.
    rows: NonNull<Row>,
    caller: Handle<Row>,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn enter_site(site: &'static Site, hint: usize) -> (Handle<Record>, Entered) {
    let record = active();
    let caller = record.current();
    match caller.callees.get(site, hint) {
        Some(first) if begin_if_fast(record, first) => (record, Entered { rows: first.pointer(), caller }),
        _ => {
            let entered = enter_by_search(site);
            (active(), entered)
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter_by_search(site: &'static Site) -> Entered {
    let (record, caller) = (active(), active().current());
    match caller.callees.find(site) {
        Some(first) if begin_if_fast(record, first) => Entered { rows: first.pointer(), caller },
        _ => enter_slowly(site),
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter_slowly(site: &'static Site) -> Entered {
    let (rows, caller) =
        started(|| site.load()).enter(site).unwrap_or((Handle::of_static(&SPARE_ROWS), Row::none()));
    Entered { rows: rows.pointer().cast(), caller }
}

/// Begins a function of one row whose syntax shows next to no work. Once it has proved so, its calls
/// are only counted, and its time is its caller's.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn enter_tiny(site: &'static CodeSite<1>, hint: usize) -> TinyExit {
    match active().current().callees.get_leaf(site.site(), hint) {
        Some(leaf) => {
            leaf.calls.add(1);
            TinyExit(None, PhantomData)
        }
        None => TinyExit(enter_tiny_slowly(site.site()), PhantomData),
    }
}

/// Goes back to the calling row when dropped, if the call had left it.
pub struct TinyExit(Option<Handle<Row>>, PhantomData<*const ()>);

impl Drop for TinyExit {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(caller) = self.0 {
            exit_tiny(caller);
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter_tiny_slowly(site: &'static Site) -> Option<Handle<Row>> {
    if let Some(leaf) = active().fused_callee(site) {
        leaf.calls.add(1);
        return None;
    }
    let record = started(|| site.load());
    let (rows, caller) = record.enter(site)?;
    record.consider_fusing(rows.at(0), caller);
    Some(caller)
}

/// A tiny function calls nothing, so the active record is still the one that it began in.
#[cold]
#[inline(never)]
extern "C" fn exit_tiny(caller: Handle<Row>) {
    exit(active(), caller);
}
