//! Cuts a part of the run out of a profile.

use std::ops::Range;

use super::builder::Builder;
use super::definitions::Metric;
use super::events::Event;
use super::figures::{Figures, Flags};
use super::header::Header;
use super::timeline::{Portion, Slice, Timeline};
use super::tree::{NodeId, Profile, thread_entry};
use crate::base::error::Error;
use crate::base::units::time;

/// Why a profile may have no timeline.
pub const NO_TIMELINE: &str = "this profile has no timeline. A single run has one if it was made by \
    `cargo timeit` without TIMEIT_CLOCK=exact, or with TIMEIT_EVERY set";

/// The profile of the intervals between two moments, each of which moves to the nearest end of an interval.
///
/// What cannot be cut is absent: percentiles and other durations of single runs, origins, and counts from a second run.
///
/// # Errors
/// If there is no timeline, or no part of it is between the moments.
pub fn window(profile: &Profile, from_ns: Option<u64>, to_ns: Option<u64>) -> Result<Profile, Error> {
    let timeline = profile.header.timeline.as_ref().ok_or_else(|| Error::new(NO_TIMELINE))?;
    let (start, end) = (timeline.start_ns, timeline.end_ns());
    let (from, to) = (from_ns.unwrap_or(start), to_ns.unwrap_or(end));
    if from_ns.is_some() && to_ns.is_some() && to <= from {
        let [from, to] = [from, to].map(|moment| time(moment as f64));
        return Err(Error::new(format!("the window must end after it starts, but is from {from} to {to}")));
    }
    if from >= end || to <= start {
        let [start, end] = [start, end].map(|moment| time(moment as f64));
        return Err(Error::new(format!("the window is outside the profile, which is from {start} to {end}")));
    }
    let count = timeline.intervals.len();
    let nearest =
        |moment: u64| (0..=count).min_by_key(|&it| timeline.start_of(it).abs_diff(moment)).unwrap_or(0);
    let mut intervals = nearest(from)..nearest(to);
    if intervals.is_empty() {
        let middle = from.max(start).midpoint(to.min(end));
        let around = timeline.intervals.partition_point(|it| it.end_ns <= middle).min(count - 1);
        intervals = around..around + 1;
    }
    Ok(profile.of_intervals(timeline, intervals))
}

impl Profile {
    /// `timeline` is the profile's, and `intervals` is not empty.
    pub(crate) fn of_intervals(&self, timeline: &Timeline, intervals: Range<usize>) -> Profile {
        let bounds = timeline.start_of(intervals.start)..timeline.start_of(intervals.end);
        let (is_first, is_last) = (intervals.start == 0, intervals.end == timeline.intervals.len());
        if is_first && is_last {
            let mut whole = self.clone();
            whole.header.window = Some(bounds);
            return whole;
        }
        let within =
            |events: &[Event]| events.iter().filter(|it| bounds.contains(&it.at_ns)).cloned().collect();
        let mut builder = Builder::new(Header {
            wall_ns: bounds.end - bounds.start,
            window: Some(bounds.clone()),
            timeline: Some(Timeline {
                start_ns: bounds.start,
                intervals: timeline.intervals[intervals.clone()].to_vec(),
                ..timeline.clone()
            }),
            method: if timeline.has_calls { self.header.method } else { self.header.method.without_counts() },
            measured: self.header.measured.shared_with(timeline.measured),
            counts_waiting: self.header.counts_waiting && is_last,
            drops: within(&self.header.drops),
            stalls: within(&self.header.stalls),
            untimed: Default::default(),
            ..self.header.clone()
        });
        let is_within = |slice: &&Slice| intervals.contains(&(slice.interval as usize));
        let mut is_kept = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            is_kept[id] |=
                node.slices.iter().any(|slice| is_within(&slice)) || is_last && node.own.waiting.is_some();
            if let Some(parent) = node.parent {
                is_kept[parent as usize] |= is_kept[id];
            }
        }
        let mut copies: Vec<NodeId> = vec![0; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().filter(|(id, _)| is_kept[*id]) {
            let flags = Flags { uncounted: node.flags.uncounted || !timeline.has_calls, ..node.flags };
            let copy = builder.child(node.parent.map(|parent| copies[parent as usize]), &node.place, flags);
            copies[id] = copy;
            for slice in node.slices.iter().filter(is_within) {
                builder.add(copy, timeline.lanes[slice.lane as usize], &slice.figures());
                builder.add_slice(
                    copy,
                    Slice { interval: slice.interval - intervals.start as u32, ..slice.clone() },
                );
            }
            // A first run is known only from the start, and the futures that wait only at the end.
            let at_the_edges = |whole: &Figures| Figures {
                first_ns: whole.first_ns.filter(|first| is_first && *first < bounds.end),
                waiting: whole.waiting.clone().filter(|_| is_last),
                ..Figures::default()
            };
            builder.node(copy).own.add(&at_the_edges(&node.own));
            for (thread, part) in &node.by_thread {
                let edges = at_the_edges(part);
                if edges != Figures::default() {
                    thread_entry(&mut builder.node(copy).by_thread, *thread).add(&edges);
                }
            }
        }
        let mut part = builder.finish();
        // These costs of measuring are not kept by interval, and go with what causes them or shows them.
        let portion = |metric| Portion { before: 0, after: part.total[metric], whole: self.total[metric] };
        let (counting, sampling) = (portion(Metric::Allocs), portion(Metric::Preempted));
        part.header.counting_ns = counting.of(self.header.counting_ns);
        part.header.sampler_ns = sampling.of(self.header.sampler_ns);
        part
    }
}
