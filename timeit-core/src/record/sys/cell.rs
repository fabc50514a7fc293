//! Values that one thread writes and others may read. They compile to plain loads and stores.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use super::handle::Handle;

/// A relaxed load or store of an atomic word. Unoptimised, each would be two calls, and most of a probe's time.
#[cfg(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64"))]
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

#[cfg(not(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64")))]
macro_rules! relaxed {
    (load $word:expr) => {
        $word.load(Relaxed)
    };
    (store $word:expr, $value:expr) => {
        $word.store($value, Relaxed)
    };
}

/// Lets no later instruction begin until every earlier one has ended.
#[inline(always)]
pub fn stop_speculation() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction only waits.
    unsafe {
        std::arch::asm!("lfence", options(nostack, preserves_flags))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instructions only wait.
    unsafe {
        std::arch::asm!("dsb ish", "isb", options(nostack, preserves_flags))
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

/// A handle that can be replaced. It may hold none only if it is `OPTIONAL`.
#[repr(transparent)]
pub struct Link<T, const OPTIONAL: bool = false>(AtomicPtr<T>);

pub type OptionalLink<T> = Link<T, true>;

impl<T, const OPTIONAL: bool> Link<T, OPTIONAL> {
    pub const fn new(target: Handle<T>) -> Self {
        Self(AtomicPtr::new(target.pointer().as_ptr()))
    }

    #[inline(always)]
    pub fn set(&self, target: Handle<T>) {
        relaxed!(store & self.0, target.pointer().as_ptr());
    }

    /// Sets it so that another thread that [acquires](OptionalLink::acquire) it sees the whole value.
    pub fn publish(&self, target: Handle<T>) {
        self.0.store(target.pointer().as_ptr(), Release);
    }
}

impl<T> Link<T> {
    /// Any thread may compare or copy the handle. To follow it, a thread must have seen the value being made.
    #[inline(always)]
    pub fn get(&self) -> Handle<T> {
        let target: *mut T = relaxed!(load & self.0);
        // SAFETY: only handles are stored, and a handle has the layout of its pointer.
        unsafe { std::mem::transmute(target) }
    }
}

impl<T> OptionalLink<T> {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn clear(&self) {
        self.0.store(std::ptr::null_mut(), Relaxed);
    }

    /// For the thread that sets it.
    #[inline(always)]
    pub fn get(&self) -> Option<Handle<T>> {
        // SAFETY: only handles and null are stored.
        NonNull::new(self.0.load(Relaxed)).map(|target| unsafe { Handle::new(target) })
    }

    /// For any thread.
    pub fn acquire(&self) -> Option<Handle<T>> {
        // SAFETY: as in `get`.
        NonNull::new(self.0.load(Acquire)).map(|target| unsafe { Handle::new(target) })
    }
}
