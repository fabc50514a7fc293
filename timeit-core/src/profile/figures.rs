//! The numbers that a row holds, and how two rows' numbers combine.

use std::ops::{Index, IndexMut};

use super::histogram::Histogram;
use crate::choice::choice;

choice! {
    /// A figure of a row. Unless it says otherwise, a row's total is its own plus its children's totals.
    pub enum Metric as "metric" {
        /// Nanoseconds of wall time on a thread.
        Time = "time_ns" | "time",
        /// The part of the time spent in drops at closing braces.
        DropTime = "drop_ns" | "drop",
        /// Allocations. A `realloc` is one allocation and one free.
        Allocs = "allocs" | "alloc-count",
        /// Bytes allocated, whether or not they were freed later.
        AllocBytes = "alloc_bytes" | "alloc",
        /// Blocks freed.
        Frees = "frees",
        /// Bytes freed.
        FreedBytes = "freed_bytes" | "freed",
        /// With origins: bytes allocated here and live at the snapshot.
        LiveBytes = "live_bytes" | "live",
        /// With origins: bytes allocated here and live at the program's peak.
        PeakBytes = "peak_bytes" | "peak",
        /// Samples: with probes, the heartbeats that fell on sampled rows.
        Samples = "samples",
        /// An estimate of the part of the time that the probes themselves took.
        ProbeTime = "probe_ns",
        /// The part of the time in which the thread was off the processor: locks, sleep, I/O, preemption.
        Blocked = "blocked_ns" | "blocked",
        /// Allocations that resized a block.
        Reallocs = "reallocs",
        /// Blocks allocated here and freed before their thread allocated again.
        Temporaries = "temporaries",
        /// The longest unbroken run of a row's own time. A total is the longest of any row in it.
        Longest = "longest_ns" | "longest",
        /// The median of a function's or labelled section's whole calls. It does not add up.
        P50 = "p50_ns" | "p50",
        /// The duration that 99% of those calls do not exceed. It does not add up.
        P99 = "p99_ns" | "p99",
        /// The longest of those calls. It does not add up.
        Max = "max_ns" | "max",
    }
}

impl Metric {
    /// Those that add up, which are all that [`Costs`] holds.
    pub(crate) const SUMMED: &[Self] = Self::ALL.split_at(Self::Longest as usize).0;
    pub(crate) const COUNTS: [Self; 4] = [Self::Allocs, Self::AllocBytes, Self::Frees, Self::FreedBytes];
    pub(crate) const ORIGINS: [Self; 2] = [Self::LiveBytes, Self::PeakBytes];

    /// Those that the counting allocator gives. The others are about time.
    pub(crate) fn memory() -> impl Iterator<Item = Self> {
        Self::COUNTS.into_iter().chain(Self::ORIGINS).chain([Self::Reallocs, Self::Temporaries])
    }
}

/// One value for each metric that adds up. Sums saturate, since a file may hold any number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Costs([u64; Metric::SUMMED.len()]);

impl Costs {
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum = sum.saturating_add(part));
    }

    /// Without those about time.
    pub fn memory(&self) -> Self {
        let mut memory = Self::default();
        Metric::memory().for_each(|metric| memory[metric] = self[metric]);
        memory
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
pub(crate) struct Measured(u32);

impl Measured {
    pub fn with(self, metrics: &[Metric]) -> Self {
        Self(metrics.iter().fold(self.0, |set, &metric| set | 1 << metric as u32))
    }

    pub fn without(self, metrics: &[Metric]) -> Self {
        Self(self.0 & !Self::default().with(metrics).0)
    }

    pub fn has(self, metric: Metric) -> bool {
        metric == Metric::Time || self.0 & 1 << metric as u32 != 0
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// A row that had no probe has no memory figures, unless rows below it do.
    pub fn of_row(self, flags: Flags, total: &Costs) -> Self {
        match flags.uncounted && total.memory() == Costs::default() {
            true => Metric::memory().fold(self, |set, metric| set.without(&[metric])),
            false => self,
        }
    }

    pub fn read(self, costs: &Costs, metric: Metric) -> Option<u64> {
        self.has(metric).then(|| costs[metric])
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
    /// The longest unbroken run of the row's own time.
    pub longest_ns: Option<u64>,
    pub spread: Option<Box<Spread>>,
    /// Of a function's or labelled section's whole calls. Calls that come without one count as untimed.
    pub latency: Option<Box<Histogram>>,
}

impl Figures {
    pub fn of_costs(costs: Costs) -> Self {
        Self { costs, ..Self::default() }
    }

    /// What another row takes over with this one's costs.
    pub fn without_calls(&self) -> Self {
        Self { longest_ns: self.longest_ns, ..Self::of_costs(self.costs) }
    }

    pub fn add(&mut self, other: &Self) {
        if let Some(latency) = &other.latency {
            self.latency.get_or_insert_with(|| Histogram::of_untimed(self.calls).into()).merge(latency);
        } else if let Some(latency) = &mut self.latency {
            latency.merge(&Histogram::of_untimed(other.calls));
        }
        self.longest_ns = self.longest_ns.max(other.longest_ns);
        self.calls = self.calls.saturating_add(other.calls);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.costs.add(&other.costs);
        self.ran_at(other.first_ns);
        if let Some(spread) = &other.spread {
            self.spread.get_or_insert_default().add(spread);
        }
    }

    /// One of the metrics that do not add up. `None` for the others.
    pub fn duration(&self, metric: Metric) -> Option<u64> {
        let percentile = |percent| self.latency.as_ref()?.percentile(percent);
        match metric {
            Metric::Longest => self.longest_ns,
            Metric::P50 => percentile(50),
            Metric::P99 => percentile(99),
            Metric::Max => percentile(100).max(self.spread.as_ref().map(|spread| spread.max)),
            _ => None,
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
    /// It ran without probes, so its time is on the nearest row above that is not fused.
    pub fused: bool,
    /// The top of sampled stacks that could not be unwound to their root.
    pub truncated: bool,
    /// No probe counted its calls.
    pub uncounted: bool,
}

impl Flags {
    pub fn add(&mut self, other: Self) {
        self.sampled |= other.sampled;
        self.recursive |= other.recursive;
        self.overflow |= other.overflow;
        self.fused |= other.fused;
        self.truncated |= other.truncated;
        self.uncounted &= other.uncounted;
    }
}

/// `part / whole`, or 0 of nothing.
pub(crate) fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
