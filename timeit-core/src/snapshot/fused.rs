//! Puts all the time of a fused nest on its outermost loop, also that from before it was fused.

use timeit_profile::{Builder, Figures, Metric, NodeId};

pub(super) fn move_time_to_loops(builder: &mut Builder) {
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
        parts.iter().for_each(|(thread, part)| builder.add(parent, *thread, part));
    }
}

fn take_time(figures: &mut Figures) -> Figures {
    let mut taken = Figures { longest_ns: figures.longest_ns.take(), ..Figures::default() };
    for metric in [Metric::Time, Metric::Blocked, Metric::Samples, Metric::ProbeTime] {
        taken.costs[metric] = std::mem::take(&mut figures.costs[metric]);
    }
    figures.costs[Metric::DropTime] = 0;
    taken
}
