//! The time axis: a run's intervals, and what each thread added to each row in each of them.

use super::definitions::Metric;
use super::figures::{Costs, Figures, Measured};

/// The axis of a profile. The figures are in the [`Slice`]s of its rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// When the first interval begins. Like all moments, it counts from the run's start.
    pub start_ns: u64,
    /// Each begins where the one before it ends. There is at least one.
    pub intervals: Vec<Interval>,
    /// Each lane's index into the header's threads. Threads that lived at the same time have lanes of their
    /// own, even if they share an entry there.
    pub lanes: Vec<u32>,
    /// The metrics that slices have.
    pub measured: Measured,
    /// Whether they have calls and waits.
    pub has_calls: bool,
}

/// A stretch of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval {
    /// From the run's start.
    pub end_ns: u64,
    /// The live bytes of the whole program at that moment, where they are known.
    pub heap_bytes: Option<u64>,
}

/// What one thread added to one row in one interval, without the row's children.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice {
    /// Into the timeline's intervals.
    pub interval: u32,
    /// Into its lanes.
    pub lane: u32,
    /// As in [`Figures`].
    pub calls: u64,
    /// As in [`Figures`].
    pub wait_ns: u64,
    /// As in [`Figures`].
    pub costs: Costs,
}

impl Timeline {
    /// When the interval with this index begins. The index after the last gives the end.
    pub fn start_of(&self, interval: usize) -> u64 {
        interval.checked_sub(1).map_or(self.start_ns, |before| self.intervals[before].end_ns)
    }

    /// When the last interval ends.
    pub fn end_ns(&self) -> u64 {
        self.start_of(self.intervals.len())
    }

    /// The metrics that slices have, apart from those that follow from others.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = Metric> {
        Metric::SUMMED.iter().copied().filter(|&metric| self.measured.has(metric) && !metric.is_derived())
    }
}

impl Slice {
    /// The part of `figures` that can be divided among intervals.
    pub fn new(interval: u32, lane: u32, figures: &Figures) -> Self {
        Self { interval, lane, calls: figures.calls, wait_ns: figures.wait_ns, costs: figures.costs }
    }

    pub(crate) fn figures(&self) -> Figures {
        Figures { calls: self.calls, wait_ns: self.wait_ns, ..Figures::of_costs(self.costs) }
    }

    pub(super) fn amounts_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        [&mut self.calls, &mut self.wait_ns].into_iter().chain(self.costs.values_mut())
    }
}

/// Sorts a row's slices by lane and interval, adds up those that share both, and drops those that are empty.
pub(super) fn tidy(slices: &mut Vec<Slice>) {
    slices.sort_unstable_by_key(|slice| (slice.lane, slice.interval));
    slices.dedup_by(|later, kept| {
        let is_same = (later.lane, later.interval) == (kept.lane, kept.interval);
        for (sum, part) in kept.amounts_mut().zip(later.amounts_mut()).filter(|_| is_same) {
            *sum = sum.saturating_add(*part);
        }
        is_same
    });
    slices.retain_mut(|slice| slice.amounts_mut().any(|amount| *amount > 0));
}

/// The intervals that a span of time overlaps, each with its portion of the span. What is after them all
/// is in the one with the next index.
pub fn overlaps(intervals: &[Interval], from_ns: u64, to_ns: u64) -> impl Iterator<Item = (u32, Portion)> {
    let to_ns = to_ns.max(from_ns.saturating_add(1));
    let passed = move |index: usize| intervals.get(index).map_or(to_ns, |it| it.end_ns.min(to_ns)) - from_ns;
    let first = intervals.partition_point(|interval| interval.end_ns <= from_ns);
    let last = intervals.partition_point(|interval| interval.end_ns < to_ns).max(first);
    (first..=last).map(move |index| {
        let before = if index == first { 0 } else { passed(index - 1) };
        (index as u32, Portion { before, after: passed(index), whole: to_ns - from_ns })
    })
}

/// One of the consecutive parts of a whole.
#[derive(Clone, Copy)]
pub struct Portion {
    pub(super) before: u64,
    pub(super) after: u64,
    pub(super) whole: u64,
}

impl Portion {
    /// Its share of an amount. The shares of all portions add up to the amount exactly.
    pub fn of(self, amount: u64) -> u64 {
        let until = |point: u64| u128::from(amount) * u128::from(point) / u128::from(self.whole.max(1));
        (until(self.after) - until(self.before)) as u64
    }
}
