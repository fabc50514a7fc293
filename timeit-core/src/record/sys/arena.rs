//! Values that stay in place, in the profiler's own memory.

use std::alloc::Layout;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use super::memory::{self, List};

/// Hands out values that last until it is dropped. It runs no destructors.
pub struct Arena {
    chunks: List<(NonNull<u8>, Layout)>,
    /// Bytes taken from the last chunk.
    used: usize,
}

// SAFETY: the arena owns its chunks, and never reads what is in them.
unsafe impl Send for Arena {}

impl Arena {
    const ALIGN: usize = 64;

    pub const fn new() -> Self {
        Self { chunks: List::new(), used: 0 }
    }

    /// # Safety
    /// The caller must not use the room after the arena is dropped.
    unsafe fn room<T>(&mut self, count: usize) -> Option<&'static mut [MaybeUninit<T>]> {
        const { assert!(align_of::<T>() <= Self::ALIGN) };
        let size = size_of::<T>().checked_mul(count)?;
        let mut start = self.used.next_multiple_of(align_of::<T>());
        if self.chunks.last().is_none_or(|(_, chunk)| start.saturating_add(size) > chunk.size()) {
            // Most threads need little, and are cheap to start.
            let usual = 2048 << self.chunks.len().min(7);
            let layout = Layout::from_size_align(size.max(usual), Self::ALIGN).ok()?;
            let chunk = memory::allocate(layout)?;
            if self.chunks.push((chunk, layout)).is_none() {
                // SAFETY: it was just made, and has not been shared.
                unsafe { memory::free(chunk, layout) };
                return None;
            }
            start = 0;
        }
        self.used = start + size;
        let (chunk, _) = self.chunks.last()?;
        // SAFETY: the range is aligned, inside the chunk, and given out once.
        Some(unsafe { std::slice::from_raw_parts_mut(chunk.as_ptr().add(start).cast(), count) })
    }

    /// # Safety
    /// The caller must not use the values after the arena is dropped.
    pub unsafe fn slice<T>(
        &mut self,
        count: usize,
        mut make: impl FnMut(usize) -> T,
    ) -> Option<&'static [T]> {
        // SAFETY: passed on to the caller.
        let room = unsafe { self.room::<T>(count)? };
        for (index, place) in room.iter_mut().enumerate() {
            place.write(make(index));
        }
        // SAFETY: every element was just written.
        Some(unsafe { room.assume_init_ref() })
    }

    /// # Safety
    /// As for [`slice`](Self::slice).
    pub unsafe fn value<T>(&mut self, value: T) -> Option<&'static T> {
        // SAFETY: passed on to the caller.
        Some(unsafe { self.room(1)? }[0].write(value))
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &(chunk, layout) in self.chunks.iter() {
            // SAFETY: the chunk has this layout, and its values end with the arena.
            unsafe { memory::free(chunk, layout) }
        }
    }
}

/// An arena that is never freed.
pub struct Forever(ManuallyDrop<Arena>);

impl Forever {
    pub const fn new() -> Self {
        Self(ManuallyDrop::new(Arena::new()))
    }

    pub fn value<T>(&mut self, value: T) -> Option<&'static T> {
        // SAFETY: the arena is never dropped.
        unsafe { self.0.value(value) }
    }

    pub fn text(&mut self, text: &str) -> Option<&'static str> {
        // SAFETY: the arena is never dropped.
        str::from_utf8(unsafe { self.0.slice(text.len(), |index| text.as_bytes()[index])? }).ok()
    }
}
