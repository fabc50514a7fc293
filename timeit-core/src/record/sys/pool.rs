//! Blocks cut from pages that the system maps for the profiler alone.
//!
//! Blocks from `malloc` would lie among the program's, and keep the top of its heap from being given back.
//! And `malloc` cannot be called in a signal handler, as this can.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::NonNull;

use super::lock::{Lock, Rank, RawLock};
use super::os::{self, PAGE};

/// A cache line, so that no two blocks share one.
const SMALLEST: usize = 64;
/// Blocks up to this size are rounded up to a power of two, and kept for reuse. A larger one is a mapping of its own.
const LARGEST: usize = 32 << 10;
/// How much is mapped at a time for blocks of one size.
const SLAB: usize = 64 << 10;
const SIZES: usize = (LARGEST / SMALLEST).ilog2() as usize + 1;

/// The spare blocks of one size.
struct Shelf {
    /// The block that was freed last. Each free block starts with the address of the one before.
    freed: Option<NonNull<u8>>,
    /// The latest slab, of which the first `unused` bytes have never been handed out.
    slab: NonNull<u8>,
    unused: usize,
}

// SAFETY: a shelf owns the memory that it points to.
unsafe impl Send for Shelf {}

static SHELVES: Lock<[Shelf; SIZES]> =
    Lock::new(Rank::Pool, [const { Shelf { freed: None, slab: NonNull::dangling(), unused: 0 } }; SIZES]);

pub fn raw_lock() -> &'static RawLock {
    SHELVES.raw()
}

/// The size of a small block with this layout, and the index of its shelf.
fn shelf_for(layout: Layout) -> Option<(usize, usize)> {
    let size = layout.size().max(layout.align()).max(SMALLEST).next_power_of_two();
    (size <= LARGEST).then(|| (size, (size / SMALLEST).ilog2() as usize))
}

fn take(layout: Layout) -> Option<NonNull<u8>> {
    if layout.align() > PAGE {
        return None;
    }
    let Some((size, index)) = shelf_for(layout) else { return os::map(layout.size()) };
    // The lock is refused to a signal handler that has interrupted its holder.
    let Some(mut shelves) = SHELVES.lock() else { return os::map(size) };
    let shelf = &mut shelves[index];
    if let Some(block) = shelf.freed {
        // SAFETY: `dealloc` wrote this there, and nothing has used the block since.
        shelf.freed = unsafe { block.cast().read() };
        return Some(block);
    }
    if shelf.unused == 0 {
        (shelf.slab, shelf.unused) = (os::map(SLAB)?, SLAB);
    }
    shelf.unused -= size;
    // SAFETY: the size divides that of the slab, so the block is inside it.
    Some(unsafe { shelf.slab.add(shelf.unused) })
}

#[derive(Clone, Copy)]
pub struct Pool;

// SAFETY: a block is at least as large as its layout, and aligned to its own size or to a page. It is
// handed out again only after it has been freed.
unsafe impl GlobalAlloc for Pool {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout).map_or(std::ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `take` made the block for this layout, so it is a mapping, or fits its shelf and an address.
        unsafe {
            let block = NonNull::new_unchecked(block);
            match shelf_for(layout) {
                None => os::unmap(block, layout.size()),
                // If the lock is refused, the block is lost.
                Some((_, index)) => {
                    let Some(mut shelves) = SHELVES.lock() else { return };
                    block.cast().write(shelves[index].freed.replace(block));
                }
            }
        }
    }
}

#[cfg(feature = "enabled")]
// SAFETY: as above, and every copy of the pool is the same pool.
unsafe impl allocator_api2::alloc::Allocator for Pool {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, allocator_api2::alloc::AllocError> {
        Ok(NonNull::slice_from_raw_parts(
            take(layout).ok_or(allocator_api2::alloc::AllocError)?,
            layout.size(),
        ))
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.dealloc(block.as_ptr(), layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_apart_also_when_reused_or_taken_under_the_lock() {
        let sizes = [1, 64, 65, 1000, PAGE, LARGEST, LARGEST + 1, 1 << 20];
        let layouts = sizes
            .into_iter()
            .flat_map(|size| [1, 128, PAGE].map(|align| Layout::from_size_align(size, align)));
        let layouts: Vec<Layout> = layouts.map(Result::unwrap).collect();
        for is_interrupted in [false, true, false] {
            let held = is_interrupted.then(|| SHELVES.lock());
            let mut blocks: Vec<_> = layouts.iter().map(|&layout| (take(layout).unwrap(), layout)).collect();
            drop(held);
            blocks.sort_by_key(|(block, _)| *block);
            assert!(
                blocks
                    .windows(2)
                    .all(|pair| pair[0].0.addr().get() + pair[0].1.size() <= pair[1].0.addr().get())
            );
            for (block, layout) in blocks {
                assert!(block.addr().get().is_multiple_of(layout.align()));
                // SAFETY: the block has this layout, and is freed once.
                unsafe {
                    block.write_bytes(0xff, layout.size());
                    Pool.dealloc(block.as_ptr(), layout);
                }
            }
        }
    }
}
