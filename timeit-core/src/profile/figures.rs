//! The numbers that a row holds, and how two rows' numbers combine.

use std::ops::{Index, IndexMut};

use crate::choice::choice;

choice! {
    /// A cost that adds up the tree: a row's total is its own plus its children's totals.
    pub enum Metric as "metric" {
        /// Nanoseconds of wall time on a thread.
        Time = "time_ns",
        /// The part of the time spent in drops at closing braces.
        DropTime = "drop_ns",
        /// Allocations. A `realloc` is one allocation and one free.
        Allocs = "allocs",
        /// Bytes allocated, whether or not they were freed later.
        AllocBytes = "alloc_bytes",
        /// Blocks freed.
        Frees = "frees",
        /// Bytes freed.
        FreedBytes = "freed_bytes",
        /// With origins: bytes allocated here and live at the snapshot.
        LiveBytes = "live_bytes",
        /// With origins: bytes allocated here and live at the program's peak.
        PeakBytes = "peak_bytes",
        /// Heartbeats that fell on sampled rows.
        Samples = "samples",
        /// An estimate of the part of the time that the probes themselves took.
        ProbeTime = "probe_ns",
    }
}

impl Metric {
    pub(crate) const COUNTS: [Self; 4] = [Self::Allocs, Self::AllocBytes, Self::Frees, Self::FreedBytes];
    pub(crate) const ORIGINS: [Self; 2] = [Self::LiveBytes, Self::PeakBytes];
}

/// One value for each metric. Sums saturate, since a file may hold any number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Costs([u64; Metric::ALL.len()]);

impl Costs {
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum = sum.saturating_add(part));
    }

    pub fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum = sum.saturating_sub(part));
    }
}

impl Index<Metric> for Costs {
    type Output = u64;

    fn index(&self, metric: Metric) -> &u64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Costs {
    fn index_mut(&mut self, metric: Metric) -> &mut u64 {
        &mut self.0[metric as usize]
    }
}

/// The set of metrics that a profile measured. The others read as `None`, never as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Measured(u16);

impl Measured {
    pub fn with(self, metrics: &[Metric]) -> Self {
        Self(metrics.iter().fold(self.0, |set, &metric| set | 1 << metric as u16))
    }

    pub fn without(self, metrics: &[Metric]) -> Self {
        Self(self.0 & !Self::default().with(metrics).0)
    }

    pub fn has(self, metric: Metric) -> bool {
        metric == Metric::Time || self.0 & 1 << metric as u16 != 0
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn read(self, costs: &Costs, metric: Metric) -> Option<u64> {
        self.has(metric).then_some(costs[metric])
    }
}

/// What was measured on one row, apart from its children.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Figures {
    pub calls: u64,
    pub first_ns: Option<u64>,
    /// Includes the rows of the same async body below this one, so it does not add up the tree.
    pub wait_ns: u64,
    pub costs: Costs,
    pub spread: Option<Box<Spread>>,
}

impl Figures {
    pub fn of_costs(costs: Costs) -> Self {
        Self { costs, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.costs.add(&other.costs);
        self.ran_at(other.first_ns);
        if let Some(spread) = &other.spread {
            self.spread.get_or_insert_default().add(spread);
        }
    }

    pub fn ran_at(&mut self, ns: Option<u64>) {
        self.first_ns = self.first_ns.into_iter().chain(ns).min();
    }
}

/// How the durations of a labelled section's finished calls vary.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spread {
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
}

impl Spread {
    pub fn add(&mut self, other: &Self) {
        if self.count == 0 {
            *self = *other;
        } else if other.count > 0 {
            let count = self.count.saturating_add(other.count);
            let (gap, weight) = (other.mean - self.mean, other.count as f64 / count as f64);
            self.squares += other.squares + gap * gap * self.count as f64 * weight;
            self.mean += gap * weight;
            (self.count, self.min, self.max) = (count, self.min.min(other.min), self.max.max(other.max));
        }
    }

    /// Over all calls, which are the whole population.
    pub fn std_dev(&self) -> u64 {
        (self.squares / self.count.max(1) as f64).sqrt().round() as u64
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Flags {
    pub sampled: bool,
    pub recursive: bool,
    pub overflow: bool,
}

impl Flags {
    pub fn add(&mut self, other: Self) {
        self.sampled |= other.sampled;
        self.recursive |= other.recursive;
        self.overflow |= other.overflow;
    }
}
