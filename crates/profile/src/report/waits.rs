//! How waiting and preemption bear on a ranking.
//!
//! Rows are ranked by their active time, which leaves out preemption and idling. Where threads ran side by side,
//! a report puts each row's share of the wall time in its place. Where waits have no kind, lists of lines put
//! those that wait apart.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::data::{Costs, LineKey, Metric, Profile, Ranked, Waiting, fraction};

/// Nothing is slow in a shorter time.
pub(super) const LEAST_NANOS: u64 = 1_000_000;

/// The time in which threads had something to do.
pub(super) fn engaged_ns(profile: &Profile) -> u64 {
    profile.total[Metric::Time].saturating_sub(profile.total(Metric::Idle).unwrap_or(0))
}

/// The part of the blocked time that was not idle.
pub(super) fn held_up_ns(costs: &Costs) -> u64 {
    costs[Metric::Blocked].saturating_sub(costs[Metric::Idle])
}

/// The preemption that the sampler did not cause, if it is over a tenth of the time.
pub(super) fn crowding_ns(profile: &Profile) -> Option<u64> {
    let nanos = profile.total(Metric::Preempted)?.saturating_sub(profile.header.sampler_ns);
    (nanos > (engaged_ns(profile) / 10).max(LEAST_NANOS)).then_some(nanos)
}

/// The profile as it is ranked: by elapsed time, if threads had something to do at the same time.
/// The page's `profile.js` does the same for any range of the run.
pub(super) fn weighed(profile: &Profile) -> Cow<'_, Profile> {
    let overlaps = |elapsed: u64| elapsed > 0 && engaged_ns(profile) > elapsed.saturating_add(elapsed / 10);
    if profile.header.threads.len() < 2 || !profile.total(Metric::Elapsed).is_some_and(overlaps) {
        return Cow::Borrowed(profile);
    }
    // A busy machine stretches work and leaves sleeps as they are. If the work got less than one core, all of
    // it is shrunk alike, which keeps its order.
    let working = profile.nodes.iter().map(|node| &node.own.costs).filter(|own| own[Metric::Cpu] > 0);
    let working_ns = working.map(|own| own[Metric::Elapsed]).fold(0, u64::saturating_add);
    let cores = fraction(profile.total[Metric::Cpu], working_ns).min(1.0);
    Cow::Owned(profile.weighed_by_elapsed(|own| {
        let (ready, held_up) = (own[Metric::Cpu] as f64 + own[Metric::Preempted] as f64, held_up_ns(own));
        match own[Metric::Cpu] {
            0 => own[Metric::Elapsed].min(held_up),
            _ => {
                (own[Metric::Elapsed] as f64 * (cores * ready + held_up as f64) / (ready + held_up as f64))
                    as u64
            }
        }
    }))
}

/// Whether a line with these own costs belongs in a list of those that wait.
pub(super) fn waits(own: &Costs, whole: &Costs) -> bool {
    own[Metric::Blocked] > own[Metric::Cpu].min(whole[Metric::Active] / 20)
}

/// Whether it belongs in a list of those that compute. A line may be in both.
pub(super) fn computes(own: &Costs, whole: &Costs) -> bool {
    !waits(own, whole) || own[Metric::Cpu] >= own[Metric::Blocked].min(whole[Metric::Cpu] / 20).max(1)
}

/// Whether lines wait for a notable time, and nothing tells which of them are idle.
pub(super) fn are_listed_apart(profile: &Profile, lines: &[Ranked<'_>]) -> bool {
    let (measured, whole) = (profile.header.measured, &profile.total);
    let waiting = lines.iter().map(|line| &line.own.costs).filter(|own| waits(own, whole));
    let nanos = waiting.map(|own| own[Metric::Blocked]).fold(0, u64::saturating_add);
    measured.has(Metric::Blocked)
        && !measured.has(Metric::Idle)
        && nanos > (whole[Metric::Active] / 20).max(LEAST_NANOS)
}

/// For each row, the time for which futures were suspended there and in no row below.
pub(super) fn own_awaits(profile: &Profile) -> Vec<u64> {
    // Futures wait side by side, so those below a row may have waited for longer than it.
    let (mut below, mut own) = (vec![0u64; profile.nodes.len()], vec![0; profile.nodes.len()]);
    for (id, node) in profile.nodes.iter().enumerate().rev() {
        own[id] = node.own.wait_ns.saturating_sub(below[id]);
        if let Some(parent) = node.parent.map(|parent| parent as usize) {
            below[parent] = below[parent].saturating_add(node.own.wait_ns.max(below[id]));
        }
    }
    own
}

/// The same for each line that has some.
pub(super) fn awaits_by_line(profile: &Profile) -> HashMap<LineKey<'_>, u64> {
    let mut lines = HashMap::<_, u64>::new();
    for (node, nanos) in profile.nodes.iter().zip(own_awaits(profile)).filter(|(_, nanos)| *nanos > 0) {
        let sum = lines.entry(node.place.line_key()).or_default();
        *sum = sum.saturating_add(nanos);
    }
    lines
}

/// The lines at which futures wait now, without the futures that only wait for a timed one below them.
pub(super) fn innermost_waiting(profile: &Profile) -> HashMap<LineKey<'_>, Waiting> {
    let (mut below, mut lines) = (vec![0u64; profile.nodes.len()], HashMap::<_, Waiting>::new());
    for (id, node) in profile.nodes.iter().enumerate().rev() {
        let waiting = node.own.waiting.as_deref().cloned().unwrap_or_default();
        if let Some(parent) = node.parent.map(|parent| parent as usize) {
            below[parent] = below[parent].saturating_add(waiting.count.max(below[id]));
        }
        if waiting.count > below[id] {
            lines
                .entry(node.place.line_key())
                .or_default()
                .add(&Waiting { count: waiting.count - below[id], ..waiting });
        }
    }
    lines
}
