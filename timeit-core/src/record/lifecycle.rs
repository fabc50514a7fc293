//! Starts the recorder and each thread's record, pauses a record, and ends it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::frame::Row;
use super::lock::Lock;
use super::system::{SysVec, allocate, sys_vec};
use super::thread::{INTERNAL, Mode, SILENT, Thread, UNSTARTED, active, set_active};
use super::tree::Tree;
use super::{ON, allocator, clock, fork, gather, heartbeat, os, paths};

/// What the settings ask of the recorder.
#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub is_off: bool,
    pub is_exact: bool,
}

/// Every record that snapshots read. One leaves only while the book is locked too.
pub(super) static THREADS: Lock<SysVec<&'static Thread>> = Lock::new(sys_vec());

thread_local! {
    /// The thread's innermost record, even while a stand-in is active.
    static OWN: Cell<Option<&'static Thread>> = const { Cell::new(None) };
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn own() -> Option<&'static Thread> {
    OWN.get()
}

/// Starts the recorder if this is its first use, and tells whether it records.
pub(crate) fn start() -> bool {
    static IS_ON: OnceLock<bool> = OnceLock::new();
    ON && *IS_ON.get_or_init(|| {
        internal(|| {
            let setup = crate::session::begin();
            if setup.is_exact {
                heartbeat::forbid();
            }
            if !setup.is_off {
                // Settles what the allocator tracks, before any record notes that.
                allocator::is_installed();
                fork::watch();
                clock::start();
            }
            !setup.is_off
        })
    })
}

/// The active record, made if the thread has none.
#[inline]
pub(super) fn started() -> &'static Thread {
    let thread = active();
    if thread.mode == Mode::Unstarted { start_thread() } else { thread }
}

#[cold]
fn start_thread() -> &'static Thread {
    let thread = internal(|| {
        let thread = create(if start() { Mode::Recording } else { Mode::Muted }, None);
        os::at_thread_end(end_thread);
        thread
    });
    activate(Some(thread));
    thread
}

fn activate(thread: Option<&'static Thread>) {
    OWN.set(thread);
    set_active(thread.unwrap_or(&UNSTARTED));
}

fn create(mode: Mode, host: Option<&'static Thread>) -> &'static Thread {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    // SAFETY: the tree lives in the record, which only `destroy` drops.
    let (tree, root) = unsafe { Tree::new(mode == Mode::Muted) };
    let mut thread = Thread::new(mode, tree, root);
    (thread.serial, thread.host) = (SERIAL.fetch_add(1, Ordering::Relaxed), host);
    // `current` panics late in a thread's end, when the handle is gone.
    if mode == Mode::Recording
        && !HAS_ENDED.get()
        && let Ok(handle) = std::panic::catch_unwind(std::thread::current)
    {
        thread.name.extend_from_slice(handle.name().unwrap_or_default().as_bytes());
    }
    let place = allocate(Layout::new::<Thread>()).cast::<Thread>();
    // `destroy` frees through the address, since a shared reference gives no right to.
    let _ = place.expose_provenance();
    // SAFETY: the block is new, and fits a `Thread`.
    let thread = unsafe {
        place.write(thread);
        place.as_ref()
    };
    if thread.records() {
        let anchor = host.map_or(paths::ROOT, |host| paths::id(host.current.get()));
        root.frame().first_id.store(anchor, Ordering::Relaxed);
        thread.mark.set(clock::now());
        THREADS.lock().push(thread);
    }
    thread
}

/// # Safety
/// The record must be neither active nor in `THREADS`, and no body that it timed may be running.
unsafe fn destroy(thread: *const Thread) {
    let thread = std::ptr::with_exposed_provenance_mut::<Thread>(thread.addr());
    // SAFETY: `create` made the block, and by the caller's promise nothing refers to it or its rows.
    unsafe {
        thread.drop_in_place();
        System.dealloc(thread.cast(), Layout::new::<Thread>());
    }
}

fn end_thread() {
    let Some(thread) = own() else { return };
    HAS_ENDED.set(true);
    // A thread that ends inside a body, as by `pthread_exit`, may yet use its rows.
    if thread.host.is_some() || thread.is_in_body() {
        return;
    }
    if thread.records() {
        thread.switch_precisely(thread.root);
        internal(|| gather::retire(thread));
    }
    activate(None);
    // SAFETY: `retire` took it out of `THREADS`, where a muted one never was, and no body is running.
    unsafe { destroy(thread) }
}

/// Restores the active record, also when unwinding.
struct Detour {
    former: &'static Thread,
    paused_at: Option<&'static Row>,
}

impl Detour {
    fn to(stand_in: &'static Thread) -> Self {
        Self { former: set_active(stand_in), paused_at: None }
    }

    /// Stops the former record's clock too.
    fn pausing(mut self) -> Self {
        if self.former.records() {
            self.paused_at = Some(self.former.current.get());
            self.former.switch_precisely(self.former.root);
        }
        self
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        set_active(self.former);
        if let Some(row) = self.paused_at {
            self.former.switch_precisely(self.former.routed(row));
        }
    }
}

/// Runs the profiler's own work: its allocations are not counted, and probes do nothing.
pub(crate) fn internal<T>(work: impl FnOnce() -> T) -> T {
    let _detour = ON.then(|| Detour::to(&INTERNAL));
    work()
}

pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _detour = ON.then(|| Detour::to(&SILENT).pausing());
    work()
}

/// A record of its own for one `measure`, whose rows belong under the row that it interrupted.
pub(super) struct Interlude {
    pub thread: *const Thread,
    former_own: Option<&'static Thread>,
    _detour: Detour,
}

impl Interlude {
    pub fn begin() -> Self {
        let host = Some(started()).filter(|host| host.records());
        let detour = Detour::to(&INTERNAL);
        let thread = create(Mode::Measuring, host);
        let interlude = Self { thread, former_own: own(), _detour: detour.pausing() };
        activate(Some(thread));
        interlude
    }

    pub fn thread(&self) -> &'static Thread {
        // SAFETY: the record lasts until `self` is dropped, and callers keep it no longer.
        unsafe { &*self.thread }
    }
}

impl Drop for Interlude {
    fn drop(&mut self) {
        self.thread().switch_precisely(self.thread().root);
        set_active(&INTERNAL);
        OWN.set(self.former_own);
        gather::retire(self.thread());
        // SAFETY: `retire` took it out of `THREADS`, and the measured call has returned or unwound.
        unsafe { destroy(self.thread) }
    }
}
