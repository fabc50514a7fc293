//! Counts reallocations and temporary allocations in the plainest way, for a program with one thread.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

static LATEST: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static REALLOCS: AtomicU64 = AtomicU64::new(0);
static TEMPORARIES: AtomicU64 = AtomicU64::new(0);

pub struct Reference<A>(pub A);

/// The reallocations and the temporaries of `work`.
pub fn counts_of<T>(work: impl FnOnce() -> T) -> [u64; 2] {
    LATEST.store(null_mut(), Relaxed);
    let before = [REALLOCS.load(Relaxed), TEMPORARIES.load(Relaxed)];
    work();
    [REALLOCS.load(Relaxed) - before[0], TEMPORARIES.load(Relaxed) - before[1]]
}

// SAFETY: every call goes to the inner allocator as it is.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Reference<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises hold for the inner allocator too.
        let block = unsafe { self.0.alloc(layout) };
        LATEST.store(block, Relaxed);
        block
    }

    /// It allocates first, so the old block is no temporary.
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        let block = unsafe { self.0.realloc(old, layout, size) };
        LATEST.store(block, Relaxed);
        REALLOCS.fetch_add(1, Relaxed);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        TEMPORARIES.fetch_add(u64::from(LATEST.load(Relaxed) == block), Relaxed);
        // SAFETY: as in `alloc`.
        unsafe { self.0.dealloc(block, layout) }
    }
}
