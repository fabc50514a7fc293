//! Finds the phases of a run: the stretches in which it does the same.
//!
//! Each interval starts as a phase, and the most alike neighbours merge. Two are unlike if some row, with all below it,
//! has a very different share in them, or if a very different number of threads works. Going by such totals tells
//! the steps of `main` apart even where no single line stands out.

use std::collections::HashMap;
use std::ops::Range;

use super::waits::held_up_ns;
use crate::data::{Costs, Metric, NodeId, Profile, Slice, Timeline};

/// Shares that differ by less belong to one phase.
const ALIKE: f64 = 0.35;
/// The same for a single interval, which may have the end of one phase and the start of the next.
const ALIKE_IF_SINGLE: f64 = 0.6;
/// Rows with a smaller share of an interval are not compared.
const LEAST_SHARE: f64 = 0.02;
/// About the time between two samples, or two beats.
const SAMPLE_NS: f64 = 1e6;

struct Phase {
    intervals: Range<usize>,
    length_ns: f64,
    /// The time in which threads ran or were ready to.
    working_ns: f64,
    /// The length without the part in which threads were preempted, which says little about them.
    telling_ns: f64,
    /// The part of the length that is each row's, with the rows below.
    rows: HashMap<NodeId, f64>,
}

/// Slices, each with its row.
pub(super) type Slices<'a> = Vec<(NodeId, &'a Slice)>;

/// All of the profile's, in `count` groups such as intervals or lanes.
pub(super) fn grouped_slices(profile: &Profile, count: usize, group: fn(&Slice) -> u32) -> Vec<Slices<'_>> {
    let mut groups = vec![Vec::new(); count];
    for (node, id) in profile.nodes.iter().zip(0..) {
        node.slices.iter().for_each(|slice| groups[group(slice) as usize].push((id, slice)));
    }
    groups
}

fn working_ns(costs: &Costs) -> f64 {
    costs[Metric::Cpu] as f64 + costs[Metric::Preempted] as f64
}

/// Idle time counts only where nothing else waits.
fn waiting_ns(costs: &Costs) -> f64 {
    held_up_ns(costs) as f64 + costs[Metric::Idle] as f64 / 1e6
}

/// The intervals of each phase, of which there are no more than `most`. `slices` has those of each interval.
pub(super) fn of(
    profile: &Profile,
    timeline: &Timeline,
    slices: &[Slices<'_>],
    most: usize,
) -> Vec<Range<usize>> {
    let mut phases: Vec<_> =
        slices.iter().enumerate().map(|(index, its)| Phase::new(profile, timeline, index, its)).collect();
    // For each phase but the last: how unlike the next one it is.
    let mut gaps: Vec<f64> = phases.windows(2).map(|pair| pair[0].distance(&pair[1])).collect();
    loop {
        let is_due =
            |&first: &usize| phases.len() > most || gaps[first] < phases[first].tolerance(&phases[first + 1]);
        let loss = |&first: &usize| {
            let (a, b) = (phases[first].length_ns, phases[first + 1].length_ns);
            gaps[first].powi(2) * a * b / (a + b)
        };
        let Some(first) = (0..gaps.len()).filter(is_due).min_by(|a, b| loss(a).total_cmp(&loss(b))) else {
            return phases.into_iter().map(|phase| phase.intervals).collect();
        };
        let next = phases.remove(first + 1);
        phases[first].absorb(next);
        gaps.remove(first);
        for index in first.saturating_sub(1)..gaps.len().min(first + 1) {
            gaps[index] = phases[index].distance(&phases[index + 1]);
        }
    }
}

impl Phase {
    /// The time in which no thread worked goes to the rows that waited.
    fn new(profile: &Profile, timeline: &Timeline, index: usize, slices: &[(NodeId, &Slice)]) -> Self {
        let length_ns = (timeline.start_of(index + 1) - timeline.start_of(index)).max(1) as f64;
        let sum = |part: fn(&Costs) -> f64| slices.iter().map(|(_, slice)| part(&slice.costs)).sum::<f64>();
        let (working, waiting) = (sum(working_ns), sum(waiting_ns));
        let (per_work, per_wait) =
            (length_ns / working.max(length_ns), (length_ns - working).max(0.0) / waiting.max(1e-9));
        let mut totals = vec![0.0; profile.nodes.len()];
        for (id, Slice { costs, .. }) in slices {
            totals[*id as usize] += working_ns(costs) * per_work + waiting_ns(costs) * per_wait;
        }
        for (id, node) in profile.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                totals[parent as usize] += totals[id];
            }
        }
        let rows = (0..).zip(totals).filter(|(_, nanos)| *nanos >= length_ns * LEAST_SHARE).collect();
        let telling_ns = (length_ns - sum(|costs| costs[Metric::Preempted] as f64) * per_work).max(1.0);
        Self { intervals: index..index + 1, length_ns, working_ns: working, telling_ns, rows }
    }

    fn absorb(&mut self, next: Self) {
        self.intervals.end = next.intervals.end;
        self.length_ns += next.length_ns;
        self.working_ns += next.working_ns;
        self.telling_ns += next.telling_ns;
        next.rows.into_iter().for_each(|(row, nanos)| *self.rows.entry(row).or_default() += nanos);
    }

    /// From 0 to 1.
    fn distance(&self, other: &Self) -> f64 {
        let share = |phase: &Self, row| phase.rows.get(row).map_or(0.0, |nanos| nanos / phase.length_ns);
        let [a, b] = [self, other].map(|phase| phase.working_ns / phase.length_ns);
        let rows = self.rows.keys().chain(other.rows.keys());
        rows.map(|row| (share(self, row) - share(other, row)).abs())
            .fold((a - b).abs() / a.max(b).max(1.0), f64::max)
    }

    /// The distance that is still one phase. Short stretches differ by chance.
    fn tolerance(&self, other: &Self) -> f64 {
        let is_single = self.intervals.len().min(other.intervals.len()) == 1;
        let chance = (SAMPLE_NS / self.telling_ns + SAMPLE_NS / other.telling_ns).sqrt();
        chance + if is_single { ALIKE_IF_SINGLE } else { ALIKE }
    }
}

/// The line that a stretch of the run, or of one thread, is mostly about.
pub(super) struct Leader {
    /// The line's row with the most of it.
    pub row: NodeId,
    /// Of the processor time, or of the waiting.
    pub share: f64,
    pub is_waiting: bool,
}

impl Leader {
    /// It is a line that waits only if there is next to no work.
    pub fn among<'a>(
        profile: &Profile,
        slices: impl Iterator<Item = (NodeId, &'a Slice)> + Clone,
        length_ns: u64,
    ) -> Option<Self> {
        let sum = |part: fn(&Costs) -> f64| slices.clone().map(|(_, slice)| part(&slice.costs)).sum::<f64>();
        let is_waiting =
            sum(working_ns) < length_ns as f64 / 10.0 && sum(waiting_ns) > length_ns as f64 / 1e7;
        let (mut rows, mut lines) = (HashMap::<NodeId, f64>::new(), HashMap::<_, f64>::new());
        let line_of = |row: NodeId| profile.nodes[row as usize].place.line_key();
        for (row, Slice { costs, .. }) in slices {
            // A thread that never got a processor is still somewhere.
            let running = costs[Metric::Cpu] as f64 + costs[Metric::Preempted] as f64 / 1e6;
            let weight = if is_waiting { waiting_ns(costs) } else { running };
            *rows.entry(row).or_default() += weight;
            *lines.entry(line_of(row)).or_default() += weight;
        }
        let rank = |(&row, &own): (&NodeId, &f64)| (lines[&line_of(row)], own, row);
        let (weight, _, row) =
            rows.iter().map(rank).max_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal))?;
        (weight > 0.0).then(|| Self { row, share: weight / lines.values().sum::<f64>(), is_waiting })
    }
}
