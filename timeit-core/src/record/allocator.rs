//! The allocator that adds each allocation and free to the current row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::frame::Detail;
use super::origins::{self, Origin};
use super::thread::{Thread, active};
use super::{ON, os};

/// Wraps an allocator, so that rows show what they allocate and free.
///
/// The `allocator` feature installs one over [`System`]. A program with an allocator of its own
/// leaves that feature out, and wraps its own:
///
/// ```
/// # use {std::alloc::System as MiMalloc, timeit_core::Counting};
/// # /* This test has the feature's allocator already.
/// #[global_allocator]
/// # */
/// static ALLOCATOR: Counting<MiMalloc> = Counting::new(MiMalloc);
/// ```
#[derive(Debug, Default)]
pub struct Counting<A = System>(A);

impl<A> Counting<A> {
    /// Counts what `allocator` does.
    pub const fn new(allocator: A) -> Self {
        Self(allocator)
    }
}

const UNDECIDED: u8 = 0;
const COUNTS: u8 = 1;
const ORIGINS: u8 = 2;

/// Decided at the first allocation and never changed, so all blocks have a tag or none has.
static TRACKING: AtomicU8 = AtomicU8::new(UNDECIDED);

/// Whether there is a counting allocator that adds no tags. It is known once anything is allocated.
#[inline]
pub(super) fn only_counts() -> bool {
    TRACKING.load(Relaxed) == COUNTS
}

#[inline]
pub(super) fn tracks_origins() -> bool {
    #[cold]
    fn decide() {
        let wanted = os::variable_is(c"TIMEIT_MEMORY", "origins") && !os::variable_is(c"TIMEIT", "off");
        let _ = TRACKING.compare_exchange(UNDECIDED, if wanted { ORIGINS } else { COUNTS }, Relaxed, Relaxed);
    }

    if TRACKING.load(Relaxed) == UNDECIDED {
        decide();
    }
    TRACKING.load(Relaxed) == ORIGINS
}

/// Whether the program's allocator is a counting one.
pub(super) fn is_installed() -> bool {
    drop(std::hint::black_box(Box::new(0u8)));
    TRACKING.load(Relaxed) != UNDECIDED
}

#[inline(always)]
pub(super) fn count_alloc(detail: &Detail, size: usize) {
    detail.allocs.add(1);
    detail.alloc_bytes.add(size as u64);
}

#[inline(always)]
pub(super) fn count_free(detail: &Detail, size: usize) {
    detail.frees.add(1);
    detail.freed_bytes.add(size as u64);
}

/// Notes a new block, or a failure if it is null.
#[inline(always)]
fn note_alloc(thread: &Thread, block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() && thread.records() {
        count_alloc(thread.current.get().detail, size);
    }
    block
}

#[inline(always)]
fn note_free(thread: &Thread, size: usize, origin: Option<Origin>) {
    if thread.records() {
        let detail = thread.current.get().detail;
        count_free(detail, size);
        thread.drops.add_free(detail, &thread.mark, size as u64, origin);
    }
}

/// The layout with room for a tag after the block, where it disturbs no alignment.
fn tagged(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(size_of::<Origin>())?, align).ok()
}

/// # Safety
/// `block` must be null, or have a tagged layout for `size`.
#[inline]
unsafe fn tag(thread: &Thread, block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() {
        // SAFETY: the tag's bytes are inside the block.
        unsafe { block.add(size).cast::<Origin>().write_unaligned(origins::allocated(thread, size)) };
    }
    note_alloc(thread, block, size)
}

/// # Safety
/// The block must be live, and allocated with `layout` while origins are tracked.
#[inline]
unsafe fn untag(block: *mut u8, layout: Layout) -> (Origin, Layout) {
    // SAFETY: it was made with this tagged layout, and has a tag.
    unsafe {
        let origin = block.add(layout.size()).cast::<Origin>().read_unaligned();
        (origin, tagged(layout.size(), layout.align()).unwrap_unchecked())
    }
}

/// Every case but the commonest. Each has the contract of its namesake in `GlobalAlloc`.
impl<A: GlobalAlloc> Counting<A> {
    #[inline(never)]
    unsafe fn alloc_in_full<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        let thread = active();
        // SAFETY: the caller's layout is not empty, and a tagged one is larger.
        let alloc =
            |layout| unsafe { if ZEROED { self.0.alloc_zeroed(layout) } else { self.0.alloc(layout) } };
        if !tracks_origins() {
            return note_alloc(thread, alloc(layout), layout.size());
        }
        let block = tagged(layout.size(), layout.align()).map_or(std::ptr::null_mut(), alloc);
        // SAFETY: the block is null or has a tagged layout.
        unsafe { tag(thread, block, layout.size()) }
    }

    #[inline(never)]
    unsafe fn dealloc_in_full(&self, block: *mut u8, layout: Layout) {
        let thread = active();
        // SAFETY: the caller's contract is passed on, with the layout that the block really has.
        unsafe {
            if only_counts() {
                note_free(thread, layout.size(), None);
                return self.0.dealloc(block, layout);
            }
            let (origin, whole) = untag(block, layout);
            origins::freed(origin, layout.size());
            note_free(thread, layout.size(), Some(origin));
            self.0.dealloc(block, whole);
        }
    }
}

// SAFETY: each call goes to the inner allocator, with the same layout or always with its tagged
// form. A block exists only after `TRACKING` is decided. Counting neither unwinds nor uses this allocator.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counting<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if !ON {
                return self.0.alloc(layout);
            }
            let detail = active().current.get().detail;
            if !detail.only_counts_allocs.get() {
                return self.alloc_in_full::<false>(layout);
            }
            count_alloc(detail, layout.size());
            let block = self.0.alloc(layout);
            if block.is_null() { uncount(detail, layout.size()) } else { block }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { if ON { self.alloc_in_full::<true>(layout) } else { self.0.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if ON {
                let detail = active().current.get().detail;
                if !detail.only_counts_frees.get() {
                    return self.dealloc_in_full(block, layout);
                }
                count_free(detail, layout.size());
            }
            self.0.dealloc(block, layout);
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on, with the layouts that the blocks really have.
        unsafe {
            if !ON {
                return self.0.realloc(block, layout, size);
            }
            let thread = active();
            if only_counts() {
                let block = self.0.realloc(block, layout, size);
                if !block.is_null() {
                    note_free(thread, layout.size(), None);
                }
                return note_alloc(thread, block, size);
            }
            let Some(wanted) = tagged(size, layout.align()) else { return std::ptr::null_mut() };
            let (origin, whole) = untag(block, layout);
            let block = self.0.realloc(block, whole, wanted.size());
            if !block.is_null() {
                origins::freed(origin, layout.size());
                note_free(thread, layout.size(), Some(origin));
            }
            tag(thread, block, size)
        }
    }
}

/// Counting before the call is quicker than after it, and few calls fail.
#[cold]
fn uncount(detail: &Detail, size: usize) -> *mut u8 {
    detail.allocs.add(1u64.wrapping_neg());
    detail.alloc_bytes.add((size as u64).wrapping_neg());
    std::ptr::null_mut()
}
