//! What stands in on a system that lacks a thing. Each system takes those that it needs.

#![allow(dead_code, reason = "no system needs all")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::CStr;
use std::ptr::NonNull;

/// No system has smaller pages.
pub const PAGE: usize = 4096;

/// Pages from the system's allocator.
pub fn map(size: usize) -> Option<NonNull<u8>> {
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { System.alloc(Layout::from_size_align(size.max(1), PAGE).ok()?) })
}

/// # Safety
/// The pages must be from [`map`] with this size, and no longer in use.
pub unsafe fn unmap(pages: NonNull<u8>, size: usize) {
    // SAFETY: `map` made them with this layout.
    unsafe { System.dealloc(pages.as_ptr(), Layout::from_size_align_unchecked(size.max(1), PAGE)) }
}

pub fn prepare_for_threads() {}

/// The state at exit of a process whose other threads were ended where they stood, with whatever they held.
pub struct Aftermath {
    /// Whether the program may have had any.
    pub had_company: bool,
}

/// The other threads run on until the process is gone.
pub fn aftermath() -> Option<Aftermath> {
    None
}

/// # Safety
/// Nothing is required: there is no `fork`.
pub unsafe fn at_fork(_: extern "C" fn(), _: unsafe extern "C" fn(), _: unsafe extern "C" fn()) {}

pub fn may_be_in_signal_handler() -> bool {
    false
}

pub fn is_surely_in_signal_handler() -> bool {
    false
}

pub fn defer_handlers(work: impl FnOnce()) {
    work();
}

/// Only Linux can fork without running the program's fork handlers.
pub fn in_a_copy_of_the_process(_is_usable: &dyn Fn() -> bool, _work: &dyn Fn()) -> bool {
    false
}

pub fn add_named_mapping(_: &CStr) -> bool {
    false
}

pub fn wake_on_time() {}

/// A terminal reads escape codes without being asked.
pub fn enable_colour<S>(_: &S) -> bool {
    true
}

/// Windows counts a thread's time in steps of 15 ms, which is too coarse for a line.
pub struct CpuClock;

impl CpuClock {
    pub const EXISTS: bool = false;

    pub const fn none() -> Self {
        Self
    }

    pub fn adopt(&self) {}

    pub fn nanos(&self) -> Option<u64> {
        None
    }
}

/// Only Linux tells why a thread was off the processor.
pub struct Scheduler;

impl Scheduler {
    pub const EXISTS: bool = false;

    pub const fn none() -> Self {
        Self
    }

    pub fn adopt(&self) {}

    pub fn switches_of_this_thread() -> Option<(u64, u64)> {
        None
    }

    pub fn queued_nanos(&self) -> Option<u64> {
        None
    }
}
