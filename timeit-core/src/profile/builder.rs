//! Builds a profile from rows in any order, merging siblings of one place.

use std::collections::HashMap;
use std::sync::Arc;

use super::figures::{Costs, Figures, Flags};
use super::header::Header;
use super::place::Place;
use super::tree::{Node, NodeId, Profile, thread_entry};
use crate::hash::QuickMap;

#[derive(Default)]
pub(crate) struct Builder {
    pub header: Header,
    /// A parent comes before its children. `depth`, `end` and `total` wait for `finish`.
    nodes: Vec<Node>,
    places: HashMap<Arc<Place>, u32>,
    /// Spares hashing the text of a place seen before. Holding the place keeps its address unique.
    by_address: QuickMap<usize, (Arc<Place>, u32)>,
    children: QuickMap<(Option<NodeId>, u32, [bool; 2]), NodeId>,
}

impl Builder {
    pub fn new(header: Header) -> Self {
        Self { header, ..Self::default() }
    }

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
                });
                self.nodes.len() as NodeId - 1
            },
        );
        self.node(id).flags.add(flags);
        id
    }

    pub fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Adds figures that were measured on one thread.
    pub fn add(&mut self, id: NodeId, thread: u32, figures: &Figures) {
        let node = self.node(id);
        node.own.add(figures);
        thread_entry(&mut node.by_thread, thread).add(figures);
    }

    /// Adds the `part` of another profile's node, whose threads are renumbered by `thread`.
    pub fn add_part(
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

    pub fn finish(self) -> Profile {
        let Self { header, mut nodes, .. } = self;
        let mut total = Costs::default();
        // `end` holds the subtree's size until the nodes are in their final order.
        for id in (0..nodes.len()).rev() {
            let (before, [node, ..]) = nodes.split_at_mut(id) else { continue };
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
        let mut positions = pre_order_positions(&nodes);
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
        Profile { header, nodes, total, disposal: Default::default() }
    }
}

/// Where each node goes in pre-order, given each subtree's size in `end`.
fn pre_order_positions(nodes: &[Node]) -> Vec<NodeId> {
    let mut order: Vec<usize> = (0..nodes.len()).collect();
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
