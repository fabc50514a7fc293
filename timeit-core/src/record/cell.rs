//! Values that one thread writes and others may read. They compile to plain loads and stores.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

#[derive(Default)]
#[repr(transparent)]
pub(super) struct Counter(AtomicU64);

impl Counter {
    pub const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// A plain read, which the compiler can fold into a comparison.
    ///
    /// # Safety
    /// No other thread may write the counter.
    #[inline(always)]
    pub unsafe fn get_as_writer(&self) -> u64 {
        // SAFETY: a read races only with a write.
        unsafe { *self.0.as_ptr() }
    }

    /// Not an atomic addition: there is one writer.
    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    #[inline]
    pub fn take(&self) -> u64 {
        let value = self.get();
        self.set(0);
        value
    }
}

pub(super) struct Flag(AtomicBool);

impl Flag {
    pub const fn new(value: bool) -> Self {
        Self(AtomicBool::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

/// A reference that can be replaced.
///
/// The writer puts a release fence between making a value and linking to it, and a reader on
/// another thread puts an acquire fence between `get` and its use of the value.
#[repr(transparent)]
pub(super) struct Link<T: 'static>(AtomicPtr<T>);

impl<T> Link<T> {
    pub const fn new(target: &'static T) -> Self {
        Self(AtomicPtr::new(std::ptr::from_ref(target).cast_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: only `&'static T` is ever stored.
        unsafe { &*self.0.load(Relaxed) }
    }

    /// Makes no reference, so it needs no fence.
    pub fn copy(&self, other: &Self) {
        self.0.store(other.0.load(Relaxed), Relaxed);
    }

    #[inline(always)]
    pub fn set(&self, target: &'static T) {
        self.0.store(std::ptr::from_ref(target).cast_mut(), Relaxed);
    }
}
