//! Values that one thread writes and others may read. They compile to plain loads and stores.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

/// A relaxed load or store of an atomic word. Unoptimised, each would be two calls, and most of a probe's time.
#[cfg(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64", not(miri)))]
macro_rules! relaxed {
    (load $word:expr) => {{
        let value;
        // SAFETY: the word is an atomic, and an aligned `mov` is what a relaxed load is on this processor.
        unsafe { std::arch::asm!("mov {}, [{}]", out(reg) value, in(reg) $word, options(nostack, preserves_flags)) };
        value
    }};
    (store $word:expr, $value:expr) => {
        // SAFETY: likewise for a store.
        unsafe { std::arch::asm!("mov [{}], {}", in(reg) $word, in(reg) $value, options(nostack, preserves_flags)) }
    };
}

#[cfg(not(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64", not(miri))))]
macro_rules! relaxed {
    (load $word:expr) => {
        $word.load(Relaxed)
    };
    (store $word:expr, $value:expr) => {
        $word.store($value, Relaxed)
    };
}

macro_rules! cells {
    ($($name:ident($atomic:ty) of $value:ty;)*) => {$(
        #[derive(Default)]
        pub struct $name($atomic);

        impl $name {
            pub const fn new(value: $value) -> Self {
                Self(<$atomic>::new(value))
            }

            #[inline(always)]
            pub fn get(&self) -> $value {
                self.0.load(Relaxed)
            }

            #[inline(always)]
            pub fn set(&self, value: $value) {
                self.0.store(value, Relaxed);
            }
        }
    )*};
}

cells! {
    SmallCounter(AtomicU32) of u32;
    Flag(AtomicBool) of bool;
}

#[derive(Default)]
#[repr(transparent)]
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        relaxed!(load & self.0)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        relaxed!(store & self.0, value);
    }

    /// A plain read, which the compiler can fold into a comparison.
    ///
    /// # Safety
    /// No other thread may write the counter.
    #[inline(always)]
    pub unsafe fn get_as_writer(&self) -> u64 {
        // SAFETY: a read races only with a write, and an atomic has the layout of its value.
        unsafe { *(&raw const self.0 as *const u64) }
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

/// A reference that can be replaced. Whoever gets it sees the value as it was when it was set.
#[repr(transparent)]
pub struct Link<T: 'static>(AtomicPtr<T>);

impl<T> Link<T> {
    pub const fn new(target: &'static T) -> Self {
        Self(AtomicPtr::new(target as *const T as *mut T))
    }

    /// For the thread that sets it, and for links that are not changed once they are published.
    #[inline(always)]
    pub fn get(&self) -> &'static T {
        let target: *mut T = relaxed!(load & self.0);
        // SAFETY: only `&'static T` is ever stored.
        unsafe { &*target }
    }

    #[inline(always)]
    pub fn set(&self, target: &'static T) {
        relaxed!(store & self.0, target as *const T as *mut T);
    }

    /// Sets it to a new value, for other threads to [`acquire`](Self::acquire).
    pub fn publish(&self, target: &'static T) {
        self.0.store(target as *const T as *mut T, Release);
    }

    pub fn acquire(&self) -> &'static T {
        // SAFETY: as in `get`.
        unsafe { &*self.0.load(Acquire) }
    }

    /// Makes no reference, so any thread may compare it.
    pub fn address(&self) -> usize {
        self.0.load(Relaxed).addr()
    }

    /// Makes no reference, so any thread may call it.
    pub fn copy(&self, other: &Self) {
        self.0.store(other.0.load(Relaxed), Relaxed);
    }
}
