//! Keeps a timeline within bounds while it is recorded. The recorder calls this, so it does not allocate.

use std::time::Duration;

use super::timeline::Interval;

/// A timeline has at most this many intervals.
pub(super) const MOST_INTERVALS: usize = 64;
/// One that is over its budget keeps as many intervals as the second number, if it has more entries than the first.
const LEAST_INTERVALS: [(usize, usize); 3] = [(0, 24), (1 << 12, 12), (1 << 18, 8)];

const SHORTEST: Duration = Duration::from_millis(10);
const LONGEST: Duration = Duration::from_secs(1);
/// Ending intervals takes at most one part in this many of the time, and in fewer for the first intervals.
const PARTS: u32 = 25;
const FIRST_PARTS: u32 = 6;
const FIRST_INTERVALS: usize = 12;

/// What a lane added to a row in an interval, in the terms of whoever records it.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "they are as in a slice")]
pub struct JournalEntry<const N: usize> {
    pub interval: u32,
    pub lane: u32,
    pub row: u32,
    pub amounts: [u64; N],
}

/// Tells when to end intervals. They start short, so that a brief run has as many as a long one.
#[derive(Default)]
pub struct Cadence {
    last_cost: Duration,
    count: usize,
}

impl Cadence {
    /// The length of the next interval, in a run of this age in which ending the last one took `cost`.
    pub fn next(&mut self, age: Duration, cost: Duration) -> Duration {
        // A single high cost is more likely a wait for a processor.
        let usual_cost = std::mem::replace(&mut self.last_cost, cost).min(cost);
        self.count += 1;
        let parts = if self.count <= FIRST_INTERVALS { FIRST_PARTS } else { PARTS };
        (age / MOST_INTERVALS as u32).clamp(SHORTEST, LONGEST).max(usual_cost * parts)
    }
}

/// Adds up the entries of one interval, lane and row, and merges the shortest neighbours while there are too many
/// intervals, or more entries than the `budget`. Returns how many intervals and how many entries to keep.
///
/// The first interval begins at `start_ns`. Entries may be of the one after the last, which has not ended.
pub fn compact_journal<const N: usize>(
    start_ns: u64,
    budget: usize,
    intervals: &mut [Interval],
    entries: &mut [JournalEntry<N>],
) -> (usize, usize) {
    let (mut count, mut kept) = (intervals.len(), add_up(entries));
    // The open interval counts too.
    while count >= most_intervals(kept, budget) {
        // The newest are not merged, so that they show what the program does now.
        let recent = (count / 6).clamp(2, 4);
        let start = |index: usize| index.checked_sub(1).map_or(start_ns, |before| intervals[before].end_ns);
        let length_with_next = |&index: &usize| intervals[index + 1].end_ns.saturating_sub(start(index));
        let Some(first) = (0..count - 1 - recent).min_by_key(length_with_next) else { break };
        intervals.copy_within(first + 1..count, first);
        for entry in &mut entries[..kept] {
            entry.interval -= u32::from(entry.interval as usize > first);
        }
        (count, kept) = (count - 1, add_up(&mut entries[..kept]));
    }
    (count, kept)
}

fn most_intervals(entries: usize, budget: usize) -> usize {
    let least = LEAST_INTERVALS.iter().rfind(|limit| entries > limit.0.max(budget));
    least.map_or(MOST_INTERVALS, |limit| limit.1)
}

fn add_up<const N: usize>(entries: &mut [JournalEntry<N>]) -> usize {
    let key = |entry: &JournalEntry<N>| (entry.interval, entry.lane, entry.row);
    // Most intervals are in order already, which sorting them one by one finds out at once.
    let is_grouped = entries.is_sorted_by_key(|entry| entry.interval);
    for group in entries.chunk_by_mut(|a, b| !is_grouped || a.interval == b.interval) {
        group.sort_unstable_by_key(key);
    }
    let mut kept = 0usize;
    for index in 0..entries.len() {
        let entry = entries[index];
        match kept.checked_sub(1).map(|last| &mut entries[last]).filter(|last| key(last) == key(&entry)) {
            Some(last) => {
                last.amounts
                    .iter_mut()
                    .zip(entry.amounts)
                    .for_each(|(sum, part)| *sum = sum.saturating_add(part));
            }
            None => (entries[kept], kept) = (entry, kept + 1),
        }
    }
    kept
}
