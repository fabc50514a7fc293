//! The guards of a loop nest that may be fused. It counts in local variables, and each probe is a test of one.
//!
//! The optimiser makes a version of the loop without the probes only if they are small, so all that
//! they do is out of line.

#![expect(improper_ctypes_definitions, reason = "they are `extern \"C\"` only so as not to unwind")]

use std::cell::Cell;

use super::body::{Body, Host, begin_if_fast};
use crate::record::sys::Handle;
use crate::record::thread::{Record, Run, active};
use crate::record::tree::Row;

/// Adds a nest's `C` counters to its rows when it is dropped.
///
/// It is apart from the [`Nest`] because the optimiser inlines only the smallest drops on the way to a
/// panic. Counters whose drop is not inlined stay in memory, and then keep the loop from being vectorised.
pub struct NestExit<const C: usize> {
    own: Handle<Row>,
    table: &'static [u8],
    run: Cell<u8>,
    counters: Cell<[u64; C]>,
    former: Cell<u64>,
}

impl<const C: usize> NestExit<C> {
    /// `own` is the slot of the loop's row, which is current.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(host: impl Host, own: usize, table: &'static [u8]) -> Self {
        let own = host.rows::<1>(own).at(0);
        Self { own, table, run: Cell::new(0), counters: Cell::new([0; C]), former: Cell::new(0) }
    }
}

impl<const C: usize> Drop for NestExit<C> {
    #[inline]
    fn drop(&mut self) {
        leave(self.own, self.run.get(), self.table, self.counters.get_mut());
    }
}

/// A running nest with `K` rows.
pub struct Nest<'a, const K: usize, const C: usize> {
    exit: &'a NestExit<C>,
    own: Handle<Row>,
    inner: Handle<[Row]>,
    /// A [`Run`]. As a number of unknown range, it stays one value from turn to turn in the optimiser's eyes.
    run: Cell<u8>,
    counters: Cell<[u64; C]>,
    former: Cell<u64>,
}

impl<'a, const K: usize, const C: usize> Nest<'a, K, C> {
    /// Its rows begin at the slot `first`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(host: impl Host, first: usize, exit: &'a NestExit<C>) -> Self {
        let (own, inner) = (exit.own, host.rows::<K>(first));
        let is_fused = own.detail.fuses().get() && active().current() == own;
        let run = Cell::new(if is_fused { Run::Fused as u8 } else { enter(own, inner) });
        Self { exit, own, inner, run, counters: Cell::new([0; C]), former: Cell::new(0) }
    }

    /// Whether its probes do anything.
    #[inline(always)]
    pub fn is_probed(&self) -> bool {
        self.run.get() < Run::Fused as u8
    }

    /// Adds one to a counter.
    #[inline(always)]
    pub fn raise(&self, counter: usize) {
        let counter = &self.counters.as_array_of_cells()[counter];
        counter.set(counter.get().wrapping_add(1));
    }

    /// As `raise`, at the start of a block. In a loop's body the counter goes up evenly, but the optimiser
    /// takes it for a sum and gives it vector lanes, unless its former value is needed too.
    #[inline(always)]
    pub fn raise_at_start(&self, counter: usize) {
        self.former.set(self.counters.as_array_of_cells()[counter].get());
        self.raise(counter);
    }

    /// Takes one from a counter.
    #[inline(always)]
    pub fn lower(&self, counter: usize) {
        let counter = &self.counters.as_array_of_cells()[counter];
        counter.set(counter.get().wrapping_sub(1));
    }

    /// Ends a turn of the outermost loop, after which it may be fused.
    #[inline(always)]
    pub fn lap(&self) {
        self.run.set(lap(self.own));
    }
}

impl<const K: usize, const C: usize> Body for &Nest<'_, K, C> {
    #[inline(always)]
    fn at(self, slot: usize) {
        if self.is_probed() {
            begin(self.inner.at(slot));
        }
    }

    /// A slot past the nest's is that of the loop's own row.
    #[inline(always)]
    fn back(self, slot: usize) {
        if self.is_probed() {
            resume(if slot < K { self.inner.at(slot) } else { self.own });
        }
    }
}

impl<const K: usize, const C: usize> Drop for Nest<'_, K, C> {
    #[inline(always)]
    fn drop(&mut self) {
        self.exit.run.set(self.run.get());
        self.exit.former.set(self.former.get());
        self.exit.counters.set(self.counters.get());
    }
}

#[cold]
#[inline(never)]
extern "C" fn enter(own: Handle<Row>, inner: Handle<[Row]>) -> u8 {
    active().enter_nest(own, inner) as u8
}

#[cold]
#[inline(never)]
extern "C" fn begin(row: Handle<Row>) {
    let record = active();
    if !(is_ordinary(record, row) && begin_if_fast(record, row)) {
        probe_on_trial(row, true);
    }
}

#[cold]
#[inline(never)]
extern "C" fn resume(row: Handle<Row>) {
    let record = active();
    if is_ordinary(record, row) && record.is_fast(row) {
        record.set_current(row);
    } else {
        probe_on_trial(row, false);
    }
}

#[inline(always)]
fn is_ordinary(record: Handle<Record>, row: Handle<Row>) -> bool {
    row.frame().root == record.root && row.detail.trial().is_none_or(|trial| trial.is_over())
}

#[inline(never)]
extern "C" fn probe_on_trial(row: Handle<Row>, counts: bool) {
    let record = active();
    if record.records_in(row) {
        record.probe_in_nest(row, counts);
    }
}

#[cold]
#[inline(never)]
extern "C" fn lap(own: Handle<Row>) -> u8 {
    if own.detail.trial().is_some_and(|trial| trial.is_over()) {
        Run::Probed as u8
    } else {
        lap_on_trial(own)
    }
}

#[inline(never)]
extern "C" fn lap_on_trial(own: Handle<Row>) -> u8 {
    let record = active();
    (if record.records_in(own) { record.lap(own) } else { Run::Probed }) as u8
}

#[inline(never)]
extern "C" fn leave(own: Handle<Row>, run: u8, table: &[u8], counters: &mut [u64]) {
    let record = active();
    if record.records_in(own) {
        let run = [Run::Fused, Run::FusedLater].into_iter().find(|&known| known as u8 == run);
        record.leave_nest(own, run.unwrap_or(Run::Probed), table, counters);
    }
}
