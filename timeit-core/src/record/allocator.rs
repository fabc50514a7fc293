//! The allocator that adds each allocation and free to the current row.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::origins::{self, Origin};
use super::thread::active;
use super::{ON, os};

/// Wraps an allocator, so that rows show what they allocate and free.
///
/// The `allocator` feature installs one over [`System`]. A program with an allocator of its own
/// leaves that feature out, and wraps its own:
///
/// ```ignore
/// #[global_allocator]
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

#[cfg(all(feature = "enabled", feature = "allocator", not(timeit_off), not(timeit_no_allocator)))]
#[global_allocator]
static ALLOCATOR: Counting = Counting::new(System);

const UNDECIDED: u8 = 0;
const COUNTS: u8 = 1;
const ORIGINS: u8 = 2;

/// Decided at the first allocation and never changed, so all blocks have a tag or none has.
static TRACKING: AtomicU8 = AtomicU8::new(UNDECIDED);

#[inline(always)]
fn only_counts() -> bool {
    !ON || TRACKING.load(Relaxed) == COUNTS
}

pub(super) fn tracks_origins() -> bool {
    if TRACKING.load(Relaxed) == UNDECIDED {
        let wanted = os::variable_is(c"TIMEIT_MEMORY", "origins") && !os::variable_is(c"TIMEIT", "off");
        let _ = TRACKING.compare_exchange(UNDECIDED, if wanted { ORIGINS } else { COUNTS }, Relaxed, Relaxed);
    }
    TRACKING.load(Relaxed) == ORIGINS
}

/// Whether the program's allocator is a counting one.
pub(super) fn is_installed() -> bool {
    drop(std::hint::black_box(Box::new(0u8)));
    TRACKING.load(Relaxed) != UNDECIDED
}

#[inline(always)]
fn count_alloc(block: *mut u8, size: usize) -> *mut u8 {
    if ON && !block.is_null() && active().records() {
        let detail = active().current.get().detail;
        detail.allocs.add(1);
        detail.alloc_bytes.add(size as u64);
    }
    block
}

#[inline(always)]
fn count_free(size: usize, origin: Option<Origin>) {
    if ON && active().records() {
        let (thread, detail) = (active(), active().current.get().detail);
        detail.frees.add(1);
        detail.freed_bytes.add(size as u64);
        thread.drops.add_free(detail, &thread.mark, size as u64, origin);
    }
}

/// The layout with room for a tag after the block, where it disturbs no alignment.
fn tagged(size: usize, align: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(size_of::<Origin>())?, align).ok()
}

/// # Safety
/// `block` must be null, or have a tagged layout for `size`.
unsafe fn tag(block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() {
        // SAFETY: the tag's bytes are inside the block.
        unsafe { block.add(size).cast::<Origin>().write_unaligned(origins::allocated(size)) };
    }
    count_alloc(block, size)
}

/// The same calls, for when origins may be tracked. Each has the contract of its namesake.
impl<A: GlobalAlloc> Counting<A> {
    #[inline(never)]
    unsafe fn alloc_tracked(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        // SAFETY: the caller's layout is not empty, and a tagged one is larger.
        let alloc =
            |layout| unsafe { if zeroed { self.0.alloc_zeroed(layout) } else { self.0.alloc(layout) } };
        if !tracks_origins() {
            return count_alloc(alloc(layout), layout.size());
        }
        // SAFETY: the block is null or has a tagged layout.
        unsafe {
            tag(tagged(layout.size(), layout.align()).map_or(std::ptr::null_mut(), alloc), layout.size())
        }
    }

    #[inline(never)]
    unsafe fn dealloc_tracked(&self, block: *mut u8, layout: Layout) {
        // SAFETY: origins are tracked, so the block was made with this tagged layout and has a tag.
        unsafe {
            let origin = block.add(layout.size()).cast::<Origin>().read_unaligned();
            self.0.dealloc(block, tagged(layout.size(), layout.align()).unwrap_unchecked());
            origins::freed(origin, layout.size());
            count_free(layout.size(), Some(origin));
        }
    }

    #[inline(never)]
    unsafe fn realloc_tracked(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Some(wanted) = tagged(size, layout.align()) else { return std::ptr::null_mut() };
        // SAFETY: as in `dealloc_tracked`; and `wanted` is a valid tagged layout for `size`.
        unsafe {
            let origin = block.add(layout.size()).cast::<Origin>().read_unaligned();
            let block = self.0.realloc(
                block,
                tagged(layout.size(), layout.align()).unwrap_unchecked(),
                wanted.size(),
            );
            if !block.is_null() {
                origins::freed(origin, layout.size());
                count_free(layout.size(), Some(origin));
            }
            tag(block, size)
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
            match only_counts() {
                true => count_alloc(self.0.alloc(layout), layout.size()),
                false => self.alloc_tracked(layout, false),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            match only_counts() {
                true => count_alloc(self.0.alloc_zeroed(layout), layout.size()),
                false => self.alloc_tracked(layout, true),
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if only_counts() {
                count_free(layout.size(), None);
                self.0.dealloc(block, layout);
            } else {
                self.dealloc_tracked(block, layout);
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !only_counts() {
            // SAFETY: the caller's contract is passed on.
            return unsafe { self.realloc_tracked(block, layout, size) };
        }
        // SAFETY: the caller's contract is passed on.
        let block = unsafe { self.0.realloc(block, layout, size) };
        if !block.is_null() {
            count_free(layout.size(), None);
        }
        count_alloc(block, size)
    }
}
