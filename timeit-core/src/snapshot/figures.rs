//! Turns one row's counters into its figures.

use timeit_profile::{Figures, Histogram, Measured, Metric, Spread};

use crate::record::os::{CpuClock, Scheduler};
use crate::record::{self, Calls, Count, Entry, Need, ProbeCosts, Reading, Scale, Usage};

// A statement's probe is timed in a loop of its own. The costs are multiples of that, fitted to the
// slowdowns in docs/performance.md.
/// Among other work, a probe partly overlaps with it.
const STATEMENT: f64 = 0.42;
/// In statements: entering and leaving a function, which is also inlined less often.
const CALL: f64 = 5.0;
/// Counting a call of a function that is fused into its caller.
const FUSED_CALL: f64 = 3.0;
/// Counting an allocation or a free.
const BLOCK: f64 = 3.0;
/// Past this many rows, probes and the code around them begin to miss the cache.
const CACHED_ROWS: f64 = 64.0;
const MOST_UNCACHED: f64 = 2.0;

/// What every profile of this process measures.
pub(super) fn measured() -> Measured {
    let is_met = |need| match need {
        Need::Allocator => record::is_counting(),
        Need::CpuClock => CpuClock::EXISTS,
        Need::Scheduler => Scheduler::EXISTS,
        Need::Clock | Need::Nothing => true,
    };
    let counted = Count::ALL.into_iter().filter(|count| is_met(count.need())).filter_map(Count::metric);
    counted
        .chain([Metric::DropTime, Metric::ProbeTime])
        .fold(Measured::default(), |set, metric| set.with(&[metric]))
}

pub(super) struct Conversion {
    clock: Scale,
    start: u64,
    timer: usize,
    probes: ProbeCosts,
}

impl Conversion {
    pub fn new(reading: &Reading, timer: usize) -> Self {
        let rows = reading.parts.iter().map(|part| part.tally.len()).max().unwrap_or(0);
        let mut probes = record::probe_costs();
        probes.call *= STATEMENT * (rows as f64 / CACHED_ROWS).powf(0.2).clamp(1.0, MOST_UNCACHED);
        Self { clock: reading.scale, start: reading.start, timer, probes }
    }

    pub fn figures(
        &self,
        entry: &Entry,
        calls: Option<&Calls>,
        usage: Option<Usage>,
        is_entry: bool,
    ) -> Figures {
        let is_measurement = usage == Some(Usage::Measurement);
        let scale = if is_measurement { Scale::NANOS } else { self.clock };
        let value = |count: Count| match count.need() {
            Need::Clock => scale.nanos(entry.get(count)),
            _ => entry.get(count),
        };
        let mut figures = Figures {
            calls: entry.calls(),
            first_ns: entry.first(self.timer).map(|first| self.clock.nanos(first.saturating_sub(self.start))),
            wait_ns: value(Count::Wait),
            longest_ns: entry.longest(self.timer).map(|ticks| scale.nanos(ticks).min(value(Count::Ticks))),
            spread: calls.filter(|_| usage.is_some()).map(|calls| spread(calls, scale).into()),
            latency: calls.map(|calls| histogram(entry, calls, scale).into()),
            ..Figures::default()
        };
        let costs = &mut figures.costs;
        for (metric, count) in Count::ALL.into_iter().filter_map(|count| Some((count.metric()?, count))) {
            costs[metric] = value(count);
        }
        let probe_ticks = if is_measurement { 0.0 } else { self.probe_ticks(entry, usage, is_entry) };
        costs[Metric::ProbeTime] = scale.nanos(probe_ticks as u64);
        // These are parts of the time, but are measured in other ways.
        let off_processor = costs[Metric::Blocked].min(costs[Metric::Time]);
        costs[Metric::Preempted] = costs[Metric::Preempted].min(off_processor);
        costs[Metric::Blocked] = off_processor - costs[Metric::Preempted];
        // An estimated row may have met no beat, and a fused one has no time. Their probes ran all the same.
        if !(entry.is_estimated || entry.is_fused) {
            costs[Metric::ProbeTime] = costs[Metric::ProbeTime].min(costs[Metric::Time]);
        }
        figures
    }

    fn probe_ticks(&self, entry: &Entry, usage: Option<Usage>, is_entry: bool) -> f64 {
        let each_call = match (entry.is_fused, is_entry) {
            (true, false) => 0.0,
            (true, true) => FUSED_CALL,
            (false, true) => CALL,
            (false, false) => 1.0,
        };
        let blocks = entry.get(Count::Allocs) + entry.get(Count::Frees);
        let statements = entry.calls().saturating_sub(entry.get(Count::FusedCalls)) as f64 * each_call
            + blocks as f64 * BLOCK;
        let readings = if usage.is_some() { 2 * entry.calls() } else { entry.get(Count::Readings) };
        statements * self.probes.call + readings as f64 * self.probes.reading
    }
}

fn spread(calls: &Calls, scale: Scale) -> Spread {
    let (Spread { count, min, max, mean, squares }, factor) = (calls.spread(), scale.factor());
    Spread {
        count,
        min: scale.nanos(min),
        max: scale.nanos(max),
        mean: mean * factor,
        squares: squares * factor * factor,
    }
}

fn histogram(entry: &Entry, calls: &Calls, scale: Scale) -> Histogram {
    let untimed =
        if entry.has_untimed_calls { entry.calls().saturating_sub(calls.spread().count) } else { 0 };
    let mut histogram = Histogram::of_untimed(untimed);
    calls.bars().for_each(|(ticks, count)| histogram.add(scale.nanos(ticks), count));
    histogram.max_ns = scale.nanos(calls.spread().max);
    histogram
}
