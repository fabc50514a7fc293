//! Pointers to a record and to its parts, which refer to each other and are all freed together.

use std::ops::{Deref, Range};
use std::ptr::NonNull;

/// Points to a static, or to something that lives as long as its record.
///
/// No lifetime can express that, since a record is freed when its thread or its `measure` ends. So one rule
/// stands in for it: a handle is kept only in that same record, by a call that is running in the record, or
/// while the record is in the runtime's list. `Record::destroy` frees nothing while such a call is running.
///
/// Handles are equal if they point to the same place.
#[repr(transparent)]
pub struct Handle<T: ?Sized>(NonNull<T>);

// SAFETY: a handle gives only shared access, as a reference does.
unsafe impl<T: Sync + ?Sized> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T: Sync + ?Sized> Sync for Handle<T> {}

impl<T: ?Sized> Handle<T> {
    /// # Safety
    /// The value must be initialised, and live for as long as the rule above lets a handle be kept.
    #[inline(always)]
    pub const unsafe fn new(target: NonNull<T>) -> Self {
        Self(target)
    }

    #[inline(always)]
    pub const fn of_static(target: &'static T) -> Self {
        Self(NonNull::from_ref(target))
    }

    #[inline(always)]
    pub const fn pointer(self) -> NonNull<T> {
        self.0
    }
}

impl<T> Handle<[T]> {
    #[inline(always)]
    pub fn try_at(self, index: usize) -> Option<Handle<T>> {
        // SAFETY: the index is inside the slice.
        if index < self.0.len() { Some(Handle(unsafe { self.0.cast::<T>().add(index) })) } else { None }
    }

    #[inline]
    pub fn at(self, index: usize) -> Handle<T> {
        self.try_at(index).expect("the index is inside the slice")
    }

    #[inline]
    pub fn part(self, range: Range<usize>) -> Option<Self> {
        self.get(range).map(|part| Self(NonNull::from_ref(part)))
    }

    pub fn each(self) -> impl Iterator<Item = Handle<T>> {
        (0..self.len()).map(move |index| self.at(index))
    }
}

impl<T: ?Sized> Deref for Handle<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: by the rule above, the value lives at least as long as this handle.
        unsafe { &*self.0.as_ptr() }
    }
}

impl<T: ?Sized> PartialEq for Handle<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.0.as_ptr(), other.0.as_ptr())
    }
}

impl<T: ?Sized> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Handle<T> {}
