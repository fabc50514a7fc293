//! Puts the timelines of processes that ran side by side on one axis.

use std::ops::Range;

use super::journal::MOST_INTERVALS;
use super::timeline::{Interval, Slice, Timeline, overlaps, tidy};
use super::tree::Node;

/// The intervals of all processes, one process after the other, and their lanes.
#[derive(Default)]
pub(super) struct Axes {
    spans: Vec<(Range<u64>, Option<u64>)>,
    /// Where the spans of the longest process are.
    longest: Range<usize>,
    /// Each lane's thread, and the end of the last process that had it.
    lanes: Vec<(u32, u64)>,
    /// What the slices of all have.
    shared: Option<Timeline>,
}

impl Axes {
    /// Adds a process that began at `delay`, and returns what renumbers its slices.
    pub fn add(
        &mut self,
        timeline: &Timeline,
        delay: u64,
        threads: &[u32],
    ) -> impl Fn(&Slice) -> Slice + use<> {
        let (first, moved) = (self.spans.len(), |moment: u64| moment.saturating_add(delay));
        for (index, interval) in timeline.intervals.iter().enumerate() {
            self.spans.push((moved(timeline.start_of(index))..moved(interval.end_ns), interval.heap_bytes));
        }
        let (added, bounds) = (first..self.spans.len(), moved(timeline.start_ns)..moved(timeline.end_ns()));
        let longest = self.bounds(&self.longest);
        if first == 0 || bounds.end - bounds.start > longest.end - longest.start {
            self.longest = added;
        }
        let shared = self.shared.get_or_insert_with(|| timeline.clone());
        shared.measured = shared.measured.shared_with(timeline.measured);
        shared.has_calls &= timeline.has_calls;
        let lanes: Vec<u32> =
            timeline.lanes.iter().map(|&thread| self.claim(threads[thread as usize], &bounds)).collect();
        move |slice| Slice {
            interval: slice.interval + first as u32,
            lane: lanes[slice.lane as usize],
            ..slice.clone()
        }
    }

    fn bounds(&self, spans: &Range<usize>) -> Range<u64> {
        let spans = &self.spans[spans.clone()];
        spans.first().zip(spans.last()).map_or(0..0, |(first, last)| first.0.start..last.0.end)
    }

    /// A later process takes over the lane of one that has ended.
    fn claim(&mut self, thread: u32, bounds: &Range<u64>) -> u32 {
        let free = self.lanes.iter().position(|&(known, until)| known == thread && until <= bounds.start);
        let lane = free.unwrap_or(self.lanes.len());
        self.lanes.resize(self.lanes.len().max(lane + 1), (thread, 0));
        self.lanes[lane].1 = bounds.end;
        lane as u32
    }

    /// The longest process keeps its intervals. The slices of the others are divided among those by their overlap.
    pub fn align(self, origin: u64, nodes: &mut [Node]) -> Option<Timeline> {
        let is_alone = self.longest.len() == self.spans.len();
        let own = self.spans[self.longest.clone()].iter();
        let mut intervals: Vec<_> = own
            .map(|(span, heap)| Interval { end_ns: span.end, heap_bytes: heap.filter(|_| is_alone) })
            .collect();
        let (start, longest) =
            (self.spans.iter().map(|span| span.0.start).min()?, self.bounds(&self.longest));
        let mut others: Vec<u64> = self.spans.iter().map(|span| span.0.end).collect();
        others.sort_unstable();
        let end = *others.last()?;
        let (spacing, mut last) = ((end - start) / MOST_INTERVALS as u64, start);
        others.retain(|&moment| {
            let is_wanted = !longest.contains(&moment) && moment - last > spacing;
            last = if is_wanted { moment } else { last };
            is_wanted
        });
        let added = others.into_iter().chain([longest.start, end]).filter(|&moment| moment > start);
        intervals.extend(added.map(|end_ns| Interval { end_ns, heap_bytes: None }));
        intervals.sort_by_key(|interval| interval.end_ns);
        intervals.dedup_by_key(|interval| interval.end_ns);
        for node in nodes {
            for slice in std::mem::take(&mut node.slices) {
                let span = &self.spans[slice.interval as usize].0;
                for (interval, portion) in overlaps(&intervals[..intervals.len() - 1], span.start, span.end) {
                    let mut part = Slice { interval, ..slice.clone() };
                    part.amounts_mut().for_each(|amount| *amount = portion.of(*amount));
                    node.slices.push(part);
                }
            }
            tidy(&mut node.slices);
        }
        intervals.iter_mut().for_each(|interval| interval.end_ns = interval.end_ns.saturating_sub(origin));
        let lanes = self.lanes.iter().map(|lane| lane.0).collect();
        Some(Timeline { start_ns: start.saturating_sub(origin), intervals, lanes, ..self.shared? })
    }
}
