//! Marks the rows that ran without probes, and puts all the time of a fused nest on its outermost loop.

use timeit_profile::{Builder, Figures, Metric, NodeId, Slice};

use crate::record::{Count, Entry};

/// A trial runs fewer of a loop's calls without probes than one in this many.
const NOTABLE_PART: u64 = 4;

/// The rows that miss the time of many of their calls, whether or not they are still fused.
#[derive(Default)]
pub(super) struct FusedRows(Vec<NodeId>);

impl FusedRows {
    /// Notes one thread's entry for `node`, which it shares with those above it, `sharing` in all.
    pub fn note(&mut self, builder: &mut Builder, node: NodeId, sharing: usize, entry: &Entry) {
        let misses_time = entry.get(Count::FusedCalls) > entry.calls() / NOTABLE_PART;
        let mut next = Some(node);
        for _ in 0..sharing {
            let Some(id) = next else { break };
            self.0.extend(misses_time.then_some(id));
            builder.node(id).flags.fused |= entry.is_fused;
            next = builder.node(id).parent;
        }
    }

    /// A row that has its probes back keeps the time that they measured, and the mark says that there is more.
    pub fn finish(self, builder: &mut Builder) {
        move_time_to_loops(builder);
        self.0.into_iter().for_each(|id| builder.node(id).flags.fused = true);
    }
}

/// Moves the time of the rows that are fused now, which is from before they were, and is mostly that of probes.
fn move_time_to_loops(builder: &mut Builder) {
    // Children come after their parents, so time climbs as far as it must.
    for id in (0..builder.len() as NodeId).rev() {
        let node = builder.node(id);
        // Another thread may have seen more than arithmetic in the same row.
        node.flags.fused &= node.own.costs[Metric::Allocs] == 0 && node.own.costs[Metric::Frees] == 0;
        let Some(parent) = node.parent else { continue };
        if !node.flags.fused {
            builder.node(parent).flags.fused = false;
            continue;
        }
        node.flags.sampled = false;
        take_time(&mut node.own);
        let parts: Vec<_> =
            node.by_thread.iter_mut().map(|(thread, part)| (*thread, take_time(part))).collect();
        let time_of = |slice: &Slice| {
            Slice::new(
                slice.interval,
                slice.lane,
                &take_time(&mut Figures { costs: slice.costs, ..Figures::default() }),
            )
        };
        // The node's own slices lose their time when they are fitted to its figures.
        let slices: Vec<_> = node.slices.iter().map(time_of).collect();
        parts.iter().for_each(|(thread, part)| builder.add(parent, *thread, part));
        builder.node(parent).slices.extend(slices);
    }
}

fn take_time(figures: &mut Figures) -> Figures {
    let mut taken = Figures { longest_ns: figures.longest_ns.take(), ..Figures::default() };
    for metric in [Metric::Time, Metric::Blocked, Metric::Preempted, Metric::Samples, Metric::ProbeTime] {
        taken.costs[metric] = std::mem::take(&mut figures.costs[metric]);
    }
    figures.costs[Metric::DropTime] = 0;
    taken
}
