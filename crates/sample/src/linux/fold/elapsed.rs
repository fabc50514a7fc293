//! Divides the wall time in which no thread could run among the threads that were held up.

use timeit_profile::{Builder, Figures, Metric, NodeId};

use super::journal::Journal;
use crate::linux::samples::{Quiet, Samples};

/// The sleeps that were not idle, each with its row and its thread's index, until all that overlap them are known.
#[derive(Default)]
pub struct Holdups(Vec<(NodeId, u32, Samples)>);

impl Holdups {
    pub fn add(&mut self, row: NodeId, thread: u32, sleep: Samples) {
        self.0.extend((sleep.quiet.to_ns > sleep.quiet.from_ns).then_some((row, thread, sleep)));
    }

    /// Call it when every sleep has been added as far as it has come.
    pub fn settle(&mut self, tree: &mut Builder, journal: &mut Journal) {
        let shares = shares(&Vec::from_iter(self.0.iter().map(|(.., sleep)| sleep.quiet)));
        for ((row, thread, sleep), share) in self.0.drain(..).zip(shares) {
            let mut figures = Figures::default();
            figures.costs[Metric::Elapsed] = (sleep.blocked_ns as f64 * share) as u64;
            tree.add(row, thread, &figures);
            journal.add(row, thread, sleep.span_ns, &figures);
        }
    }
}

/// The part of each sleep's length that is its own, when those that overlap share the quiet time.
fn shares(sleeps: &[Quiet]) -> Vec<f64> {
    let mut edges: Vec<_> = sleeps
        .iter()
        .zip(0..)
        .flat_map(|(sleep, index)| [(sleep.from_ns, 1, index), (sleep.to_ns, -1, index)])
        .collect();
    edges.sort_unstable();
    // `each` is what one thread would have got by now, had it slept from the first edge on.
    let (mut shares, mut each, mut sleepers, mut last_ns) = (vec![0.0; sleeps.len()], 0.0, 0, 0);
    for (at_ns, change, index) in edges {
        each += (at_ns - last_ns) as f64 / f64::from(i32::max(sleepers, 1));
        shares[index] -= f64::from(change) * each / sleeps[index].watched_ns as f64;
        (sleepers, last_ns) = (sleepers + change, at_ns);
    }
    shares
}

/// Threads that run between two looks are missing from the count of those that could run, so the rows may
/// claim more than there was.
pub fn fit_to_wall(tree: &mut Builder) {
    let claimed: u64 = tree.nodes().iter().map(|node| node.own.costs[Metric::Elapsed]).sum();
    let factor = tree.header.wall_ns as f64 / claimed as f64;
    for id in (0..tree.len() as NodeId).filter(|_| factor < 1.0) {
        for Figures { costs, .. } in tree.node(id).figures_mut() {
            costs[Metric::Elapsed] = (costs[Metric::Elapsed] as f64 * factor) as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sleeps_share_only_the_quiet_time_in_which_they_overlap() {
        let sleeps = [(0, 100, 100), (0, 100, 100), (50, 300, 250), (400, 450, 100)];
        let shares = shares(&sleeps.map(|(from_ns, to_ns, watched_ns)| Quiet { from_ns, to_ns, watched_ns }));
        let nanos: Vec<_> =
            shares.iter().zip(sleeps).map(|(share, sleep)| (share * sleep.2 as f64).round()).collect();
        assert_eq!(nanos, [42.0, 42.0, 217.0, 50.0]);
    }
}
