//! Lets `cargo timeit` count a project's allocator without changing the type of its static.

use std::alloc::{GlobalAlloc, Layout};

/// An allocator that lives in another static.
pub struct Borrowed(pub &'static (dyn GlobalAlloc + Sync));

// SAFETY: each call goes unchanged to one and the same allocator.
unsafe impl GlobalAlloc for Borrowed {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.0.realloc(block, layout, size) }
    }
}
