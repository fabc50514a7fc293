//! Values that stay in place, in the profiler's own memory.

use std::alloc::Layout;
use std::ptr::NonNull;

use super::handle::Handle;
use super::memory::{self, List};

/// Hands out values that last until it is dropped, so it must be a part of a record, or a [`Forever`].
/// It runs no destructors.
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

    pub fn slice<T>(&mut self, count: usize, mut make: impl FnMut(usize) -> T) -> Option<Handle<[T]>> {
        const { assert!(align_of::<T>() <= Self::ALIGN) };
        let size = size_of::<T>().checked_mul(count)?;
        let mut start = self.used.next_multiple_of(align_of::<T>());
        if self.chunks.last().is_none_or(|(_, chunk)| start.saturating_add(size) > chunk.size()) {
            // The first chunks are small, since most threads need little and should be cheap to start.
            let usual = 2048 << self.chunks.len().min(7);
            let layout = Layout::from_size_align(size.max(usual), Self::ALIGN).ok()?;
            self.chunks.make_room()?;
            self.chunks.push((memory::allocate(layout)?, layout));
            start = 0;
        }
        self.used = start + size;
        // SAFETY: the range is aligned, inside the chunk, and given out once. It is filled before it is shared.
        unsafe {
            let first = self.chunks.last()?.0.add(start).cast::<T>();
            (0..count).for_each(|index| first.add(index).write(make(index)));
            Some(Handle::new(NonNull::slice_from_raw_parts(first, count)))
        }
    }

    pub fn value<T>(&mut self, value: T) -> Option<Handle<T>> {
        let mut value = Some(value);
        self.slice(1, |_| value.take().expect("one value is made"))?.try_at(0)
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
pub struct Forever(std::mem::ManuallyDrop<Arena>);

impl Forever {
    pub const fn new() -> Self {
        Self(std::mem::ManuallyDrop::new(Arena::new()))
    }

    pub fn value<T>(&mut self, value: T) -> Option<&'static T> {
        // SAFETY: the arena is never dropped.
        Some(unsafe { self.0.value(value)?.pointer().as_ref() })
    }

    pub fn text(&mut self, text: &str) -> Option<&'static str> {
        let bytes = self.0.slice(text.len(), |index| text.as_bytes()[index])?;
        // SAFETY: the arena is never dropped.
        str::from_utf8(unsafe { bytes.pointer().as_ref() }).ok()
    }
}
