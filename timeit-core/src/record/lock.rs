//! A lock that never allocates or poisons, and that can be held across `fork`.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

pub(super) struct Lock<T> {
    pub latch: Latch,
    value: UnsafeCell<T>,
}

// SAFETY: the latch lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { latch: Latch(AtomicBool::new(false)), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        self.latch.hold();
        Guard(self)
    }
}

pub(super) struct Latch(AtomicBool);

impl Latch {
    #[inline]
    fn try_hold(&self) -> bool {
        !self.0.swap(true, Acquire)
    }

    #[inline]
    pub fn hold(&self) {
        if !self.try_hold() {
            self.wait();
        }
    }

    #[cold]
    fn wait(&self) {
        let mut attempts = 0u32;
        while self.0.load(Relaxed) || !self.try_hold() {
            attempts = attempts.saturating_add(1);
            match attempts {
                0..100 => std::hint::spin_loop(),
                100..120 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }

    /// # Safety
    /// The caller holds the latch, and keeps no reference to what it guards.
    #[inline]
    pub unsafe fn release(&self) {
        self.0.store(false, Release);
    }
}

pub(super) struct Guard<'a, T>(&'a Lock<T>);

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the latch.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the latch.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the guard holds the latch, and references to the value borrow the guard.
        unsafe { self.0.latch.release() }
    }
}
