//! The numbers that a row holds, and how two rows' numbers combine.

use std::ops::{Index, IndexMut};

use super::definitions::Metric;
use super::histogram::Histogram;

/// One value for each metric that adds up. Sums saturate, since a file may hold any number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Costs([u64; Metric::SUMMED.len()]);

impl Costs {
    pub(crate) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, part)| *sum = sum.saturating_add(part));
    }

    /// Works out the times that follow from the others. The active time is the whole time if no part of that
    /// is known, so that rows can always be ranked by it.
    pub(super) fn derive(&mut self, measured: Measured) {
        let [time, blocked, preempted, idle] =
            [Metric::Time, Metric::Blocked, Metric::Preempted, Metric::Idle]
                .map(|metric| measured.read(self, metric).unwrap_or(0));
        self[Metric::Cpu] = time.saturating_sub(preempted).saturating_sub(blocked);
        self[Metric::Active] = time.saturating_sub(preempted).saturating_sub(idle);
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        self.0.iter_mut()
    }

    pub(crate) fn subtract(&mut self, other: &Self) {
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
pub struct Measured {
    /// A bit for each.
    metrics: u32,
    /// Those of them that only probes counted, in a profile whose other rows were sampled.
    only_on_counted_rows: u32,
}

fn bits(metrics: impl IntoIterator<Item = Metric>) -> u32 {
    metrics.into_iter().fold(0, |set, metric| set | 1 << metric as u32)
}

impl Measured {
    /// With these too.
    #[must_use]
    pub fn with(self, metrics: &[Metric]) -> Self {
        Self { metrics: self.metrics | bits(metrics.iter().copied()), ..self }
    }

    /// With the memory figures of `probed` too, on the rows that had probes.
    pub(crate) fn with_memory_of(self, probed: Self) -> Self {
        let added = probed.metrics & bits(Metric::memory()) & !self.metrics;
        Self { metrics: self.metrics | added, only_on_counted_rows: self.only_on_counted_rows | added }
    }

    pub(crate) fn without(self, metrics: &[Metric]) -> Self {
        Self { metrics: self.metrics & !bits(metrics.iter().copied()), ..self }
    }

    pub(crate) fn has(self, metric: Metric) -> bool {
        match metric {
            Metric::Time => true,
            Metric::Cpu => self.has(Metric::Blocked),
            Metric::Active => self.has(Metric::Preempted),
            _ => self.metrics & bits([metric]) != 0,
        }
    }

    pub(crate) fn shared_with(self, other: Self) -> Self {
        let metrics = self.metrics & other.metrics;
        Self {
            metrics,
            only_on_counted_rows: (self.only_on_counted_rows | other.only_on_counted_rows) & metrics,
        }
    }

    /// A row that had no probe lacks what only probes counted, unless rows below it have that.
    pub(crate) fn of_row(self, flags: Flags, total: &Costs) -> Self {
        let nonzero = || bits(Metric::SUMMED.iter().copied().filter(|&metric| total[metric] > 0));
        match flags.uncounted && nonzero() & self.only_on_counted_rows == 0 {
            true => Self { metrics: self.metrics & !self.only_on_counted_rows, only_on_counted_rows: 0 },
            false => self,
        }
    }

    pub(crate) fn read(self, costs: &Costs, metric: Metric) -> Option<u64> {
        self.has(metric).then(|| costs[metric])
    }
}

/// What was measured on one row, apart from its children.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figures {
    /// How often the row began.
    pub calls: u64,
    /// When it first ran, from the profile's start.
    pub first_ns: Option<u64>,
    /// Includes the rows of the same async body below this one, so it does not add up the tree.
    pub wait_ns: u64,
    /// The futures that are suspended at this row's `.await` when the profile ends, if there are any.
    pub waiting: Option<Box<Waiting>>,
    /// The figures that add up the tree.
    pub costs: Costs,
    /// The longest unbroken run of the row's own time.
    pub longest_ns: Option<u64>,
    /// Of a labelled section.
    pub spread: Option<Box<Spread>>,
    /// Of a function's or labelled section's whole calls. Calls that come without one count as untimed.
    pub latency: Option<Box<Histogram>>,
}

impl Figures {
    pub(crate) fn of_costs(costs: Costs) -> Self {
        Self { costs, ..Self::default() }
    }

    /// What another row takes over with this one's costs.
    pub(crate) fn without_calls(&self) -> Self {
        Self { longest_ns: self.longest_ns, ..Self::of_costs(self.costs) }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        if let Some(latency) = &other.latency {
            self.latency.get_or_insert_with(|| Histogram::of_untimed(self.calls).into()).merge(latency);
        } else if let Some(latency) = &mut self.latency {
            latency.merge(&Histogram::of_untimed(other.calls));
        }
        self.longest_ns = self.longest_ns.max(other.longest_ns);
        self.calls = self.calls.saturating_add(other.calls);
        self.wait_ns = self.wait_ns.saturating_add(other.wait_ns);
        self.add_waiting(other);
        self.costs.add(&other.costs);
        self.ran_at(other.first_ns);
        if let Some(spread) = &other.spread {
            self.spread.get_or_insert_default().add(spread);
        }
    }

    pub(crate) fn add_waiting(&mut self, other: &Self) {
        if let Some(other) = &other.waiting {
            self.waiting.get_or_insert_default().add(other);
        }
    }

    /// One of the metrics that do not add up. `None` for the others.
    pub(crate) fn duration(&self, metric: Metric) -> Option<u64> {
        let percentile = |percent| self.latency.as_ref()?.percentile(percent);
        match metric {
            Metric::Longest => self.longest_ns,
            Metric::P50 => percentile(50),
            Metric::P99 => percentile(99),
            Metric::Max => percentile(100).max(self.spread.as_ref().map(|spread| spread.max)),
            _ => None,
        }
    }

    pub(crate) fn ran_at(&mut self, ns: Option<u64>) {
        self.first_ns = self.first_ns.into_iter().chain(ns).min();
    }
}

/// The futures that are suspended at one `.await`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Waiting {
    /// How many there are.
    pub count: u64,
    /// How long ago the first of them came to it.
    pub oldest_ns: u64,
    /// For comparison: the longest wait there that has ended, if any has.
    pub longest_finished_ns: Option<u64>,
}

impl Waiting {
    pub(crate) fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.oldest_ns = self.oldest_ns.max(other.oldest_ns);
        self.longest_finished_ns = self.longest_finished_ns.max(other.longest_finished_ns);
    }
}

/// How the durations of a labelled section's finished calls vary.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Spread {
    pub count: u64,
    pub min: u64,
    pub max: u64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
}

impl Spread {
    /// Takes in more calls.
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
    pub(crate) fn std_dev(&self) -> u64 {
        (self.squares / self.count.max(1) as f64).sqrt().round() as u64
    }
}

/// What qualifies a row's figures.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flags {
    /// With probes: it was so short and frequent that its time is an estimate.
    pub sampled: bool,
    /// Recursive calls were folded into it.
    pub recursive: bool,
    /// It is shared by the call paths that came after the limit on rows.
    pub overflow: bool,
    /// It ran without probes, so its time is on the nearest row above that is not fused.
    pub fused: bool,
    /// The top of sampled stacks that could not be unwound to their root.
    pub truncated: bool,
    /// No probe counted its calls.
    pub uncounted: bool,
}

impl Flags {
    /// The words that follow the row's label.
    pub(crate) fn words(self) -> impl Iterator<Item = &'static str> {
        let all =
            [(self.recursive, "recursive"), (self.overflow, "overflow"), (self.truncated, "callers unknown")];
        all.into_iter().filter_map(|(is_set, word)| is_set.then_some(word))
    }

    pub(crate) fn add(&mut self, other: Self) {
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
