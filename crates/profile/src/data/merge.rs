//! Adds profiles up: runs that followed each other, or processes that ran side by side.

use std::borrow::Borrow;
use std::collections::HashMap;

use super::align::Axes;
use super::builder::Builder;
use super::definitions::Metric;
use super::events::Event;
use super::figures::Figures;
use super::header::Header;
use super::tree::{NodeId, Profile};
use crate::base::error::Error;

impl Profile {
    /// Adds `other`'s rows to those with the same call path, as for another run or process.
    ///
    /// Wall times add up, and threads of one name merge. A figure that only one of the two
    /// measured becomes unmeasured, since its totals would be false. The sum has no timeline.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn merge(&self, other: &Profile) -> Profile {
        [self, other].into_iter().sum()
    }

    /// Like [`merge`](Self::merge), but `other`'s top level goes under the row at `path`
    /// (see [`get`](Self::get)), and the wall time stays as it is.
    ///
    /// # Errors
    /// If no row is at `path`.
    pub fn merge_at(&self, path: &[&str], other: &Profile) -> Result<Profile, Error> {
        let row = self.get(path).ok_or_else(|| Error::new(format!("no row at the path {path:?}")))?;
        let mut sum = Sum::default();
        let copies = sum.add(self, None, 0);
        sum.add(other, Some(copies[row.index()]), 0);
        let header = &mut sum.builder.header;
        (header.wall_ns, header.start_unix_ns) = (self.header.wall_ns, self.header.start_unix_ns);
        header.window = self.header.window.clone();
        Ok(sum.finish())
    }
}

/// Merges any number of profiles in one pass, as [`Profile::merge`] does two.
impl<P: Borrow<Profile>> std::iter::Sum<P> for Profile {
    fn sum<I: Iterator<Item = P>>(profiles: I) -> Profile {
        let mut sum = Sum::default();
        for profile in profiles {
            let (profile, header) = (profile.borrow(), &mut sum.builder.header);
            header.wall_ns = header.wall_ns.saturating_add(profile.header.wall_ns);
            sum.add(profile, None, 0);
        }
        sum.finish()
    }
}

/// Merges the processes of one run. Its wall time is that in which any of them ran, and its moments count
/// from the earliest start.
pub fn merge_side_by_side(profiles: impl IntoIterator<Item = impl Borrow<Profile>>) -> Profile {
    let (mut sum, mut spans) = (Sum { axes: Some(Axes::default()), ..Sum::default() }, Vec::new());
    for profile in profiles {
        let profile = profile.borrow();
        let start = profile.header.start_unix_ns.unwrap_or(0);
        spans.push((start, start.saturating_add(profile.header.wall_ns)));
        sum.add(profile, None, start);
    }
    let axes = sum.axes.take();
    let mut profile = sum.finish();
    let Profile { header, nodes, .. } = &mut profile;
    spans.sort_unstable();
    let mut covered_until = 0;
    for (start, end) in spans {
        header.wall_ns += end.saturating_sub(start.max(covered_until));
        covered_until = end.max(covered_until);
    }
    let start = header.start_unix_ns.unwrap_or(0);
    header.timeline = axes.and_then(|axes| axes.align(start, nodes));
    for node in nodes.iter_mut().filter(|_| header.timeline.is_none()) {
        node.slices = Vec::new();
    }
    let firsts = nodes.iter_mut().flat_map(|node| node.figures_mut().flat_map(|part| &mut part.first_ns));
    for moment in firsts.chain(header.events_mut().map(|event| &mut event.at_ns)) {
        // Those of a profile with no known start were not moved.
        *moment = moment.checked_sub(start).unwrap_or(*moment);
    }
    profile
}

#[derive(Default)]
struct Sum {
    builder: Builder,
    /// One of the profiles has no calls, so those of the others are only a part.
    lacks_calls: bool,
    /// One of them timed no single runs, so the others' percentiles are not those of all calls.
    lacks_runs: bool,
    /// Of processes that ran side by side, as long as each has a timeline.
    axes: Option<Axes>,
}

impl Sum {
    /// Returns each row's copy. Moments are moved by `delay`.
    fn add(&mut self, profile: &Profile, under: Option<NodeId>, delay: u64) -> Vec<NodeId> {
        let (was_empty, header, other) = (self.builder.len() == 0, &mut self.builder.header, &profile.header);
        if !profile.is_empty() {
            (header.measured, header.method) = match was_empty {
                true => (other.measured, other.method),
                false => {
                    (header.measured.shared_with(other.measured), header.method.merged_with(other.method))
                }
            };
            header.counts_waiting = other.counts_waiting && (was_empty || header.counts_waiting);
            self.axes.take_if(|_| other.timeline.is_none());
            self.lacks_calls |= !profile.has_calls();
            self.lacks_runs |=
                profile.nodes.iter().all(|node| node.own.longest_ns.is_none() && node.own.latency.is_none());
        }
        let threads = merge_threads(&mut header.threads, &other.threads);
        add_header(header, other, &threads, delay);
        let axes = self.axes.as_mut().zip(other.timeline.as_ref());
        let renumber = axes.map(|(axes, timeline)| axes.add(timeline, delay, &threads));
        let mut copies: Vec<NodeId> = Vec::with_capacity(profile.nodes.len());
        for node in &profile.nodes {
            let parent = node.parent.map_or(under, |parent| Some(copies[parent as usize]));
            let id = self.builder.child(parent, &node.place, node.flags);
            let delayed = |own: &Figures| Figures {
                first_ns: own.first_ns.map(|first| first.saturating_add(delay)),
                ..own.clone()
            };
            self.builder.add_part(id, node, delayed, |thread| threads[thread as usize]);
            if let Some(renumber) = &renumber {
                self.builder.node(id).slices.extend(node.slices.iter().map(renumber));
            }
            copies.push(id);
        }
        copies
    }

    fn finish(mut self) -> Profile {
        if !self.builder.header.measured.has(Metric::Preempted) {
            self.count_preemption_as_blocking();
        }
        let mut profile = self.builder.finish();
        for node in &mut profile.nodes {
            node.flags.uncounted |= self.lacks_calls;
            for part in node.figures_mut() {
                part.calls = if self.lacks_calls { 0 } else { part.calls };
                part.waiting.take_if(|_| !profile.header.counts_waiting);
                part.latency.take_if(|_| self.lacks_runs || self.lacks_calls);
            }
        }
        profile
    }

    /// That is what the blocked time means in a profile that has no figure for preemption.
    fn count_preemption_as_blocking(&mut self) {
        for id in 0..self.builder.len() as NodeId {
            for Figures { costs, .. } in self.builder.node(id).figures_mut() {
                let preempted = std::mem::take(&mut costs[Metric::Preempted]);
                costs[Metric::Blocked] = costs[Metric::Blocked].saturating_add(preempted);
            }
        }
        for stall in &mut self.builder.header.stalls {
            let preempted = stall.preempted_ns.take().unwrap_or(0);
            stall.blocked_ns = stall.blocked_ns.map(|blocked| blocked.saturating_add(preempted));
        }
    }
}

fn add_header(header: &mut Header, other: &Header, threads: &[u32], delay: u64) {
    header.start_unix_ns = header.start_unix_ns.into_iter().chain(other.start_unix_ns).min();
    let windows = header.window.take().into_iter().chain(other.window.clone());
    header.window = windows.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    header.counting_ns = header.counting_ns.saturating_add(other.counting_ns);
    header.sampler_ns = header.sampler_ns.saturating_add(other.sampler_ns);
    header.out_of_memory |= other.out_of_memory;
    header.untimed.add(&other.untimed);
    header.add_files(&other.files);

    let moved = |event: &Event| Event {
        at_ns: event.at_ns.saturating_add(delay),
        thread_index: event.thread_index.and_then(|index| threads.get(index as usize).copied()),
        ..event.clone()
    };
    header.drop_limit = header.drop_limit.max(other.drop_limit);
    header.drops.extend(other.drops.iter().map(moved));
    header.stall_limit = header.stall_limit.max(other.stall_limit);
    header.stalls.extend(other.stalls.iter().map(moved));
    header.trim_events();
}

/// Pairs the nth thread of a name in `other` with the nth of that name in `threads`.
pub(super) fn merge_threads(threads: &mut Vec<String>, other: &[String]) -> Vec<u32> {
    let mut unpaired: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in threads.iter().enumerate().rev() {
        unpaired.entry(name.clone()).or_default().push(index);
    }
    let pair = |name: &String| {
        unpaired.get_mut(name).and_then(Vec::pop).unwrap_or_else(|| {
            threads.push(name.clone());
            threads.len() - 1
        }) as u32
    };
    other.iter().map(pair).collect()
}
