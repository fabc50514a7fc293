//! Hears from the loader when a thread or the process ends.
//!
//! `process::exit` is `ExitProcess`, which runs no `atexit` hook of the program. It ends every other thread
//! where it stands, runs the calling thread's fiber-local destructors, and then tells each DLL, which learns
//! of any exit only in that way.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use super::{api, process};
use crate::record::sys::OnceCell;
use crate::record::sys::os::absent::Aftermath;

type Ended = unsafe extern "C" fn(*mut c_void);

const NO_INDEX: u32 = u32::MAX;

static AT_EXIT: OnceCell<extern "C" fn()> = OnceCell::new();
static THREAD_END: OnceCell<(u32, Ended)> = OnceCell::new();
/// A fiber-local slot that each thread fills, for its destructor.
static EXIT_SLOT: OnceCell<u32> = OnceCell::new();
static HAS_EXITED: AtomicBool = AtomicBool::new(false);
static IS_DETACHING: AtomicBool = AtomicBool::new(false);
/// The program's threads that have begun since this module was loaded, less those that have ended.
static MORE_THREADS: AtomicIsize = AtomicIsize::new(0);

/// `std` has its callback in `.CRT$XLB`, so the destructors of thread-locals have run before this.
#[cfg_attr(all(feature = "enabled", not(timeit_off)), used, unsafe(link_section = ".CRT$XLT"))]
static CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = notify;

extern "system" fn notify(_module: *mut c_void, reason: u32, _: *mut c_void) {
    const PROCESS_DETACH: u32 = 0;
    const THREAD_ATTACH: u32 = 2;
    const THREAD_DETACH: u32 = 3;
    match reason {
        PROCESS_DETACH => detach(),
        THREAD_ATTACH => {
            MORE_THREADS.fetch_add(1, Relaxed);
            fill_exit_slot();
        }
        THREAD_DETACH => {
            end_thread();
            MORE_THREADS.fetch_sub(1, Relaxed);
        }
        _ => {}
    }
}

fn fill_exit_slot() {
    let Some(&slot) = EXIT_SLOT.get() else { return };
    // SAFETY: the slot is never freed, and its value is never read.
    unsafe { api::FlsSetValue(slot, std::ptr::dangling()) };
}

extern "system" fn end_fiber(_: *mut c_void) {
    if api::RtlDllShutdownInProgress() != 0 {
        detach();
    }
}

fn detach() {
    IS_DETACHING.store(true, Relaxed);
    exit_once();
}

fn end_thread() {
    let Some(&(index, ended)) = THREAD_END.get() else { return };
    // SAFETY: the index is never freed, and whoever set the value promised that `ended` may have it now.
    unsafe {
        let value = api::TlsGetValue(index);
        if !value.is_null() {
            api::TlsSetValue(index, std::ptr::null());
            ended(value);
        }
    }
}

extern "C" fn exit_once() {
    if !HAS_EXITED.swap(true, Relaxed)
        && let Some(run) = AT_EXIT.get()
    {
        run();
    }
}

/// Only the first function counts.
pub fn at_exit(run: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(run: extern "C" fn()) -> std::ffi::c_int;
    }
    let _ = AT_EXIT.set(run);
    // When `main` returns, this comes while the other threads still run.
    if !process::is_in_library(notify as *const c_void) {
        atexit(exit_once);
    }
}

/// For a thread of the profiler's, which never ends before the process does.
pub(super) fn leave_thread_uncounted() {
    MORE_THREADS.fetch_sub(1, Relaxed);
}

pub fn aftermath() -> Option<Aftermath> {
    // A library does not hear of the threads that were there before it.
    let had_company = || MORE_THREADS.load(Relaxed) != 0 || process::is_in_library(notify as *const c_void);
    IS_DETACHING.load(Relaxed).then(|| Aftermath { had_company: had_company() })
}

/// Calls a function with a thread's value when that thread ends. There is one of these, made when the
/// module is loaded, and from then on the end of the process is heard too.
pub struct ThreadEnd(Option<u32>);

impl ThreadEnd {
    pub fn new(ended: Ended) -> Self {
        unsafe extern "C" {
            static _tls_used: u8;
        }
        // SAFETY: both are plain data. The linker keeps the loader's list of callbacks, and ours, only if they are used.
        unsafe { ((&raw const _tls_used).read_volatile(), (&raw const CALLBACK).read_volatile()) };
        let slot = api::FlsAlloc(end_fiber);
        if slot != NO_INDEX {
            EXIT_SLOT.get_or_init(|| slot);
            fill_exit_slot();
        }
        let index = api::TlsAlloc();
        Self((index != NO_INDEX && THREAD_END.set((index, ended)).is_ok()).then_some(index))
    }

    /// Null if the thread has none.
    pub fn get(&self) -> *const c_void {
        // SAFETY: the index is never freed.
        self.0.map_or(std::ptr::null(), |index| unsafe { api::TlsGetValue(index) })
    }

    /// # Safety
    /// The function must be sound to call with this value at the thread's end.
    pub unsafe fn set(&self, value: *const c_void) {
        let Some(index) = self.0 else { return };
        // SAFETY: the index is never freed.
        unsafe { api::TlsSetValue(index, value) };
    }
}
