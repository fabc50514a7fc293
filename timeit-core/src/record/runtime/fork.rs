//! Lets a forked child go on: no lock is left held, and its profile starts empty and stays exact.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use super::accounts::Accounts;
use super::state::{OFF, READY, RUNTIME, STARTED, services};
use crate::record::alloc::origins;
use crate::record::sys::{RawLock, is_holding_a_lock, os, pool};
use crate::record::thread::{disown, is_own, own_records, waits};
use crate::record::tree::{self, TimerState};

thread_local! {
    /// False only if `fork` was called by a signal handler that interrupted the recorder.
    static HOLDS_ALL: Cell<bool> = const { Cell::new(false) };
}

pub fn is_forked_child() -> bool {
    RUNTIME.is_forked_child.get()
}

pub(super) fn watch() {
    // SAFETY: the last two release the locks that the first holds.
    unsafe { os::at_fork(hold_all, release_all, start_child) }
}

/// Every shared lock, in the order in which they nest. A record's history is read only under that of the accounts.
fn raw_locks() -> impl Iterator<Item = &'static RawLock> {
    [RUNTIME.accounts.raw(), RUNTIME.records.raw(), tree::raw_lock(), waits::raw_lock()]
        .into_iter()
        .chain(origins::raw_locks())
        .chain([pool::raw_lock()])
}

/// Such a lock is never released where the other threads are gone: at exit on Windows, or in a copy of
/// the process that was made without the handlers below.
pub fn is_any_lock_held() -> bool {
    raw_locks().any(RawLock::is_held)
        || RUNTIME
            .records
            .lock()
            .is_none_or(|records| records.iter().any(|record| record.is_history_locked()))
}

/// Keeps other threads out of the recorder during `work`, so that a copy of the process finds it whole.
#[cfg(all(target_os = "linux", feature = "enabled"))]
pub fn holding_all_locks<T>(work: impl FnOnce() -> T) -> T {
    hold_all();
    let value = work();
    // SAFETY: `hold_all` has just run.
    unsafe { release_all() };
    value
}

extern "C" fn hold_all() {
    HOLDS_ALL.set(!is_holding_a_lock());
    if HOLDS_ALL.get() {
        RawLock::hold_all(raw_locks());
    }
}

/// # Safety
/// This thread, or the one that it is a copy of, must have asked for all the locks and not yet released them.
pub unsafe extern "C" fn release_all() {
    if HOLDS_ALL.get() {
        // SAFETY: `hold_all` ran on this thread.
        unsafe { RawLock::release_all(raw_locks()) }
    }
}

unsafe extern "C" fn start_child() {
    // SAFETY: this runs in place of `release_all`.
    unsafe { release_all() };
    RUNTIME.is_forked_child.set(true);
    let Some(services) = services() else { return };
    services.heartbeat().forbid();
    if !HOLDS_ALL.get() {
        RUNTIME.phase.store(OFF, Ordering::Release);
        return std::iter::from_fn(|| own_records().next()).for_each(disown);
    }
    if let (Some(mut accounts), Some(mut records)) = (RUNTIME.accounts.lock(), RUNTIME.records.lock()) {
        // Freeing it would take time, and copy its pages.
        std::mem::forget(std::mem::replace(&mut *accounts, Accounts::new()));
        records.retain(|record| is_own(*record));
    }
    waits::forget_suspended();
    if RUNTIME.advance(STARTED, READY) {
        TimerState::default().reset(services.clock().now());
        own_records().for_each(|record| record.start_afresh());
    }
}
