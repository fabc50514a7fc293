//! Lets an innermost loop of a nest pause, so that its chunk can end.
//!
//! The loop goes inside another, each turn of which is one run. Nothing changes the nest's flag during a run,
//! so the optimiser can make a version of it without probes, and vectorise that.

use std::cell::Cell;
use std::num::Wrapping;
use std::ops::{Add, Sub};

use super::iterators::is_plain;
use super::nest::Nest;
use crate::record::thread::Chunk;

/// As many turns as a counter of one byte can hold, in whole vectors.
const SHORT_RUN: u16 = 224;
const _: () = assert!(Chunk::MOST_TURNS < u16::MAX - SHORT_RUN, "no counter may wrap");

/// One run of a `while` or a `loop`, whose turns the row `ROW` counts.
pub struct Run<'a, const K: usize, const ROW: usize> {
    nest: &'a Nest<'a, K>,
    pause_at: u16,
    /// The same. If the optimiser could see that, it would give the loop a second way out for a pause, and
    /// then not vectorise a sum in it.
    hidden_pause_at: u16,
}

impl<'a, const K: usize, const ROW: usize> Run<'a, K, ROW> {
    /// Begins a run.
    #[inline(always)]
    pub fn new(nest: &'a Nest<'a, K>) -> Self {
        let pause_at = nest.make_room(ROW) + nest.turns(ROW);
        Self { nest, pause_at, hidden_pause_at: std::hint::black_box(pause_at) }
    }

    /// Whether another turn may begin.
    #[inline(always)]
    pub fn goes_on(&self) -> bool {
        self.nest.turns(ROW) != self.pause_at
    }

    /// After the inner loop has ended, tells whether it has only paused.
    #[inline(always)]
    pub fn has_paused(&self) -> bool {
        self.nest.turns(ROW) == self.hidden_pause_at
    }
}

/// What a `for` iterates over, run by run.
pub struct Items<I> {
    iterator: I,
    /// How many items later runs will have, if the iterator is plain and knows that. Any other is only
    /// asked for its items, in one run with probes.
    left: Option<usize>,
    /// A short loop is one run, so that one of a constant length can still be unrolled.
    is_short: bool,
}

impl<I: Iterator> Items<I> {
    /// Takes the place of `into_iter` in a loop whose header has this many arithmetic closures.
    #[inline(always)]
    pub fn new(items: impl IntoIterator<IntoIter = I>, closures: u8) -> Self {
        let iterator = items.into_iter();
        let bounds = if is_plain::<I>(closures) { iterator.size_hint() } else { (0, None) };
        let left = bounds.1.filter(|&most| most == bounds.0);
        Self { iterator, left, is_short: bounds.0 <= SHORT_RUN.into() }
    }

    /// Begins a run, whose turns this row counts. One with counters of one byte must be short.
    #[inline(always)]
    pub fn run<const K: usize>(
        &mut self,
        nest: &Nest<K>,
        row: usize,
        counts_in_bytes: bool,
    ) -> RunItems<'_, I> {
        let room = nest.make_room(row).min(if counts_in_bytes { SHORT_RUN } else { u16::MAX });
        let length = match &mut self.left {
            Some(left) => {
                let length = if self.is_short { *left } else { usize::from(room).min(*left) };
                *left -= length;
                length as u64
            }
            None => {
                nest.keep_probes();
                u64::MAX
            }
        };
        RunItems { iterator: &mut self.iterator, left: length, is_probed: nest.is_probed() }
    }

    /// After a run, tells whether there is another.
    #[inline(always)]
    pub fn has_paused(&mut self) -> bool {
        if self.left == Some(0) {
            // The plain loop asks once more, at which a `zip` may take one more item from its first half.
            self.iterator.next();
        }
        !self.is_short && self.left > Some(0)
    }
}

/// The items of one run.
pub struct RunItems<'a, I> {
    iterator: &'a mut I,
    left: u64,
    is_probed: bool,
}

impl<I: Iterator> Iterator for RunItems<'_, I> {
    type Item = I::Item;

    /// Without probes, `left` takes the place of the iterator's own test for its end. With both tests in
    /// each turn, a tight loop that is not vectorised takes up to twice as long.
    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.left = self.left.checked_sub(1)?;
        if self.is_probed {
            return self.iterator.next();
        }
        // SAFETY: `run` gives a run probes unless its iterator is one of std's, whose exact length is true and
        // from which all runs together take no more than that.
        unsafe {
            // The optimiser must know this first, or a range would step by the result of its test.
            std::hint::assert_unchecked(self.iterator.size_hint().1 != Some(0));
            Some(self.iterator.next().unwrap_unchecked())
        }
    }
}

/// Counts for the row `ROW` during one run, in a type of the attribute's choice, since that decides how the
/// loop is vectorised. The row's counter only goes up, or if `SIGN` is -1 only down.
pub struct RunCounter<'a, T: Copy + Into<u64>, const K: usize, const ROW: usize, const SIGN: i16> {
    nest: &'a Nest<'a, K>,
    size: Cell<Wrapping<T>>,
}

impl<'a, T: Copy + From<u8> + Into<u64>, const K: usize, const ROW: usize, const SIGN: i16>
    RunCounter<'a, T, K, ROW, SIGN>
where
    Wrapping<T>: Add<Output = Wrapping<T>> + Sub<Output = Wrapping<T>>,
{
    /// It adds its count to the nest's when it is dropped.
    #[inline(always)]
    pub fn new(nest: &'a Nest<'a, K>) -> Self {
        Self { nest, size: Cell::new(Wrapping(0.into())) }
    }

    /// Changes the row's count by 1 or -1.
    #[inline(always)]
    pub fn count(&self, change: i16) {
        let (size, one) = (self.size.get(), Wrapping(1.into()));
        self.size.set(if change == SIGN { size + one } else { size - one });
    }
}

impl<T: Copy + Into<u64>, const K: usize, const ROW: usize, const SIGN: i16> Drop
    for RunCounter<'_, T, K, ROW, SIGN>
{
    #[inline(always)]
    fn drop(&mut self) {
        self.nest.count(ROW, (self.size.get().0.into() as i16).wrapping_mul(SIGN));
    }
}
