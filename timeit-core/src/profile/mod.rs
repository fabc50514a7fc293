//! An owned snapshot as plain data. It knows nothing of recording or printing.

mod builder;
mod drops;
mod figures;
mod place;
mod rank;
mod row;
mod transform;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use builder::{Builder, NodeId};
pub(crate) use drops::{DropEvent, Freed, keep_largest};
pub use figures::Metric;
pub(crate) use figures::{Costs, Figures, Flags, Measured, Spread};
pub use place::Kind;
pub(crate) use place::{Place, SourceFile};
pub(crate) use rank::Ranked;
pub use row::Row;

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

/// What a profile knows besides its rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    pub wall_ns: u64,
    pub measured: Measured,
    pub files: Vec<SourceFile>,
    pub threads: Vec<String>,
    /// Holds the `drop_limit` largest by time, by bytes and by frees.
    pub drops: Vec<DropEvent>,
    pub drop_limit: usize,
    /// With origins: the live and peak bytes that no row allocated.
    pub untimed: Costs,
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

    /// A metric summed over all rows, or `None` if it was not measured.
    pub fn total(&self, metric: Metric) -> Option<u64> {
        self.header.measured.read(&self.total, metric)
    }

    /// Every row, each before its children. Siblings come in the order in which they first ran.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.nodes.len() as NodeId).map(|id| self.row(id))
    }

    /// The rows at the top level.
    pub fn roots(&self) -> impl Iterator<Item = Row<'_>> {
        self.siblings(0, self.nodes.len() as NodeId)
    }

    /// The row reached from the top level by these names, as [`find`](Self::find) reads them.
    ///
    /// Where siblings share a name, the one that ran first is taken.
    pub fn get(&self, path: &[&str]) -> Option<Row<'_>> {
        let (first, rest) = path.split_first()?;
        let root = self.roots().find(|row| row.place().is_named(first))?;
        rest.iter().try_fold(root, |row, name| row.children().find(|row| row.place().is_named(name)))
    }

    /// The rows with this label or source text, and those of the function with this name
    /// (`next`, `Parser::next` or `app::Parser::next`). There is one for each call path.
    pub fn find<'a>(&'a self, name: &str) -> impl Iterator<Item = Row<'a>> {
        self.rows().filter(move |row| row.place().is_named(name))
    }

    /// The rows that start at `file:line`. The file may lack leading folders, as in `foo.rs:12`.
    pub fn at<'a>(&'a self, location: &str) -> impl Iterator<Item = Row<'a>> {
        self.rows().filter(move |row| row.place().is_at(location))
    }

    /// The share of the time, from 0 to 1, in rows that [match](Row::matches) `pattern`.
    /// A match inside another counts once.
    pub fn search(&self, pattern: &str) -> f64 {
        let found = self.outermost(|row| row.matches(pattern));
        let time = found.iter().fold(0u64, |sum, row| sum.saturating_add(row.node().total[Metric::Time]));
        fraction(time, self.total[Metric::Time])
    }

    /// The threads' names, each with the part of the profile that ran on it.
    pub fn threads(&self) -> impl Iterator<Item = (&str, Profile)> {
        self.header.threads.iter().zip(0..).map(|(name, index)| (name.as_str(), self.of_thread(index)))
    }

    pub(crate) fn row(&self, id: NodeId) -> Row<'_> {
        Row { profile: self, id }
    }

    pub(crate) fn siblings(&self, first: NodeId, end: NodeId) -> impl Iterator<Item = Row<'_>> {
        let within = move |id: NodeId| (id < end).then(|| self.row(id));
        std::iter::successors(within(first), move |row| within(row.node().end))
    }

    /// The rows that `select` accepts, without those inside one.
    pub(crate) fn outermost(&self, mut select: impl FnMut(Row<'_>) -> bool) -> Vec<Row<'_>> {
        let (mut found, mut id) = (Vec::new(), 0);
        while let Some(node) = self.nodes.get(id as usize) {
            if select(self.row(id)) {
                found.push(self.row(id));
                id = node.end;
            } else {
                id += 1;
            }
        }
        found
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

/// `part / whole`, or 0 of nothing.
pub(crate) fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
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
