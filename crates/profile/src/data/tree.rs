//! A profile's rows, as they are stored.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::definitions::Metric;
use super::figures::{Costs, Figures, Flags};
use super::header::{Header, Method};
use super::place::Place;
use super::timeline::Slice;
use crate::base::host;

/// The number of a row in a [`Builder`](crate::Builder) or a profile.
pub type NodeId = u32;

/// A tree of timed rows, merged over threads.
///
/// Get one from `snapshot`, `measure` or [`Profile::load`].
/// Transforms return a new profile and leave this one as it is.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) header: Header,
    /// In pre-order, with siblings in the order in which they first ran.
    pub(crate) nodes: Vec<Node>,
    /// The sum of every node's own costs.
    pub(crate) total: Costs,
    pub(super) memory: Memory,
}

/// Whose memory a profile has. That of a clone is the program's.
#[derive(Debug, Default, PartialEq)]
pub(super) enum Memory {
    #[default]
    Programs,
    Profilers,
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        Self::Programs
    }
}

/// Says that the profile's memory was not counted when it was allocated, so it must not be when it is freed.
pub fn uncounted_memory(profile: &mut Profile) {
    profile.memory = Memory::Profilers;
}

impl Drop for Profile {
    fn drop(&mut self) {
        if self.memory == Memory::Profilers {
            host::own_work(|| (self.header, self.nodes) = Default::default());
        }
    }
}

/// For what a profile does not tell programs, such as where its sources are.
pub fn header_of(profile: &Profile) -> &Header {
    &profile.header
}

/// A row as it is stored.
#[derive(Clone, Debug)]
pub struct Node {
    /// What the row is.
    pub place: Arc<Place>,
    /// It comes earlier than this node.
    pub parent: Option<NodeId>,
    /// What qualifies its figures.
    pub flags: Flags,
    /// Its figures without those of its children.
    pub own: Figures,
    /// The parts of `own`, sorted by index into the header's threads.
    pub by_thread: Vec<(u32, Figures)>,
    /// The parts of `own` by lane and interval, sorted in that order, if the header has a timeline.
    pub slices: Vec<Slice>,
    /// Nodes of one place share this number, which is less than the number of nodes.
    pub(crate) place_id: u32,
    pub(crate) depth: u32,
    /// One past the last node of this node's subtree.
    pub(crate) end: NodeId,
    /// `own.costs` plus the children's totals.
    pub(crate) total: Costs,
}

impl Node {
    /// The row's own figures, and each thread's part of them.
    pub fn figures_mut(&mut self) -> impl Iterator<Item = &mut Figures> {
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
