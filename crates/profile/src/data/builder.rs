//! Builds a profile from rows in any order, merging siblings of one place.

use std::collections::HashMap;
use std::sync::Arc;

use super::figures::{Costs, Figures, Flags};
use super::header::Header;
use super::place::{Kind, Place};
use super::timeline::{Slice, tidy};
use super::tree::{Node, NodeId, Profile, thread_entry};
use crate::base::hash::QuickMap;

/// Makes a [`Profile`]. The recorder and the sampler both use it.
///
/// Add each row under its parent, in any order, and then what was measured on it apart from its children.
/// [`finish`](Self::finish) sums the totals and puts siblings in the order in which they first ran.
///
/// ```
/// use std::sync::Arc;
/// use timeit_profile::{Builder, Figures, Flags, Header, Kind, Metric, Place};
///
/// let mut builder = Builder::new(Header { threads: vec!["main".into()], ..Header::default() });
/// let place = |kind, line, text: &str| Arc::new(Place::new(kind, "app::main".into(), "main.rs".into(), (line, 1), text.into()));
/// let main = builder.child(None, &place(Kind::Function, 1, "fn main()"), Flags::default());
/// let sort = builder.child(Some(main), &place(Kind::Statement, 2, "values.sort();"), Flags::default());
/// let mut figures = Figures { calls: 1, ..Figures::default() };
/// figures.costs[Metric::Time] = 5_000_000;
/// builder.add(sort, 0, &figures);
/// assert_eq!(builder.finish().get(&["main"]).unwrap().time().as_millis(), 5);
/// ```
#[derive(Clone, Default)]
pub struct Builder {
    /// It may be filled in at any time before the end.
    pub header: Header,
    /// A parent comes before its children. `depth`, `end` and `total` wait for `finish`.
    nodes: Vec<Node>,
    places: HashMap<Arc<Place>, u32>,
    /// Spares hashing the text of a place seen before. Holding the place keeps its address unique.
    by_address: QuickMap<usize, (Arc<Place>, u32)>,
    children: QuickMap<(Option<NodeId>, u32, [bool; 2]), NodeId>,
}

impl Builder {
    /// One that has no rows yet.
    pub fn new(header: Header) -> Self {
        Self { header, ..Self::default() }
    }

    /// How many rows there are. They are numbered from 0.
    #[expect(clippy::len_without_is_empty, reason = "nobody asks")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The row of `place` under `parent`, added if it is new. Overflow and truncated rows stay
    /// apart from others, whose call paths are true.
    pub fn child(&mut self, parent: Option<NodeId>, place: &Arc<Place>, flags: Flags) -> NodeId {
        let (_, place_id) = *self.by_address.entry(Arc::as_ptr(place).addr()).or_insert_with(|| {
            let next = self.places.len() as u32;
            (place.clone(), *self.places.entry(place.clone()).or_insert(next))
        });
        let id = *self.children.entry((parent, place_id, [flags.overflow, flags.truncated])).or_insert_with(
            || {
                self.nodes.push(Node {
                    place: place.clone(),
                    place_id,
                    parent,
                    depth: 0,
                    end: 0,
                    flags,
                    own: Figures::default(),
                    total: Costs::default(),
                    by_thread: Vec::new(),
                    slices: Vec::new(),
                });
                self.nodes.len() as NodeId - 1
            },
        );
        self.node(id).flags.add(flags);
        id
    }

    /// A row, to change its flags or to move its figures.
    pub fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    /// All rows so far. A parent comes before its children.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The places from the top level down to the row, as an event has them.
    pub fn path(&self, id: NodeId) -> Vec<Arc<Place>> {
        let upward = std::iter::successors(Some(id), |&id| self.nodes[id as usize].parent);
        let mut path: Vec<_> = upward.map(|id| self.nodes[id as usize].place.clone()).collect();
        path.reverse();
        path
    }

    /// Adds figures that were measured on one of the header's threads.
    pub fn add(&mut self, id: NodeId, thread: u32, figures: &Figures) {
        let node = self.node(id);
        node.own.add(figures);
        thread_entry(&mut node.by_thread, thread).add(figures);
    }

    /// Tells when a part of the row's figures was measured. See [`fit_timeline`](Self::fit_timeline).
    pub fn add_slice(&mut self, id: NodeId, slice: Slice) {
        self.node(id).slices.push(slice);
    }

    /// Adds all figures of another profile's node, which has the same threads and timeline.
    pub(crate) fn add_whole(&mut self, id: NodeId, from: &Node) {
        self.add_part(id, from, Figures::clone, |thread| thread);
        self.node(id).slices.extend_from_slice(&from.slices);
    }

    /// Adds the `part` of another profile's node, whose threads are renumbered by `thread`.
    pub(crate) fn add_part(
        &mut self,
        id: NodeId,
        from: &Node,
        part: impl Fn(&Figures) -> Figures,
        thread: impl Fn(u32) -> u32,
    ) {
        let node = self.node(id);
        node.own.add(&part(&from.own));
        for (index, figures) in &from.by_thread {
            thread_entry(&mut node.by_thread, thread(*index)).add(&part(figures));
        }
    }

    /// Adds another profile's node whole, which has the same threads.
    pub(crate) fn copy(&mut self, parent: Option<NodeId>, node: &Node) -> NodeId {
        let id = self.child(parent, &node.place, node.flags);
        self.add_whole(id, node);
        id
    }

    /// The profile. Without rows, making it takes no memory.
    pub fn finish(self) -> Profile {
        self.finish_with(|_, _| {})
    }

    /// As [`finish`](Self::finish), where the moments are those of samples, which do not show the order of statements.
    pub fn finish_sampled(self) -> Profile {
        self.finish_with(follow_the_source)
    }

    fn finish_with(self, reorder: fn(&mut [Node], &mut [usize])) -> Profile {
        let Self { header, mut nodes, .. } = self;
        let mut total = Costs::default();
        // `end` holds the subtree's size until the nodes are in their final order.
        for id in (0..nodes.len()).rev() {
            let (before, [node, ..]) = nodes.split_at_mut(id) else { continue };
            if !header.is_weighed_by_elapsed {
                node.figures_mut().for_each(|part| part.costs.derive(header.measured));
            }
            tidy(&mut node.slices);
            node.slices.iter_mut().for_each(|slice| slice.costs.derive(header.measured));
            node.total.add(&node.own.costs);
            node.end += 1;
            total.add(&node.own.costs);
            if let Some(parent) = node.parent {
                let parent = &mut before[parent as usize];
                parent.total.add(&node.total);
                parent.end += node.end;
                if parent.own.calls == 0 {
                    parent.own.ran_at(node.own.first_ns);
                }
            }
        }
        let mut order: Vec<usize> = (0..nodes.len()).collect();
        reorder(&mut nodes, &mut order);
        let mut positions = pre_order_positions(&nodes, order);
        for id in 0..nodes.len() {
            let parent = nodes[id].parent;
            nodes[id].depth = parent.map_or(0, |parent| nodes[parent as usize].depth + 1);
            nodes[id].parent = parent.map(|parent| positions[parent as usize]);
            nodes[id].end += positions[id];
        }
        for id in 0..nodes.len() {
            while positions[id] as usize != id {
                let position = positions[id] as usize;
                nodes.swap(id, position);
                positions.swap(id, position);
            }
        }
        Profile { header, nodes, total, memory: Default::default() }
    }
}

/// Samples meet the statements of a loop in any order, but a statement has run by the time that the next one
/// is met. Branches and calls prove no such thing. `order` gets the statements of a row as the source has them.
fn follow_the_source(nodes: &mut [Node], order: &mut [usize]) {
    let position = |node: &Node| {
        let is_statement = matches!(node.place.kind, Kind::Statement | Kind::Loop | Kind::Drop);
        is_statement.then_some((node.place.line, node.place.column))
    };
    order.sort_by_key(|&id| (nodes[id].parent, position(&nodes[id])));
    for pair in order.windows(2).rev() {
        let (earlier, later) = (&nodes[pair[0]], &nodes[pair[1]]);
        if earlier.parent.is_some() && earlier.parent == later.parent && position(earlier).is_some() {
            let first_ns = later.own.first_ns;
            nodes[pair[0]].own.ran_at(first_ns);
        }
    }
}

/// Where each node goes in pre-order, given each subtree's size in `end`. Ties are as in `order`.
fn pre_order_positions(nodes: &[Node], mut order: Vec<usize>) -> Vec<NodeId> {
    // Grouped by parent, so a node is placed before its children's turn comes.
    order.sort_by_key(|&id| (nodes[id].parent, nodes[id].own.first_ns.unwrap_or(u64::MAX)));
    let mut positions = vec![0; nodes.len()];
    for siblings in order.chunk_by(|&a, &b| nodes[a].parent == nodes[b].parent) {
        let mut next = nodes[siblings[0]].parent.map_or(0, |parent| positions[parent as usize] + 1);
        for &id in siblings {
            positions[id] = next;
            next += nodes[id].end;
        }
    }
    positions
}
