//! Makes each row's slices add up to its figures exactly.
//!
//! Whoever records corrects the totals afterwards: a clock's rate becomes known, a wait for a lock turns out to be
//! idle, a sample's time moves to its neighbour. So recorded slices only say how a total is divided.

use super::builder::Builder;
use super::definitions::{KINDS_OF_WAIT, Metric, ORIGINS};
use super::figures::{Costs, Figures};
use super::header::Method;
use super::timeline::{Interval, Portion, Slice, Timeline};
use super::tree::NodeId;

impl Builder {
    /// Gives the profile a timeline, once its header, figures and slices are all there.
    ///
    /// `ended` are the intervals before the last, which ends with the wall time. `lanes` has each lane's thread.
    pub fn fit_timeline(&mut self, ended: &[Interval], heap_bytes: Option<u64>, lanes: Vec<u32>) {
        let header = &self.header;
        let mut intervals = ended[..ended.partition_point(|it| it.end_ns < header.wall_ns)].to_vec();
        intervals.push(Interval { end_ns: header.wall_ns, heap_bytes });
        let (measured, has_calls) = (header.measured.without(&ORIGINS), header.method == Method::Probes);
        let mut timeline = Timeline { start_ns: 0, intervals, lanes, measured, has_calls };
        let last = timeline.intervals.len() as u32 - 1;
        for id in 0..self.len() as NodeId {
            let node = self.node(id);
            node.slices.retain(|slice| (slice.lane as usize) < timeline.lanes.len());
            node.slices.iter_mut().for_each(|slice| slice.interval = slice.interval.min(last));
            let (slices, lanes) = (&mut node.slices, &timeline.lanes);
            slices.retain(|it| {
                node.by_thread.binary_search_by_key(&lanes[it.lane as usize], |part| part.0).is_ok()
            });
            slices.sort_unstable_by_key(|it| (lanes[it.lane as usize], it.interval, it.lane));
            let (recorded, mut start) = (slices.len(), 0);
            for (thread, part) in &node.by_thread {
                let is_own = |slice: &&Slice| timeline.lanes[slice.lane as usize] == *thread;
                let mut own = start..start + slices[start..recorded].iter().take_while(is_own).count();
                start = own.end;
                if own.is_empty() {
                    slices.push(only_slice(&mut timeline, *thread, part));
                    own = slices.len() - 1..slices.len();
                }
                fit(&mut slices[own], part, &timeline);
            }
            // A future may be suspended on one thread and resumed on another.
            divide(&mut node.slices, node.own.wait_ns, &[&|it| it.wait_ns, &|it| it.calls], |it| {
                &mut it.wait_ns
            });
        }
        self.header.timeline = Some(timeline);
    }
}

/// For a thread's part of a row, of which no slice was recorded.
fn only_slice(timeline: &mut Timeline, thread: u32, part: &Figures) -> Slice {
    let lane = timeline.lanes.iter().position(|&known| known == thread).unwrap_or_else(|| {
        timeline.lanes.push(thread);
        timeline.lanes.len() - 1
    });
    let earlier = &timeline.intervals[..timeline.intervals.len() - 1];
    let interval = earlier.partition_point(|it| it.end_ns <= part.first_ns.unwrap_or(u64::MAX));
    Slice { interval: interval as u32, lane: lane as u32, ..Slice::default() }
}

/// The time is divided in its three parts, so that none of them exceeds it in any slice.
fn fit(slices: &mut [Slice], part: &Figures, timeline: &Timeline) {
    const OFF_PROCESSOR: [Metric; 2] = [Metric::Blocked, Metric::Preempted];
    let off = |costs: &Costs| costs[Metric::Blocked].saturating_add(costs[Metric::Preempted]);
    let running = |costs: &Costs| costs[Metric::Time].saturating_sub(off(costs));
    let (time, calls): (Guide<'_>, Guide<'_>) = (&|it| it.costs[Metric::Time], &|it| it.calls);
    divide(slices, part.calls, &[calls, time], |it| &mut it.calls);
    // The processor time follows from the others in the end, so its place is free until then.
    divide(slices, running(&part.costs), &[&|it| running(&it.costs), time, calls], |it| {
        &mut it.costs[Metric::Cpu]
    });
    for metric in OFF_PROCESSOR {
        divide(slices, part.costs[metric], &[&|it| it.costs[metric], time, calls], |it| {
            &mut it.costs[metric]
        });
    }
    for Slice { costs, .. } in slices.iter_mut() {
        costs[Metric::Time] = std::mem::take(&mut costs[Metric::Cpu]).saturating_add(off(costs));
    }
    for metric in
        timeline.metrics().filter(|metric| *metric != Metric::Time && !OFF_PROCESSOR.contains(metric))
    {
        let whole = if KINDS_OF_WAIT.contains(&metric) { Metric::Blocked } else { Metric::Time };
        let guides: [Guide<'_>; 3] = [&|it| it.costs[metric], &|it| it.costs[whole], calls];
        divide(slices, part.costs[metric], &guides, |it| &mut it.costs[metric]);
    }
}

type Guide<'a> = &'a dyn Fn(&Slice) -> u64;

/// Divides `total` in proportion to the first guide that is not 0 throughout, or else evenly.
fn divide(slices: &mut [Slice], total: u64, guides: &[Guide<'_>], place: impl Fn(&mut Slice) -> &mut u64) {
    let sum = |guide: Guide<'_>| slices.iter().map(guide).fold(0, u64::saturating_add);
    let guide = guides.iter().copied().find(|&guide| total == 0 || sum(guide) > 0).unwrap_or(&|_| 1);
    let mut portion = Portion { before: 0, after: 0, whole: sum(guide) };
    for slice in slices {
        (portion.before, portion.after) = (portion.after, portion.after.saturating_add(guide(slice)));
        *place(slice) = if total == 0 { 0 } else { portion.of(total) };
    }
}
