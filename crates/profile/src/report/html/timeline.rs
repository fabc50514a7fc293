//! The time axis: the lanes that the page draws, and the slices from which its script sums a range.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::json::{Object, list, or_none};
use super::places::Places;
use super::rows::amounts;
use crate::data::{Costs, Metric, Place, Profile, Slice, Timeline};
use crate::report::digest::Digest;
use crate::report::waits::held_up_ns;

/// So many threads fit. Of more, those that hardly ran share a lane.
const FEW_LANES: usize = 8;

pub(super) fn of<'a>(digest: &Digest<'a>, places: &mut Places<'a>) -> Option<Object> {
    let profile = digest.table.profile;
    let timeline = profile.header.timeline.as_ref()?;
    let (count, groups) = (timeline.intervals.len(), groups(profile, timeline));
    let cells = cells(digest.profile, timeline, &groups);
    let lanes = groups.iter().zip(cells.chunks(count)).map(|(members, cells)| {
        let cells = list(cells.iter().map(|cell| cell.data(places)));
        Object::default().with("members", list(members)).with("cells", cells)
    });
    let data = Object::default()
        .with("lanes", list(lanes))
        .with("bounds", list((0..=count).map(|interval| timeline.start_of(interval))))
        .with("heap", list(timeline.intervals.iter().map(|interval| or_none(interval.heap_bytes))))
        .with("threads", list(&timeline.lanes));
    Some(data)
}

/// As `script/data.js` describes them. They have no text.
pub(super) fn slices(profile: &Profile, timeline: &Timeline) -> Object {
    let all = || profile.nodes.iter().flat_map(|node| &node.slices);
    let column = |figure: &dyn Fn(&Slice) -> u64| amounts(all().map(figure).collect());
    let counts = Object::default()
        .with_some("calls", timeline.has_calls.then(|| column(&|slice| slice.calls)))
        .with_some("wait_ns", timeline.has_calls.then(|| column(&|slice| slice.wait_ns)));
    let metrics = timeline.metrics().filter(|&metric| profile.header.measured.has(metric));
    let figures = metrics.fold(counts, |all, metric| all.with(metric.word(), column(&|it| it.costs[metric])));
    Object::default()
        .with("counts", list(profile.nodes.iter().map(|node| node.slices.len())))
        .with("interval", list(all().map(|slice| slice.interval)))
        .with("lane", column(&|slice| slice.lane.into()))
        .with("figures", figures)
}

/// The timeline's lanes that each drawn lane stands for: one each, and last those that hardly ran.
fn groups(profile: &Profile, timeline: &Timeline) -> Vec<Vec<usize>> {
    let mut running = vec![None::<u64>; timeline.lanes.len()];
    for slice in profile.nodes.iter().flat_map(|node| &node.slices) {
        let sum = running[slice.lane as usize].get_or_insert(0);
        *sum = sum.saturating_add(slice.costs[Metric::Cpu]);
    }
    let mut lanes: Vec<_> = (0..running.len()).filter(|&lane| running[lane].is_some()).collect();
    lanes.sort_by_key(|&lane| Reverse(running[lane]));
    // A server that mostly waits has no thread that runs for a hundredth of the time.
    let busiest = lanes.first().and_then(|&lane| running[lane]).unwrap_or(0);
    let ran = |nanos: u64| lanes.partition_point(|&lane| running[lane] > Some(nanos));
    let apart = ran((timeline.end_ns() - timeline.start_ns) / 100).max(ran(busiest / 10).min(FEW_LANES));
    let folded = (lanes.len() > FEW_LANES.max(apart + 1)).then(|| lanes.split_off(apart));
    lanes.sort_by_key(|&lane| (timeline.lanes[lane], lane));
    lanes.into_iter().map(|lane| vec![lane]).chain(folded).collect()
}

/// One drawn lane in one interval.
#[derive(Clone, Default)]
struct Cell<'a> {
    costs: Costs,
    /// The line with the most active time, or else with the most time, and those two times.
    leader: Option<(&'a Place, [u64; 2])>,
}

/// Lane by lane. The profile's native rows are folded.
fn cells<'a>(profile: &'a Profile, timeline: &Timeline, groups: &[Vec<usize>]) -> Vec<Cell<'a>> {
    let count = timeline.intervals.len();
    let mut starts = vec![0; timeline.lanes.len()];
    for (group, members) in groups.iter().enumerate() {
        members.iter().for_each(|&lane| starts[lane] = group * count);
    }
    let (mut cells, mut lines) = (vec![Cell::default(); groups.len() * count], HashMap::new());
    for node in &profile.nodes {
        for Slice { lane, interval, costs, .. } in &node.slices {
            let index = starts[*lane as usize] + *interval as usize;
            let (place, times) =
                lines.entry((index, node.place.line_key())).or_insert((&*node.place, [0u64; 2]));
            *times = [
                times[0].saturating_add(costs[Metric::Active]),
                times[1].saturating_add(costs[Metric::Time]),
            ];
            let cell = &mut cells[index];
            cell.costs.add(costs);
            if *times > cell.leader.map_or([0; 2], |leader| leader.1) {
                cell.leader = Some((*place, *times));
            }
        }
    }
    cells
}

impl<'a> Cell<'a> {
    /// As `script/data.js` describes it.
    fn data(&self, places: &mut Places<'a>) -> String {
        let costs = &self.costs;
        let states = [costs[Metric::Cpu], costs[Metric::Preempted], held_up_ns(costs), costs[Metric::Idle]];
        let leader = self.leader.map(|(place, [_, time])| [places.number(place) as u64, time]);
        list(states.into_iter().chain(leader.into_iter().flatten()))
    }
}
