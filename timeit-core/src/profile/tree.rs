//! A profile's rows, as they are stored.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::figures::{Costs, Figures, Flags, Metric};
use super::header::{Header, Method};
use super::place::Place;

pub(crate) type NodeId = u32;

/// A tree of timed rows, merged over threads.
///
/// Get one from [`snapshot`](crate::snapshot), [`measure`](crate::measure) or [`Profile::load`].
/// Transforms return a new profile and leave this one as it is.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) header: Header,
    /// In pre-order, with siblings in the order in which they first ran.
    pub(crate) nodes: Vec<Node>,
    /// The sum of every node's own costs.
    pub(crate) total: Costs,
    pub(crate) disposal: Disposal,
}

/// How a profile's memory is freed, if not in the usual way. A clone has memory of its own.
#[derive(Debug, Default)]
pub(crate) struct Disposal(pub Option<fn(Header, Vec<Node>)>);

impl Clone for Disposal {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        if let Some(dispose) = self.disposal.0 {
            dispose(std::mem::take(&mut self.header), std::mem::take(&mut self.nodes));
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub place: Arc<Place>,
    /// Nodes of one place share this number, which is less than the number of nodes.
    pub place_id: u32,
    pub parent: Option<NodeId>,
    pub depth: u32,
    /// One past the last node of this node's subtree.
    pub end: NodeId,
    pub flags: Flags,
    pub own: Figures,
    /// `own.costs` plus the children's totals.
    pub total: Costs,
    /// The parts of `own`, sorted by index into the header's threads.
    pub by_thread: Vec<(u32, Figures)>,
}

impl Node {
    /// The row's own figures, and each thread's part of them.
    pub(super) fn figures_mut(&mut self) -> impl Iterator<Item = &mut Figures> {
        std::iter::once(&mut self.own).chain(self.by_thread.iter_mut().map(|part| &mut part.1))
    }
}

impl Profile {
    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The time from the profile's start to the snapshot.
    pub fn wall(&self) -> Duration {
        Duration::from_nanos(self.header.wall_ns)
    }

    /// The time in all rows, summed over threads. Shares are of this.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.total[Metric::Time])
    }

    /// A metric's total over all rows, or `None` if it was not measured or does not add up.
    pub fn total(&self, metric: Metric) -> Option<u64> {
        match metric {
            Metric::Longest => longest(&self.nodes),
            _ => self.header.measured.read(&self.total, metric),
        }
    }

    /// When the profile began, if that is known. For merged profiles it is the earliest start.
    pub fn start(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(self.header.start_unix_ns?))
    }

    /// How the times were measured.
    pub fn method(&self) -> Method {
        self.header.method
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.nodes.iter().any(|node| !node.flags.uncounted)
    }

    /// For each node, the totals of each thread that ran it or something below it.
    pub(crate) fn totals_by_thread(&self) -> Vec<Vec<(u32, Costs)>> {
        let own = |node: &Node| node.by_thread.iter().map(|(thread, own)| (*thread, own.costs)).collect();
        let mut totals: Vec<Vec<(u32, Costs)>> = self.nodes.iter().map(own).collect();
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent else { continue };
            let (before, after) = totals.split_at_mut(id);
            for (thread, costs) in &after[0] {
                thread_entry(&mut before[parent as usize], *thread).add(costs);
            }
        }
        totals
    }
}

pub(super) fn longest(nodes: &[Node]) -> Option<u64> {
    nodes.iter().filter_map(|node| node.own.longest_ns).max()
}

/// The entry of `thread` in a list sorted by thread, added if it is missing.
pub(crate) fn thread_entry<T: Default>(list: &mut Vec<(u32, T)>, thread: u32) -> &mut T {
    let index = list.binary_search_by_key(&thread, |entry| entry.0).unwrap_or_else(|index| {
        // Most rows run on one thread, and the default growth would make room for four.
        list.reserve_exact(list.len().max(1) * usize::from(list.len() == list.capacity()));
        list.insert(index, (thread, T::default()));
        index
    });
    &mut list[index].1
}
