//! The percentiles of calls, with histograms coarse enough to draw small.

use std::collections::BTreeMap;

use super::json::{Object, Text, list, or_none};
use super::places::Places;
use crate::data::{Figures, Histogram, Metric, Profile};

const MOST_BARS: usize = 24;

/// For each row, and for each place with several rows, over all threads and on each.
pub(super) fn all<'a>(profile: &'a Profile, places: &mut Places<'a>) -> Object {
    let has_threads = profile.header.threads.len() > 1;
    let (mut rows, mut sums) = (Vec::new(), BTreeMap::<_, (usize, Figures)>::new());
    let mut has_latency = vec![false; profile.nodes.len()];
    profile.nodes.iter().for_each(|node| has_latency[node.place_id as usize] |= node.own.latency.is_some());
    for (row, node) in profile.nodes.iter().enumerate().filter(|row| has_latency[row.1.place_id as usize]) {
        let parts = node.by_thread.iter().filter(|_| has_threads).map(|(thread, own)| (Some(*thread), own));
        for (thread, own) in parts.chain([(None, &node.own)]) {
            rows.extend(entry(row, thread, own));
            let (count, sum) = sums.entry((places.identity(&node.place), thread)).or_default();
            *count += 1;
            sum.add(own);
        }
    }
    let sums = sums.iter().filter(|(_, (count, _))| *count > 1);
    let sums = sums.filter_map(|(&(place, thread), (_, sum))| entry(place, thread, sum));
    // The script reads few of them, and a string parses quickly.
    Object::default().with("rows", Text(&list(rows))).with("places", Text(&list(sums)))
}

/// As `latencyOf` in the script reads it.
fn entry(key: usize, thread: Option<u32>, figures: &Figures) -> Option<String> {
    let histogram = figures.latency.as_ref()?;
    let (p50, p99, max) =
        (figures.duration(Metric::P50)?, figures.duration(Metric::P99)?, figures.duration(Metric::Max)?);
    let (low, high) = (histogram.bars().next()?.0, histogram.bars().last()?.0);
    let offset = |nanos| usize::from(Histogram::bucket_of(nanos) - Histogram::bucket_of(low));
    let span = offset(high) + 1;
    let mut bars = vec![0u64; span.min(MOST_BARS)];
    for (nanos, count) in histogram.bars() {
        let bar = &mut bars[offset(nanos) * span.min(MOST_BARS) / span];
        *bar = bar.saturating_add(count);
    }
    let figures = [p50, p99, max, low.min(max), histogram.untimed].into_iter().chain(bars);
    Some(list([key as i128, or_none(thread)].into_iter().chain(figures.map(i128::from))))
}
