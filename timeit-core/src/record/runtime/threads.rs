//! Gives a thread its record, and keeps the figures of one that ends.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use super::state::{OFF, RUNTIME, start};
use crate::record::alloc::tracks_origins;
use crate::record::sys::{Handle, List, os};
use crate::record::thread::{Identity, Mode, Record, active, adopt, disown, internal, own_records};
use crate::record::tree::{ROOT, number_root, row_id};

/// The active record, made if the thread has none. `load` hands the recorder its settings.
#[inline]
pub fn started(load: impl FnOnce()) -> Handle<Record> {
    if active().mode == Mode::Unstarted {
        load();
        start_thread();
    }
    active()
}

/// If it fails, as for lack of memory, a later probe tries again.
#[cold]
fn start_thread() {
    let record = internal(|| {
        let is_muted = !start();
        let loaded =
            RUNTIME.loaded.get().filter(|_| !is_muted || RUNTIME.phase.load(Ordering::Acquire) == OFF)?;
        // macOS and MinGW tear thread-locals down before the last destructors have run, and then make them anew.
        if let Some(record) = NonNull::new(loaded.thread_end.get().cast_mut()) {
            // SAFETY: the value is this thread's record, which lasts until the value is taken at its end.
            return Some(unsafe { Handle::new(record.cast()) });
        }
        let record = create(if is_muted { Mode::Muted } else { Mode::Recording }, None)?;
        // SAFETY: it is this thread's own record, which nothing else ends.
        unsafe { loaded.thread_end.set(record.pointer().as_ptr().cast()) };
        Some(record)
    });
    if let Some(record) = record {
        adopt(record);
    }
}

/// A `measure` has a `host` unless it is inside `unrecorded`, and its rows belong under the host's current one.
pub(super) fn create(mode: Mode, host: Option<Handle<Record>>) -> Option<Handle<Record>> {
    let serial = RUNTIME.next_serial.fetch_add(1, Ordering::Relaxed);
    let identity = Identity {
        serial,
        thread: host.map_or((mode == Mode::Recording).then_some(serial), |host| host.identity.thread),
        outer_measure: host.filter(|host| host.mode == Mode::Measuring).map(|host| host.identity.serial),
        name: match (mode, own_records().next()) {
            (Mode::Muted, _) => List::new(),
            (_, Some(own)) => own.identity.name.clone(),
            _ => os::with_thread_name(|name| name.iter().copied().collect()),
        },
    };
    let anchor = host.map_or(Some(ROOT), |host| row_id(&host.current()))?;
    let record = Record::create(mode, !tracks_origins(), &RUNTIME.loaded.get()?.services, identity)?;
    number_root(&record.root, anchor);
    if record.records() && RUNTIME.records.lock().and_then(|mut records| records.push(record)).is_none() {
        // SAFETY: it was just made, and has not been shared.
        unsafe { Record::destroy(record) };
        return None;
    }
    Some(record)
}

/// Keeps the record's figures, and tells whether no other thread can reach it any more.
pub(super) fn retire(record: Handle<Record>) -> bool {
    let attempt = || {
        let mut accounts = RUNTIME.accounts.lock()?;
        let mut records = RUNTIME.records.lock()?;
        let index = records.iter().rposition(|other| *other == record);
        let was_listed = index.map(|index| records.swap_remove(index)).is_some();
        drop(records);
        if was_listed {
            let next_serial = RUNTIME.next_serial.load(Ordering::Relaxed);
            accounts.retire(&record, RUNTIME.loaded.get()?.services.drop_limit(), next_serial);
        }
        Some(())
    };
    !record.records() || attempt().is_some()
}

/// The record comes as an argument, since some systems have torn down the thread-locals by now.
///
/// # Safety
/// It must be the calling thread's own record, and the thread must be ending.
pub(super) unsafe extern "C" fn end_thread(record: *mut c_void) {
    // A `measure` that a coroutine left open is not freed, since it may yet end on another thread.
    while let Some(measure) = own_records().find(|own| own.mode == Mode::Measuring) {
        disown(measure);
        retire(measure);
    }
    // SAFETY: it lasts until it is destroyed here, when neither the thread nor any other refers to it.
    unsafe {
        let record = Handle::new(NonNull::new_unchecked(record.cast()));
        disown(record);
        if retire(record) {
            Record::destroy(record);
        }
    }
}
