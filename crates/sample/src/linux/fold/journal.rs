//! Divides figures among the intervals in which they were measured. Each thread has one lane.

use timeit_profile::{
    Builder, Figures, Interval, JournalEntry, Metric, NodeId, Slice, compact_journal, overlaps,
};

/// The kinds of wait are left out, since they go with the blocked time.
const METRICS: [Metric; 8] = {
    use Metric::*;
    [Time, Blocked, Preempted, Elapsed, Samples, Allocs, AllocBytes, Reallocs]
};
const LEAST_BUDGET: usize = 512;

#[derive(Default)]
pub struct Journal {
    /// Those that have ended.
    intervals: Vec<Interval>,
    entries: Vec<JournalEntry<{ METRICS.len() }>>,
}

impl Journal {
    /// Call it before anything is added that lies after these moments.
    pub fn end_intervals(&mut self, ends_ns: Vec<u64>) {
        for end_ns in ends_ns {
            // The tracer's clock steps back a little between two programs.
            if end_ns > self.intervals.last().map_or(0, |last| last.end_ns) {
                self.intervals.push(Interval { end_ns, heap_bytes: None });
            }
        }
    }

    /// Spreads the figures evenly over their span.
    pub fn add(&mut self, row: NodeId, thread: u32, (from_ns, to_ns): (u64, u64), figures: &Figures) {
        for (interval, portion) in overlaps(&self.intervals, from_ns, to_ns) {
            let amounts = METRICS.map(|metric| portion.of(figures.costs[metric]));
            self.entries.push(JournalEntry { interval, lane: thread, row, amounts });
        }
    }

    /// A longer run has more rows in each interval, so the entries are kept in proportion to the rest of the profile.
    pub fn compact(&mut self, tree: &Builder) {
        let size: usize = tree.nodes().iter().map(|node| 1 + node.by_thread.len()).sum();
        let (intervals, entries) =
            compact_journal(0, LEAST_BUDGET.max(2 * size), &mut self.intervals, &mut self.entries);
        self.intervals.truncate(intervals);
        self.entries.truncate(entries);
    }

    /// Call it while the rows have the numbers that were added.
    pub fn add_slices(&self, tree: &mut Builder) {
        for entry in &self.entries {
            let mut slice = Slice { interval: entry.interval, lane: entry.lane, ..Slice::default() };
            METRICS.into_iter().zip(entry.amounts).for_each(|(metric, amount)| slice.costs[metric] = amount);
            tree.add_slice(entry.row, slice);
        }
    }

    pub fn fit(&self, tree: &mut Builder) {
        tree.fit_timeline(&self.intervals, None, (0..tree.header.threads.len() as u32).collect());
    }
}
