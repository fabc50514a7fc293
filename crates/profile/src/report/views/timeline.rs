//! The phases of the run in order, each beside its part of a chart of the cores in use.

use std::ops::Range;
use std::sync::Arc;

use super::events::call_path;
use crate::base::units;
use crate::data::{
    Costs, Kind, Metric, NO_TIMELINE, NodeId, Place, Profile, Slice, Timeline, fraction, is_called, overlaps,
};
use crate::report::digest::Digest;
use crate::report::phases::{self, Leader};
use crate::report::sheet::{Line, Sheet};

/// A narrower table has a smaller chart, and no memory.
const WIDE: usize = 110;
const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The steps of a call path that are shown, from the top.
const MOST_STEPS: usize = 3;

pub(super) fn sheet(digest: &Digest<'_>, rows: usize) -> Sheet {
    let profile = digest.profile;
    let Some(timeline) = &profile.header.timeline else {
        return Sheet::saying(format!("There are no phases to show: {NO_TIMELINE}."));
    };
    let slices = phases::grouped_slices(profile, timeline.intervals.len(), |slice| slice.interval);
    let costs: Vec<Costs> = slices.iter().map(|slices| sum(slices.iter().map(|it| &it.1.costs))).collect();
    let is_wide = digest.table.fitted_width().is_none_or(|width| width >= WIDE);
    let chart = Chart::new(timeline, &costs, if is_wide { 24 } else { 12 });
    let has_bytes =
        is_wide && timeline.measured.has(Metric::AllocBytes) && profile.total[Metric::AllocBytes] > 0;
    let has_heap = is_wide && timeline.intervals.iter().any(|interval| interval.heap_bytes.is_some());
    let line = |phase: Range<usize>| {
        let (start, end) = (timeline.start_of(phase.start), timeline.start_of(phase.end));
        let (total, length) = (sum(&costs[phase.clone()]), end - start);
        let heap = timeline.intervals[phase.end - 1].heap_bytes.map(|bytes| units::bytes(bytes as f64));
        let mut facts = vec![
            units::moment(start, length),
            units::time(length as f64),
            format!("{:.2}", fraction(total[Metric::Cpu], length)),
            chart.of(phase.clone()),
        ];
        facts.extend(has_bytes.then(|| units::bytes(total[Metric::AllocBytes] as f64)));
        facts.extend(has_heap.then(|| heap.unwrap_or_default()));
        led(profile, facts, slices[phase].iter().flatten().copied(), length)
    };
    let memory = [has_bytes.then_some("alloc"), has_heap.then_some("heap")].into_iter().flatten();
    let lines = phases::of(profile, timeline, &slices, rows).into_iter().map(line).collect();
    Sheet {
        facts: ["start", "length", "cores", "over time"]
            .into_iter()
            .chain(memory)
            .chain(["share"])
            .map(String::from)
            .collect(),
        ..Sheet::new("Leading line", Vec::new(), lines)
    }
}

pub(super) fn sum<'a>(parts: impl IntoIterator<Item = &'a Costs>) -> Costs {
    let mut sum = Costs::default();
    parts.into_iter().for_each(|part| sum.add(part));
    sum
}

/// A line with these facts, and then the share and the name of the line that leads among the slices.
pub(super) fn led<'a>(
    profile: &Profile,
    mut facts: Vec<String>,
    slices: impl Iterator<Item = (NodeId, &'a Slice)> + Clone,
    length_ns: u64,
) -> Line {
    let Some(leader) = Leader::among(profile, slices, length_ns) else {
        return Line { facts, ..Line::remark("no timed code ran".into(), None) };
    };
    facts.push(units::percent(leader.share));
    let row = profile.row(leader.row);
    let mut path: Vec<_> =
        std::iter::successors(Some(row), |row| row.parent()).map(|it| it.node().place.clone()).collect();
    path.reverse();
    // A closure is a step of its own in a call path, but here its function stands for it.
    let mut functions: Vec<_> = path.chunk_by(|a, b| a.function == b.function).collect();
    functions.pop();
    functions.retain(|function| function[0].kind != Kind::Native);
    let outermost = |function: &&[Arc<Place>]| {
        call_path(function.chunk_by(|_, next| !is_called(next.kind)).next().unwrap_or_default())
    };
    let callers = Vec::from_iter(functions.iter().take(MOST_STEPS).map(outermost)).join(" > ");
    let named = Line::naming(row.place());
    let text = if leader.is_waiting { format!("waits: {}", named.text) } else { named.text };
    Line { facts, text, inside: Some(callers).filter(|callers| !callers.is_empty()), ..named }
}

/// Cells of equal length, with the time on the processor that each interval has in each.
struct Chart {
    /// Each with an interval's index, its length within the cell, and its cores.
    cells: Vec<Vec<(usize, u64, f64)>>,
    most_cores: f64,
}

impl Chart {
    fn new(timeline: &Timeline, costs: &[Costs], width: u64) -> Self {
        let length = timeline.end_ns() - timeline.start_ns;
        let edge = |cell: u64| {
            timeline.start_ns + (u128::from(length) * u128::from(cell) / u128::from(width)) as u64
        };
        let cell = |cell: u64| {
            let (from, to) = (edge(cell), edge(cell + 1));
            let parts = overlaps(&timeline.intervals[..costs.len() - 1], from, to).map(|(index, portion)| {
                let index = index as usize;
                let cores = fraction(
                    costs[index][Metric::Cpu],
                    timeline.start_of(index + 1) - timeline.start_of(index),
                );
                (index, portion.of(to - from), cores)
            });
            parts.collect::<Vec<_>>()
        };
        let cells: Vec<_> = (0..width).map(cell).collect();
        let most_cores =
            cells.iter().filter_map(|cell| mean_cores(cell, &(0..costs.len()))).fold(1.0, f64::max);
        Self { cells, most_cores }
    }

    /// The cells of other phases are dots.
    fn of(&self, phase: Range<usize>) -> String {
        let height = |cores: f64| HEIGHTS[((cores / self.most_cores * 7.0).round() as usize).min(7)];
        self.cells.iter().map(|cell| mean_cores(cell, &phase).map_or('·', height)).collect()
    }
}

/// Over the part of a cell that these intervals have, if any.
fn mean_cores(cell: &[(usize, u64, f64)], intervals: &Range<usize>) -> Option<f64> {
    let parts = cell.iter().filter(|part| intervals.contains(&part.0));
    let (length, work) = parts
        .fold((0.0, 0.0), |sum, &(_, nanos, cores)| (sum.0 + nanos as f64, sum.1 + nanos as f64 * cores));
    (length > 0.0).then(|| work / length)
}
