//! The figures of one line of a table, and the marks that qualify its times.

use std::rc::Rc;

use crate::profile::{Costs, Figures, Flags, Metric, Profile, Ranked};

/// Fewer than this leave a sampled time uncertain by a third or more.
pub(super) const FEW_SAMPLES: u64 = 10;
/// With probes, so long a time from few heartbeats is a stall, which is measured well.
pub(super) const WELL_MEASURED_NANOS: u64 = 5_000_000;

/// The figure by which rows count as hot or cold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weight {
    Total(Metric),
    Own(Metric),
}

impl Weight {
    pub fn metric(self) -> Metric {
        let (Self::Total(metric) | Self::Own(metric)) = self;
        metric
    }

    pub fn of(self, own: &Costs, total: &Costs) -> u64 {
        match self {
            Self::Total(metric) => total[metric],
            Self::Own(metric) => own[metric],
        }
    }
}

/// What the lines of a table are parts of.
#[derive(Clone, Default)]
pub(super) struct Whole {
    pub costs: Rc<Costs>,
    /// All times come from samples, taken outside the program.
    is_sampling: bool,
}

impl Whole {
    pub fn new(profile: &Profile, costs: &Costs) -> Self {
        Self { costs: Rc::new(*costs), is_sampling: profile.header.method.is_sampling() }
    }
}

#[derive(Clone, Default)]
pub(super) struct Cells {
    pub own: Figures,
    pub total: Costs,
    pub whole: Whole,
    pub flags: Flags,
    /// A sum of other rows has no calls, first run or wait.
    pub is_sum: bool,
    /// The blocks that one line had allocated have no time.
    pub is_timeless: bool,
}

/// Why a time is to be read with care.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Sampled,
    FewSamples,
    MostlyProbe,
    Fused,
    PartlyFused,
}

impl Mark {
    pub const ALL: [Self; 5] =
        [Self::Sampled, Self::FewSamples, Self::MostlyProbe, Self::PartlyFused, Self::Fused];

    /// The sign, and what the legend says of it.
    pub fn spec(self) -> (&'static str, &'static str) {
        match self {
            Self::Sampled => ("~", "sampled time (counts are exact)"),
            Self::FewSamples => ("?", "few samples"),
            Self::MostlyProbe => ("*", "mostly the cost of probes"),
            Self::PartlyFused => {
                ("+", "more time is on a fused loop above (TIMEIT_CLOCK=exact times each line)")
            }
            Self::Fused => ("fused", "= its time is on the loop above (TIMEIT_CLOCK=exact times each line)"),
        }
    }
}

impl Cells {
    pub fn new(row: &Ranked<'_>, whole: &Whole) -> Self {
        let (own, total, flags) = (row.own.clone(), row.total, row.flags);
        Self { own, total, whole: whole.clone(), flags, is_sum: false, is_timeless: false }
    }

    pub fn sum(total: Costs, whole: &Whole) -> Self {
        let (own, flags) = (Figures::of_costs(total), Flags::default());
        Self { own, total, whole: whole.clone(), flags, is_sum: true, is_timeless: false }
    }

    pub fn has_time(&self) -> bool {
        !self.is_timeless && !self.has(Mark::Fused, Weight::Total(Metric::Time))
    }

    /// Whether the mark is on the own or the total time.
    pub fn has(&self, mark: Mark, time: Weight) -> bool {
        let (total, is_zero) = (&self.total, self.total[Metric::Time] == 0);
        match mark {
            Mark::Sampled => self.flags.sampled && !self.has(Mark::Fused, time),
            Mark::FewSamples if self.whole.is_sampling => {
                let costs = if let Weight::Own(_) = time { &self.own.costs } else { total };
                // The length of a sleep is known from few samples.
                costs[Metric::Samples] < FEW_SAMPLES && costs[Metric::Blocked] <= costs[Metric::Time] / 2
            }
            Mark::FewSamples => {
                self.flags.sampled
                    && !self.flags.fused
                    && total[Metric::Samples] < FEW_SAMPLES
                    && total[Metric::Time] < WELL_MEASURED_NANOS
            }
            Mark::MostlyProbe => {
                total[Metric::ProbeTime] > total[Metric::Time] / 2
                    && !self.flags.fused
                    && !self.has(Mark::FewSamples, time)
            }
            Mark::Fused => self.flags.fused && is_zero,
            Mark::PartlyFused => self.flags.fused && !is_zero,
        }
    }
}
