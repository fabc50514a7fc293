//! The allocator that adds each allocation and free to the current row.

use std::alloc::{GlobalAlloc, Layout, System};

use super::origins;
use super::tracking::{is_diverted, note_installed, tracks_origins};
use crate::record::sys::pool::Pool;
use crate::record::sys::{Handle, ON};
use crate::record::thread::{Mode, Origin, Record, active};
use crate::record::tree::Count;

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

#[cfg(all(feature = "enabled", feature = "allocator", not(timeit_off), not(timeit_no_allocator)))]
#[global_allocator]
static ALLOCATOR: Counting = Counting::new(System);

/// Notes a new block, unless it is null.
#[inline(always)]
fn note_alloc(record: Handle<Record>, block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() && record.records() {
        record.blocks.count_alloc(record.current().detail, block, size);
    }
    block
}

#[inline(always)]
fn note_free(record: Handle<Record>, block: *const u8, size: usize, origin: Option<Origin>) {
    if let Some(origin) = origin {
        origins::freed(origin, size);
    }
    if record.records() {
        record.blocks.count_free(record.current().detail, block, size);
        record.add_free_to_drop(size, origin);
    }
}

/// The layout that a block really has. With origins there is a tag after it, where it disturbs no alignment.
#[inline]
fn whole(size: usize, align: usize) -> Option<Layout> {
    let tag = if tracks_origins() { size_of::<Origin>() } else { 0 };
    Layout::from_size_align(size.checked_add(tag)?, align).ok()
}

/// # Safety
/// `block` must be null, or have the whole layout for `size`.
#[inline]
unsafe fn tag(record: Handle<Record>, block: *mut u8, size: usize) -> *mut u8 {
    if !block.is_null() && tracks_origins() {
        // SAFETY: the tag's bytes are inside the block.
        unsafe { block.add(size).cast::<Origin>().write_unaligned(origins::allocated(record, size)) };
    }
    note_alloc(record, block, size)
}

/// # Safety
/// The block must be live, and have been allocated here with `layout`.
#[inline]
unsafe fn untag(block: *mut u8, layout: Layout) -> (Option<Origin>, Layout) {
    // SAFETY: it was made with this whole layout, and has a tag if any block has.
    unsafe {
        let origin = tracks_origins().then(|| block.add(layout.size()).cast::<Origin>().read_unaligned());
        (origin, whole(layout.size(), layout.align()).unwrap_unchecked())
    }
}

/// Prepares a block of the profiler's for being freed. When glibc frees a block that was a mapping of its own,
/// it serves all later ones of that size from the heap, and keeps twice as much before it gives pages back.
/// That would change the program's page faults, and shrinking the block first avoids it.
fn shrunk_if_large(
    block: *mut u8,
    layout: Layout,
    shrink: impl FnOnce(usize) -> *mut u8,
) -> (*mut u8, Layout) {
    const SMALLEST_MAPPING: usize = 100 << 10;
    if cfg!(all(unix, target_env = "gnu"))
        && layout.size() >= SMALLEST_MAPPING
        // `System` moves a block that would be smaller than its alignment.
        && let Ok(small_layout) = Layout::from_size_align(layout.align(), layout.align())
        // The optimiser would drop a shrinking that is followed by a free.
        && let small = std::hint::black_box(shrink(small_layout.size()))
        && !small.is_null()
    {
        return (small, small_layout);
    }
    (block, layout)
}

/// Whether the program's allocator would give the profiler this many bytes now.
pub fn has_room_for(bytes: usize) -> bool {
    let Ok(layout) = Layout::array::<u8>(bytes.max(1)) else { return false };
    // SAFETY: the size is not zero, and the block is freed with the layout that it then has.
    unsafe {
        let block = std::hint::black_box(std::alloc::alloc(layout));
        if !block.is_null() {
            let (block, layout) =
                shrunk_if_large(block, layout, |size| std::alloc::realloc(block, layout, size));
            std::alloc::dealloc(block, layout);
        }
        !block.is_null()
    }
}

/// These handle every case but the commonest, which is inlined. Each has the contract of its namesake in `GlobalAlloc`.
impl<A: GlobalAlloc> Counting<A> {
    #[inline]
    fn source(&self) -> &dyn GlobalAlloc {
        if is_diverted() { &Pool } else { &self.0 }
    }

    #[inline(never)]
    unsafe fn alloc_in_full<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        note_installed::<A>();
        // SAFETY: the caller's layout is not empty, and the whole is no smaller.
        let alloc = |layout| unsafe {
            if ZEROED { self.source().alloc_zeroed(layout) } else { self.source().alloc(layout) }
        };
        let block = whole(layout.size(), layout.align()).map_or(std::ptr::null_mut(), alloc);
        // SAFETY: the block is null or has the whole layout.
        unsafe { tag(active(), block, layout.size()) }
    }

    #[inline(never)]
    unsafe fn dealloc_in_full(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on, with the layout that the block really has.
        unsafe {
            let (origin, whole) = untag(block, layout);
            note_free(active(), block, layout.size(), origin);
            let (block, whole) = match active().mode {
                Mode::Internal => {
                    shrunk_if_large(block, whole, |size| self.source().realloc(block, whole, size))
                }
                _ => (block, whole),
            };
            self.source().dealloc(block, whole);
        }
    }
}

// SAFETY: each call goes to the inner allocator, with the same layout or always with its tagged form:
// that is decided before the first block and the first row. Counting neither unwinds nor uses this allocator.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Counting<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if !ON {
                return self.0.alloc(layout);
            }
            let record = active();
            let row = record.current().detail;
            if !row.only_counts_allocs() {
                return self.alloc_in_full::<false>(layout);
            }
            let block = self.0.alloc(layout);
            if !block.is_null() {
                record.blocks.count_alloc(row, block, layout.size());
            }
            block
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
                let record = active();
                let row = record.current().detail;
                if !row.only_counts_frees() {
                    return self.dealloc_in_full(block, layout);
                }
                record.blocks.count_free(row, block, layout.size());
            }
            self.0.dealloc(block, layout);
        }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on, with the layouts that the blocks really have.
        unsafe {
            if !ON {
                return self.0.realloc(old, layout, size);
            }
            let Some(wanted) = whole(size, layout.align()) else { return std::ptr::null_mut() };
            let (origin, whole) = untag(old, layout);
            let (new, record) = (self.source().realloc(old, whole, wanted.size()), active());
            if !new.is_null() {
                // The old block lasted until the new one was made, so it was no temporary.
                note_free(record, new.with_addr(usize::MAX), layout.size(), origin);
                if record.records() {
                    record.current().detail.add(Count::Reallocs, 1);
                }
            }
            tag(record, new, size)
        }
    }
}
