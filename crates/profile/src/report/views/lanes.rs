//! Each thread of the timeline on one line, the busiest first.

use std::cmp::Reverse;

use super::timeline::{led, sum};
use crate::base::units;
use crate::data::{Metric, fraction};
use crate::report::digest::Digest;
use crate::report::phases::grouped_slices;
use crate::report::sheet::Sheet;
use crate::report::waits::held_up_ns;

const LONGEST_NAME: usize = 15;

pub(in crate::report) fn sheet(digest: &Digest<'_>, rows: usize) -> Sheet {
    let profile = digest.profile;
    let Some(timeline) = &profile.header.timeline else { return Sheet::new("", Vec::new(), Vec::new()) };
    let slices = grouped_slices(profile, timeline.lanes.len(), |slice| slice.lane);
    let lanes = slices
        .iter()
        .zip(&timeline.lanes)
        .map(|(own, thread)| (sum(own.iter().map(|it| &it.1.costs)), own, thread));
    let mut lanes: Vec<_> = lanes.filter(|(costs, ..)| costs[Metric::Time] > 0).collect();
    lanes.sort_by_key(|(costs, ..)| Reverse((costs[Metric::Cpu], held_up_ns(costs))));
    let length_ns = timeline.end_ns() - timeline.start_ns;
    let share = |nanos| units::percent(fraction(nanos, length_ns).min(1.0));
    let lines = lanes.iter().take(rows).map(|(costs, own, thread)| {
        let name = units::excerpt(&profile.header.threads[**thread as usize], LONGEST_NAME);
        let mut line = led(profile, Vec::new(), own.iter().copied(), length_ns);
        line.facts = vec![name, share(costs[Metric::Cpu]), share(held_up_ns(costs))];
        line
    });
    let facts = vec![units::counted(lanes.len() as u64, "thread"), "running".into(), "blocked".into()];
    Sheet { facts, ..Sheet::new("Leading line", Vec::new(), lines.collect()) }
}
