//! Lets a forked child go on: no lock is left held, and its profile starts empty and stays exact.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use super::book::Book;
use super::state::{OFF, READY, RUNTIME, STARTED, services};
use crate::record::alloc::origins;
use crate::record::sys::{Latch, is_holding_a_lock, os};
use crate::record::thread::{disown, is_own, own_records};
use crate::record::tree::{self, TimerState};

thread_local! {
    /// False only if `fork` was called by a signal handler that interrupted the recorder.
    static HOLDS_ALL: Cell<bool> = const { Cell::new(false) };
}

pub fn is_forked_child() -> bool {
    RUNTIME.is_forked_child.get()
}

pub(super) fn watch() {
    // SAFETY: the last two release the latches that the first holds.
    unsafe { os::at_fork(hold_all, release_all, start_child) }
}

/// Every shared latch, in the order in which they nest. A record's history is read only under the book's.
fn latches() -> impl Iterator<Item = &'static Latch> {
    [RUNTIME.book.latch(), RUNTIME.records.latch(), tree::latch()].into_iter().chain(origins::latches())
}

/// Such a lock is never released where the other threads are gone: at exit on Windows, or in a copy of
/// the process that was made without the handlers below.
pub fn is_any_lock_held() -> bool {
    latches().any(Latch::is_held)
        || RUNTIME
            .records
            .lock()
            .is_none_or(|records| records.iter().any(|record| record.is_history_locked()))
}

extern "C" fn hold_all() {
    HOLDS_ALL.set(!is_holding_a_lock());
    if HOLDS_ALL.get() {
        Latch::hold_all(latches());
    }
}

unsafe extern "C" fn release_all() {
    if HOLDS_ALL.get() {
        // SAFETY: `hold_all` ran on this thread.
        unsafe { Latch::release_all(latches()) }
    }
}

unsafe extern "C" fn start_child() {
    // SAFETY: this runs in place of `release_all`.
    unsafe { release_all() };
    RUNTIME.is_forked_child.set(true);
    let Some(services) = services() else { return };
    services.pulse().forbid();
    if !HOLDS_ALL.get() {
        RUNTIME.phase.store(OFF, Ordering::Release);
        return std::iter::from_fn(|| own_records().next()).for_each(disown);
    }
    if let (Some(mut book), Some(mut records)) = (RUNTIME.book.lock(), RUNTIME.records.lock()) {
        // Freeing it would take time, and copy its pages.
        std::mem::forget(std::mem::replace(&mut *book, Book::new()));
        records.retain(|record| is_own(*record));
    }
    if RUNTIME.advance(STARTED, READY) {
        TimerState::default().reset(services.clock().now());
        own_records().for_each(|record| record.start_afresh());
    }
}
