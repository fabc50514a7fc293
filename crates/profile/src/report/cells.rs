//! The figures of one line of a table, and the marks that qualify its times.

use std::rc::Rc;

use crate::data::{Costs, Figures, Flags, Measured, Metric, Profile, Ranked, Weight};

/// Fewer than this leave a sampled time uncertain by a third or more.
const FEW_SAMPLES: u64 = 10;
/// With probes, so long a time from few heartbeats is a stall, which is measured well.
const WELL_MEASURED_NANOS: u64 = 5_000_000;

impl Weight {
    pub(super) fn metric(self) -> Metric {
        let (Self::Total(metric) | Self::Own(metric)) = self;
        metric
    }

    /// What a share of it goes by, where `basis` stands for a row's own time.
    pub(super) fn on(self, basis: Metric) -> Self {
        match self {
            Self::Total(Metric::Time) => Self::Total(Metric::Active),
            Self::Own(Metric::Time) => Self::Own(basis),
            other => other,
        }
    }

    pub(super) fn of(self, own: &Costs, total: &Costs) -> u64 {
        match self {
            Self::Total(metric) => total[metric],
            Self::Own(metric) => own[metric],
        }
    }
}

/// What the lines of a table are parts of.
#[derive(Clone)]
pub(super) struct Whole {
    pub costs: Rc<Costs>,
    /// What a share of a row's own time is a share of.
    pub basis: Metric,
    /// All times come from samples, taken outside the program.
    pub is_sampling: bool,
    pub measured: Measured,
}

impl Default for Whole {
    fn default() -> Self {
        Self::new(&Profile::default(), &Costs::default())
    }
}

impl Whole {
    pub fn new(profile: &Profile, costs: &Costs) -> Self {
        Self {
            costs: Rc::new(*costs),
            basis: Metric::Active,
            is_sampling: profile.header.method.is_sampling(),
            measured: profile.header.measured,
        }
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
pub(crate) enum Mark {
    Sampled,
    FewSamples,
    MostlyProbe,
    Fused,
    PartlyFused,
}

/// One condition of a mark. They are data, so that the HTML page applies the same ones to its own sums.
pub(crate) enum Test {
    Sampled,
    Fused,
    Under(Metric, u64),
    /// Of the time.
    OverHalf(Metric),
    Has(Mark),
    Not(&'static Test),
}

impl Mark {
    pub const ALL: [Self; 5] =
        [Self::Sampled, Self::FewSamples, Self::MostlyProbe, Self::PartlyFused, Self::Fused];

    /// The sign, and what the legend says of it.
    pub const fn spec(self) -> (&'static str, &'static str) {
        match self {
            Self::Sampled => ("~", "sampled time (counts are exact)"),
            Self::FewSamples => ("?", "few samples"),
            Self::MostlyProbe => ("*", "mostly the cost of probes"),
            Self::PartlyFused => (
                "+",
                "fused in part: more time is on the loop or call around it (cargo timeit run --sample times each line)",
            ),
            Self::Fused => (
                "fused",
                "= its time is on the loop or call around it (cargo timeit run --sample times each line)",
            ),
        }
    }

    /// All must hold.
    pub fn tests(self, is_sampling: bool) -> &'static [Test] {
        use Metric::{Active, Blocked, ProbeTime, Samples, Time};
        use Test::*;
        match self {
            Self::Sampled => &[Sampled, Not(&Has(Self::Fused))],
            // The length of a sleep is known from few samples.
            Self::FewSamples if is_sampling => &[Under(Samples, FEW_SAMPLES), Not(&OverHalf(Blocked))],
            Self::FewSamples => {
                &[Sampled, Not(&Fused), Under(Samples, FEW_SAMPLES), Under(Active, WELL_MEASURED_NANOS)]
            }
            Self::MostlyProbe => &[OverHalf(ProbeTime), Not(&Fused), Not(&Has(Self::FewSamples))],
            Self::Fused => &[Fused, Under(Time, 1)],
            Self::PartlyFused => &[Fused, Not(&Under(Time, 1))],
        }
    }

    /// Whether an own time is judged by own costs. Otherwise the totals decide for both times.
    pub fn reads_own(self, is_sampling: bool) -> bool {
        is_sampling && self == Self::FewSamples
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
        let is_sampling = self.whole.is_sampling;
        let is_own = matches!(time, Weight::Own(_)) && mark.reads_own(is_sampling);
        let costs = if is_own { &self.own.costs } else { &self.total };
        mark.tests(is_sampling).iter().all(|test| self.passes(test, costs, time))
    }

    fn passes(&self, test: &Test, costs: &Costs, time: Weight) -> bool {
        match *test {
            Test::Sampled => self.flags.sampled,
            Test::Fused => self.flags.fused,
            Test::Under(metric, limit) => costs[metric] < limit,
            Test::OverHalf(metric) => costs[metric] > costs[Metric::Time] / 2,
            Test::Has(mark) => self.has(mark, time),
            Test::Not(test) => !self.passes(test, costs, time),
        }
    }
}
