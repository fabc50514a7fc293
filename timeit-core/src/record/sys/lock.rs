//! A lock that never allocates or poisons, that can be held across `fork`, and that a thread
//! cannot wait for while it holds it, as a signal handler would.

use std::cell::{Cell, UnsafeCell};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};
use std::time::Duration;

use super::os;

/// The order in which locks nest. None is held while the program's allocator is called.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(i8)]
pub enum Rank {
    Accounts = -5,
    Records,
    History,
    Catalog,
    Tickets,
    /// It is 0 so that the many batches start as zeros.
    Batch = 0,
    Totals,
    Pool,
}

thread_local! {
    /// The rank of the innermost lock that this thread holds or waits for.
    static HELD: Cell<Option<Rank>> = const { Cell::new(None) };
}

/// The program's own code finds this true only in a signal handler that has interrupted the recorder.
pub fn is_holding_a_lock() -> bool {
    HELD.get().is_some()
}

pub struct Lock<T> {
    raw: RawLock,
    rank: Rank,
    value: UnsafeCell<T>,
}

// SAFETY: the lock lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(rank: Rank, value: T) -> Self {
        Self { raw: RawLock(AtomicBool::new(false)), rank, value: UnsafeCell::new(value) }
    }

    /// `None` if waiting could deadlock, since this thread holds a lock that does not come before it.
    #[inline]
    pub fn lock(&self) -> Option<Guard<'_, T>> {
        let outer = os::with_locals(|| HELD.get());
        if outer >= Some(self.rank) {
            return None;
        }
        os::with_locals(|| HELD.set(Some(self.rank)));
        compiler_fence(SeqCst);
        self.raw.hold();
        Some(Guard { lock: self, outer })
    }

    pub fn raw(&self) -> &RawLock {
        &self.raw
    }
}

/// A lock without its value, which is all that `fork` needs.
pub struct RawLock(AtomicBool);

impl RawLock {
    pub fn is_held(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline]
    fn hold(&self) {
        if self.0.swap(true, Acquire) {
            self.wait();
        }
    }

    #[cold]
    fn wait(&self) {
        let (mut attempts, _kept) = (0u32, os::KeptError::new());
        while self.is_held() || self.0.swap(true, Acquire) {
            attempts = attempts.saturating_add(1);
            match attempts {
                0..100 => std::hint::spin_loop(),
                100..120 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }

    /// Holds locks that come in the order of their ranks. The thread must hold no other.
    pub fn hold_all<'a>(locks: impl Iterator<Item = &'a Self>) {
        HELD.set(Some(Rank::Pool));
        compiler_fence(SeqCst);
        locks.for_each(Self::hold);
    }

    /// # Safety
    /// This thread holds these locks from [`hold_all`](Self::hold_all).
    pub unsafe fn release_all<'a>(locks: impl Iterator<Item = &'a Self>) {
        locks.for_each(|lock| lock.0.store(false, Release));
        compiler_fence(SeqCst);
        HELD.set(None);
    }
}

pub struct Guard<'a, T> {
    lock: &'a Lock<T>,
    outer: Option<Rank>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.raw.0.store(false, Release);
        compiler_fence(SeqCst);
        os::with_locals(|| HELD.set(self.outer));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_refused_where_waiting_could_deadlock() {
        let [first, second, third] =
            [Rank::Accounts, Rank::Records, Rank::Catalog].map(|rank| Lock::new(rank, ()));
        let held = second.lock();
        assert_eq!([&first, &second, &third].map(|lock| lock.lock().is_some()), [false, false, true]);
        drop(held);
        assert!(first.lock().is_some() && !is_holding_a_lock());
    }
}
