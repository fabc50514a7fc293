//! The few callees that a row remembers, so that a probe finds their rows without a search.
//!
//! In a large program most of a probe's time is the wait for its row to come from the cache. So the
//! calls of a fused function are counted in a [`Leaf`], of which four fit where one row would.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::site::Site;
use crate::record::sys::{Counter, Handle};

/// A way is one place for a callee. This many fit in what is left of a row's cache line.
const WAYS: usize = 4;

/// Each way points to the rows of a frame or to a leaf. Rows start with the address of their site, and a
/// leaf with that address plus one, so one comparison finds either.
pub struct Callees<R>([AtomicPtr<usize>; WAYS], PhantomData<fn() -> R>);

#[repr(C)]
pub struct Leaf {
    /// One more than its site's address.
    key: usize,
    pub calls: Counter,
}

/// What a vacant way points to.
static NO_LEAF: Leaf = Leaf { key: 0, calls: Counter::new(0) };

impl Leaf {
    #[inline(always)]
    fn key(site: &Site) -> usize {
        (site as *const Site).wrapping_byte_add(1) as usize
    }

    pub(super) fn new(site: &Site) -> Self {
        Self { key: Self::key(site), calls: Counter::new(0) }
    }
}

impl<R> Callees<R> {
    const VACANT: *mut usize = (&raw const NO_LEAF).cast_mut().cast();

    pub(super) const fn new() -> Self {
        Self([const { AtomicPtr::new(Self::VACANT) }; WAYS], PhantomData)
    }

    /// Where a way points, and the word there.
    #[inline(always)]
    fn way(&self, hint: usize) -> (*mut usize, usize) {
        let target = self.0[hint % WAYS].load(Relaxed);
        // SAFETY: it is a leaf or rows of the same record, whose first word never changes.
        (target, unsafe { *target })
    }

    /// The first row of the site's frame, if it is in the way that `hint` picks. The others follow it in memory.
    #[inline(always)]
    pub fn get(&self, site: &Site, hint: usize) -> Option<Handle<R>> {
        let (target, key) = self.way(hint);
        // SAFETY: only rows start with the address of a site.
        (key == site.address()).then(|| unsafe { Handle::new(NonNull::new_unchecked(target.cast())) })
    }

    #[inline(always)]
    pub fn get_leaf(&self, site: &Site, hint: usize) -> Option<Handle<Leaf>> {
        let (target, key) = self.way(hint);
        // SAFETY: only leaves start with an odd word.
        (key == Leaf::key(site)).then(|| unsafe { Handle::new(NonNull::new_unchecked(target.cast())) })
    }

    /// Tries every way, for a callee whose own way another has taken.
    #[inline]
    pub fn find(&self, site: &Site) -> Option<Handle<R>> {
        (0..WAYS).find_map(|offset| self.get(site, site.hint() + offset))
    }

    #[inline]
    pub fn find_leaf(&self, site: &Site) -> Option<Handle<Leaf>> {
        (0..WAYS).find_map(|offset| self.get_leaf(site, site.hint() + offset))
    }

    /// # Safety
    /// The rows must be this record's, and start with the site's address.
    pub(super) unsafe fn remember(&self, site: &Site, rows: Handle<[R]>) {
        self.put(site, rows.pointer().as_ptr().cast());
    }

    /// The leaf must be this record's.
    pub(super) fn remember_leaf(&self, site: &Site, leaf: Handle<Leaf>) {
        self.put(site, leaf.pointer().as_ptr().cast());
    }

    fn put(&self, site: &Site, target: *mut usize) {
        let is_free = |&way: &usize| [0, site.address()].contains(&(self.way(way).1 & !1));
        let way = (site.hint()..site.hint() + WAYS).find(is_free).unwrap_or(site.hint());
        self.0[way % WAYS].store(target, Relaxed);
    }

    pub(super) fn forget_leaves(&self) {
        (0..WAYS)
            .filter(|&way| self.way(way).1 % 2 == 1)
            .for_each(|way| self.0[way].store(Self::VACANT, Relaxed));
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        (0..WAYS).all(|way| self.way(way).1 != 0)
    }

    pub(super) fn is_empty(&self) -> bool {
        (0..WAYS).all(|way| self.way(way).1 == 0)
    }
}
