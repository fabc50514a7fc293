//! What counting programs write into the sampler's memory, and the sampler reads while they run.
//!
//! A record starts at a multiple of [`UNIT`], and is known by that multiple. 0 is the head, and so also means none.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The name of the sampler's memory file.
pub const NAME: &CStr = c"timeit-allocations";
/// A cache line, so that threads do not write to the same one.
pub const UNIT: usize = 64;
/// Processes take multiples of this, which is the largest page. The head has the first.
pub const BLOCK: usize = 64 << 10;

/// At the start of the memory.
#[repr(C)]
pub struct Head {
    /// The size of the file.
    pub capacity: AtomicU64,
    /// How many bytes processes have taken.
    pub used: AtomicU64,
    /// How many allocations could not be counted.
    pub lost: AtomicU64,
    /// The start of the list of all threads.
    pub newest_thread: AtomicU32,
    /// The start of the list of all sites.
    pub newest_site: AtomicU32,
    /// How many programs and plug-ins have started with the counter in them.
    pub linked: AtomicU64,
    /// How many of those have it around their allocator.
    pub installed: AtomicU64,
}

/// A thread, or several of one name that came one after another.
#[repr(C)]
#[derive(Default)]
pub struct ThreadRecord {
    /// The next in the list of all threads.
    pub older: AtomicU32,
    /// The kernel's id for its process.
    pub process: AtomicU32,
    /// The kernel's id for it.
    pub id: AtomicU32,
    /// The start of the list of its calls.
    pub newest_call: AtomicU32,
    /// Its bytes, padded with zeros.
    pub name: [AtomicU64; 2],
}

/// A return address, as one thread has met it.
#[repr(C)]
#[derive(Default)]
pub struct Site {
    /// The next in the list of all sites.
    pub older: AtomicU32,
    /// The [`ModuleRecord`] of its code.
    pub module: AtomicU32,
    /// In the process.
    pub address: AtomicU64,
    /// The sampler may put a number here that all sites of one function share, with [`SELECTED`] or [`NATIVE`].
    pub function: AtomicU32,
}

/// The bit of a function that has rows for its lines.
pub const SELECTED: u32 = 1 << 31;
/// The bit of one that has a row only if no selected code runs inside it.
pub const NATIVE: u32 = 1 << 30;

/// A site under its callers. Only its thread adds to it.
#[repr(C)]
#[derive(Default)]
pub struct Call {
    /// The next in its thread's list.
    pub older: AtomicU32,
    /// The call that it is inside.
    pub caller: AtomicU32,
    /// Its [`Site`].
    pub site: AtomicU32,
    /// The allocations whose innermost call it was, their bytes, and those that resized a block.
    pub counts: [AtomicU64; 3],
}

impl Call {
    /// Counts one allocation.
    #[inline]
    pub fn add(&self, size: usize, is_realloc: bool) {
        for (count, more) in self.counts.iter().zip([1, size as u64, is_realloc.into()]) {
            count.store(count.load(Relaxed).wrapping_add(more), Relaxed);
        }
    }
}

/// Tells a file from another that takes its place.
pub fn file_identity(inode: u64, length: u64, changed_nanos: i64) -> u64 {
    inode ^ length.rotate_left(20) ^ (changed_nanos as u64).rotate_left(34)
}

/// A program or library, as one process has loaded it.
#[repr(C)]
pub struct ModuleRecord {
    /// What its addresses in the process are above those in its file.
    pub bias: AtomicU64,
    /// The [`file_identity`] of its file when it was loaded, or 0 if that is not known.
    pub identity: AtomicU64,
    /// Where the bytes of its path are.
    pub path: AtomicU32,
    /// How many there are.
    pub path_length: AtomicU32,
}
