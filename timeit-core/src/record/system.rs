//! Memory straight from `System`, so that it is not counted and never re-enters the program's allocator.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::hash::BuildHasherDefault;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

pub(super) use collections::{SysMap, SysVec, sys_map, sys_vec};

#[cfg(feature = "enabled")]
mod collections {
    use super::{BuildHasherDefault, System};

    pub type SysVec<T> = allocator_api2::vec::Vec<T, System>;
    pub type SysMap<K, V> = hashbrown::HashMap<K, V, BuildHasherDefault<crate::hash::QuickHasher>, System>;

    pub const fn sys_vec<T>() -> SysVec<T> {
        SysVec::new_in(System)
    }

    pub const fn sys_map<K, V>() -> SysMap<K, V> {
        SysMap::with_hasher_in(BuildHasherDefault::new(), System)
    }
}

/// Nothing is recorded in this build, so these stay empty.
#[cfg(not(feature = "enabled"))]
mod collections {
    pub type SysVec<T> = Vec<T>;
    pub type SysMap<K, V> = crate::hash::QuickMap<K, V>;

    pub const fn sys_vec<T>() -> SysVec<T> {
        Vec::new()
    }

    pub const fn sys_map<K, V>() -> SysMap<K, V> {
        SysMap::with_hasher(super::BuildHasherDefault::new())
    }
}

pub(super) fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { System.alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout))
}

/// Hands out values that stay in place until the arena is dropped. It runs no destructors.
pub(super) struct Arena {
    chunks: SysVec<(NonNull<u8>, Layout)>,
    /// Bytes taken from the last chunk.
    used: usize,
}

// SAFETY: the arena owns its chunks, and never reads what is in them.
unsafe impl Send for Arena {}

impl Arena {
    const ALIGN: usize = 64;

    pub const fn new() -> Self {
        Self { chunks: sys_vec(), used: 0 }
    }

    /// # Safety
    /// The caller must not use the room after the arena is dropped.
    pub unsafe fn room<T>(&mut self, count: usize) -> &'static mut [MaybeUninit<T>] {
        const { assert!(align_of::<T>() <= Self::ALIGN) };
        let size = size_of::<T>().saturating_mul(count);
        let mut start = self.used.next_multiple_of(align_of::<T>());
        if self.chunks.last().is_none_or(|(_, chunk)| start.saturating_add(size) > chunk.size()) {
            // Most threads need little, and are cheap to start.
            let usual = 2048 << self.chunks.len().min(7);
            let layout = Layout::from_size_align(size.max(usual), Self::ALIGN)
                .expect("a function's rows fit in memory");
            self.chunks.push((allocate(layout), layout));
            start = 0;
        }
        self.used = start + size;
        let (chunk, _) = self.chunks[self.chunks.len() - 1];
        // SAFETY: the range is aligned, inside the chunk, and given out once.
        unsafe { std::slice::from_raw_parts_mut(chunk.as_ptr().add(start).cast(), count) }
    }

    /// # Safety
    /// As for [`room`](Self::room).
    pub unsafe fn slice<T>(&mut self, count: usize, mut make: impl FnMut(usize) -> T) -> &'static mut [T] {
        // SAFETY: passed on to the caller.
        let room = unsafe { self.room::<T>(count) };
        for (index, place) in room.iter_mut().enumerate() {
            place.write(make(index));
        }
        // SAFETY: every element was just written.
        unsafe { room.assume_init_mut() }
    }

    /// # Safety
    /// As for [`room`](Self::room).
    pub unsafe fn value<T>(&mut self, value: T) -> &'static mut T {
        // SAFETY: passed on to the caller.
        unsafe { self.room(1)[0].write(value) }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &(chunk, layout) in &self.chunks {
            // SAFETY: `System` made the chunk with this layout.
            unsafe { System.dealloc(chunk.as_ptr(), layout) }
        }
    }
}

/// An arena that is never freed.
pub(super) struct Forever(std::mem::ManuallyDrop<Arena>);

impl Forever {
    pub const fn new() -> Self {
        Self(std::mem::ManuallyDrop::new(Arena::new()))
    }

    pub fn slice<T>(&mut self, count: usize, make: impl FnMut(usize) -> T) -> &'static [T] {
        // SAFETY: the arena is never dropped.
        unsafe { self.0.slice(count, make) }
    }

    pub fn value<T>(&mut self, value: T) -> &'static T {
        // SAFETY: the arena is never dropped.
        unsafe { self.0.value(value) }
    }

    pub fn text(&mut self, text: &str) -> &'static str {
        str::from_utf8(self.slice(text.len(), |index| text.as_bytes()[index])).unwrap_or_default()
    }
}
