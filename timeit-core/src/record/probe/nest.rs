//! The guards of a loop nest that may be fused. It counts in local variables, and each probe tests a local flag.
//!
//! The optimiser makes a version of the loop without the probes only if they are small, so all that
//! they do is out of line.

#![expect(improper_ctypes_definitions, reason = "they are `extern \"C\"` only so as not to unwind")]

use std::cell::Cell;

use super::body::{self, Body, Host};
use super::iterators::is_plain;
use crate::record::sys::Handle;
use crate::record::thread::{Chunk, ChunkEnd, NestLayout, active};
use crate::record::tree::Row;

/// What a nest of `K` rows has done in its current chunk.
#[derive(Clone, Copy)]
#[repr(C)]
struct Progress<const K: usize> {
    chunk: Chunk,
    /// One for each row. They wrap, and the recorder works out the rows' calls from them.
    counters: [u16; K],
    /// With no more than eight bytes to copy or clear, the optimiser packs the counters into one integer.
    _filler: [u16; 4],
}

impl<const K: usize> Progress<K> {
    #[inline(always)]
    fn new(chunk: Chunk) -> Self {
        let mut progress = const { Self { chunk: Chunk::FUSED, counters: [0; K], _filler: [0; 4] } };
        progress.chunk = chunk;
        progress
    }
}

/// Ends a nest's last chunk when it is dropped.
///
/// It is apart from the [`Nest`] because the optimiser inlines only the smallest drops on the way to a
/// panic. Counters whose drop is not inlined stay in memory, and then keep the loop from being vectorised.
pub struct NestExit<const K: usize> {
    /// The row of the outermost loop.
    own: Handle<Row>,
    layout: &'static NestLayout,
    progress: Cell<Progress<K>>,
}

impl<const K: usize> NestExit<K> {
    /// The loop's own row must be current.
    #[inline(always)]
    pub fn new(host: impl Host, layout: &'static NestLayout) -> Self {
        let progress = Cell::new(Progress::new(Chunk::FUSED));
        Self { own: host.rows::<1>(layout.own_slot).at(0), layout, progress }
    }

    /// Returns the next chunk.
    #[cold]
    #[inline(never)]
    extern "C" fn end_chunk(&self, end: ChunkEnd) -> Chunk {
        // SAFETY: a nest stays on its thread, and the recorder does not call back into it.
        let Progress { chunk, counters, .. } = unsafe { &mut *self.progress.as_ptr() };
        end_chunk(self.own, self.layout, *chunk, counters, end)
    }
}

impl<const K: usize> Drop for NestExit<K> {
    #[inline]
    fn drop(&mut self) {
        self.end_chunk(ChunkEnd::Exit);
    }
}

/// A running nest with `K` rows.
pub struct Nest<'a, const K: usize> {
    exit: &'a NestExit<K>,
    /// The first of `K`.
    first_row: Handle<Row>,
    progress: Cell<Progress<K>>,
}

impl<'a, const K: usize> Nest<'a, K> {
    /// Begins the first chunk.
    #[inline(always)]
    pub fn new(host: impl Host, exit: &'a NestExit<K>) -> Self {
        let (own, rows) = (exit.own, host.rows::<K>(exit.layout.first_slot));
        let is_fused = own.detail.fuses().get() && active().current() == own;
        let chunk = if is_fused { Chunk::FUSED } else { enter(own) };
        Self { exit, first_row: rows.at(0), progress: Cell::new(Progress::new(chunk)) }
    }

    /// Reads or changes a part of the progress in place.
    #[inline(always)]
    fn with<T>(&self, use_it: impl FnOnce(&mut Progress<K>) -> T) -> T {
        // SAFETY: a nest stays on its thread, and each closure below only does arithmetic.
        use_it(unsafe { &mut *self.progress.as_ptr() })
    }

    /// Changes a row's counter.
    #[inline(always)]
    pub fn count(&self, row: usize, change: i16) {
        self.with(|Progress { counters, .. }| counters[row] = counters[row].wrapping_add_signed(change));
    }

    /// How often a loop has turned in this chunk, which the first row of its body counts.
    #[inline(always)]
    pub(super) fn turns(&self, first_row: usize) -> u16 {
        self.with(|progress| progress.counters[first_row])
    }

    /// Begins another chunk if this loop has used up the current one. Returns how often it may turn.
    #[inline(always)]
    pub fn make_room(&self, first_row: usize) -> u16 {
        if self.turns(first_row) >= self.with(|progress| progress.chunk.most_turns) {
            self.end_chunk(ChunkEnd::UsedUp);
        }
        self.with(|progress| progress.chunk.most_turns) - self.turns(first_row)
    }

    #[inline(always)]
    pub(super) fn is_probed(&self) -> bool {
        self.with(|progress| progress.chunk.is_probed)
    }

    /// Goes before a `for` that does not run by [`Items`](super::Items).
    #[inline(always)]
    pub fn check_iterator<T: IntoIterator>(&self, _: &T, closures: u8) {
        if !is_plain::<T::IntoIter>(closures) {
            self.keep_probes();
        }
    }

    /// Gives the nest its probes for good.
    #[inline(always)]
    pub(super) fn keep_probes(&self) {
        self.end_chunk(ChunkEnd::ForeignIterator);
        self.with(|progress| progress.chunk.is_probed = true);
    }

    #[inline(always)]
    fn end_chunk(&self, end: ChunkEnd) {
        self.exit.progress.set(self.progress.get());
        self.progress.set(Progress::new(self.exit.end_chunk(end)));
    }
}

impl<const K: usize> Body for &Nest<'_, K> {
    #[inline(always)]
    fn at(self, row: usize) {
        if self.is_probed() && row < K {
            // SAFETY: the row is one of the `K`.
            unsafe { probe::<true>(self.first_row, row) }
        }
    }

    /// A number past the nest's rows stands for the outermost loop's own.
    #[inline(always)]
    fn back(self, row: usize) {
        if self.is_probed() {
            let (first, row) = if row < K { (self.first_row, row) } else { (self.exit.own, 0) };
            // SAFETY: it is one of the `K` rows, or the given one itself.
            unsafe { probe::<false>(first, row) }
        }
    }
}

impl<const K: usize> Drop for Nest<'_, K> {
    #[inline(always)]
    fn drop(&mut self) {
        self.exit.progress.set(self.progress.get());
    }
}

/// Begins a drop row of a nest when dropped. With the row in a field, the optimiser would learn which counter
/// this changes too late to vectorise the loop.
pub struct NestDrop<'a, const K: usize, const ROW: usize>(pub &'a Nest<'a, K>);

impl<const K: usize, const ROW: usize> Drop for NestDrop<'_, K, ROW> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.count(ROW, 1);
        self.0.at(ROW);
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter(own: Handle<Row>) -> Chunk {
    let record = active();
    if record.records_in(own) { record.begin_chunk(record.routed(own)) } else { Chunk::FUSED }
}

/// Begins the row that is `number` rows after `first`, if it `COUNTS`, or else goes back to it. A caller that
/// worked out each row's address would keep them all in its stack frame.
///
/// # Safety
/// That row must be in the same slice as `first`.
#[cold]
#[inline(never)]
unsafe extern "C" fn probe<const COUNTS: bool>(first: Handle<Row>, number: usize) {
    // SAFETY: by the caller's promise. The nest's handle is of the whole slice.
    let (row, record) = (unsafe { Handle::new(first.pointer().add(number)) }, active());
    // A coroutine may have changed the active record since the nest began.
    match (COUNTS, row.frame().root == record.root) {
        (true, true) => body::begin(record, row),
        (true, false) => body::begin_slowly(row),
        (false, true) => body::resume(record, row),
        (false, false) => body::resume_slowly(row),
    }
}

/// Returns the next chunk.
#[inline(never)]
extern "C" fn end_chunk(
    own: Handle<Row>,
    layout: &NestLayout,
    chunk: Chunk,
    counters: &mut [u16],
    end: ChunkEnd,
) -> Chunk {
    let record = active();
    if !record.records_in(own) {
        return chunk;
    }
    record.end_chunk(record.routed(own), layout, chunk.is_probed, counters, end)
}
