//! The profiler's own memory. It comes from the [`Pool`], so it is not counted and never enters the
//! program's allocator. Every request may be refused, and the caller then records less.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::RefCell;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::cell::{Flag, SmallCounter};
use super::os;
use super::pool::Pool;

/// A refusal takes several system calls, so this many requests after one are not even made.
const REQUESTS_TO_SKIP: u32 = 1000;
/// What is set aside for the report at exit. It is never touched, so it takes address space only.
const RESERVE: Layout = Layout::new::<[u8; 4 << 20]>();

struct Supply {
    has_run_out: Flag,
    skips_left: SmallCounter,
    reserve: AtomicPtr<u8>,
}

static SUPPLY: Supply = Supply {
    has_run_out: Flag::new(false),
    skips_left: SmallCounter::new(0),
    reserve: AtomicPtr::new(std::ptr::null_mut()),
};

/// Whether something was ever left out for lack of memory.
pub fn has_run_out() -> bool {
    SUPPLY.has_run_out.get()
}

/// Makes the next request really ask, whatever became of the last.
pub fn try_again() {
    SUPPLY.skips_left.set(0);
}

/// Sets memory aside, so that a program that has used up all the rest still gets a report.
pub fn keep_reserve() {
    // SAFETY: the size is not zero.
    SUPPLY.reserve.store(unsafe { Pool.alloc(RESERVE) }, Ordering::Release);
}

pub fn release_reserve() {
    if let Some(reserve) = NonNull::new(SUPPLY.reserve.swap(std::ptr::null_mut(), Ordering::Acquire)) {
        // SAFETY: `keep_reserve` made the block, and the swap gave it to this thread alone.
        unsafe { free(reserve, RESERVE) }
    }
}

#[cold]
fn request<T>(ask: impl FnOnce() -> Option<T>) -> Option<T> {
    if let Some(left) = SUPPLY.skips_left.get().checked_sub(1) {
        SUPPLY.skips_left.set(left);
        return None;
    }
    let _kept = os::KeptError::new();
    let answer = ask();
    if answer.is_none() {
        SUPPLY.has_run_out.set(true);
        SUPPLY.skips_left.set(REQUESTS_TO_SKIP);
    }
    answer
}

pub fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    request(|| NonNull::new(unsafe { Pool.alloc(layout) }))
}

/// # Safety
/// [`allocate`] made the block with this layout, and nothing uses it any more.
pub unsafe fn free(block: NonNull<u8>, layout: Layout) {
    // SAFETY: passed on to the caller.
    unsafe { Pool.dealloc(block.as_ptr(), layout) }
}

#[cfg(feature = "enabled")]
mod inner {
    use std::hash::BuildHasherDefault;

    use super::Pool;

    pub type List<T> = allocator_api2::vec::Vec<T, Pool>;
    pub type Map<K, V> = hashbrown::HashMap<K, V, BuildHasherDefault<timeit_profile::QuickHasher>, Pool>;

    pub const fn list<T>() -> List<T> {
        List::new_in(Pool)
    }

    pub const fn map<K, V>() -> Map<K, V> {
        Map::with_hasher_in(BuildHasherDefault::new(), Pool)
    }
}

/// Nothing is recorded in this build, so these stay empty.
#[cfg(not(feature = "enabled"))]
mod inner {
    pub type List<T> = Vec<T>;
    pub type Map<K, V> = timeit_profile::QuickMap<K, V>;

    pub const fn list<T>() -> List<T> {
        Vec::new()
    }

    pub const fn map<K, V>() -> Map<K, V> {
        Map::with_hasher(std::hash::BuildHasherDefault::new())
    }
}

/// A vector without the methods that abort when memory runs out.
pub struct List<T>(inner::List<T>);

impl<T> List<T> {
    pub const fn new() -> Self {
        Self(inner::list())
    }

    /// After this, one push cannot fail.
    #[inline]
    pub fn make_room(&mut self) -> Option<()> {
        if self.0.len() < self.0.capacity() { Some(()) } else { request(|| self.0.try_reserve(1).ok()) }
    }

    #[inline]
    pub fn push(&mut self, value: T) -> Option<()> {
        self.make_room().map(|()| self.0.push(value))
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    pub fn swap_remove(&mut self, index: usize) -> T {
        self.0.swap_remove(index)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Takes as many as there is memory for.
impl<T> Extend<T> for List<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        values.into_iter().try_for_each(|value| self.push(value));
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut list = Self::new();
        list.extend(values);
        list
    }
}

impl<T: Clone> Clone for List<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// One thread's stack. A signal handler that interrupts a push or a pop can do neither.
pub struct Stack<T>(RefCell<List<T>>);

impl<T> Stack<T> {
    pub const fn new() -> Self {
        Self(RefCell::new(List::new()))
    }

    #[inline]
    pub fn push(&self, value: T) -> Option<()> {
        self.0.try_borrow_mut().ok()?.push(value)
    }

    #[inline]
    pub fn pop(&self) -> Option<T> {
        self.0.try_borrow_mut().ok()?.0.pop()
    }
}

/// A hash map without the methods that abort when memory runs out.
pub struct Map<K, V>(inner::Map<K, V>);

impl<K: Eq + Hash, V> Map<K, V> {
    pub const fn new() -> Self {
        Self(inner::map())
    }

    /// After this, one insertion cannot fail.
    pub fn make_room(&mut self) -> Option<()> {
        if self.0.len() < self.0.capacity() { Some(()) } else { request(|| self.0.try_reserve(1).ok()) }
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<()> {
        self.make_room().map(|()| _ = self.0.insert(key, value))
    }

    pub fn get_or_default(&mut self, key: K) -> Option<&mut V>
    where
        V: Default,
    {
        match self.make_room() {
            Some(()) => Some(self.0.entry(key).or_default()),
            None => self.0.get_mut(&key),
        }
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.0.get_mut(key)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(key)
    }

    pub fn retain(&mut self, keep: impl FnMut(&K, &mut V) -> bool) {
        self.0.retain(keep);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// Only shared access is given, through which nothing can allocate.
impl<K, V> Deref for Map<K, V> {
    type Target = inner::Map<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K: Eq + Hash, V> Default for Map<K, V> {
    fn default() -> Self {
        Self::new()
    }
}
