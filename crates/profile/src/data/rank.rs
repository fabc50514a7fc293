//! Sums rows over all call paths, by line or by function.

use std::collections::HashMap;
use std::hash::Hash;

use super::figures::{Costs, Figures, Flags};
use super::functions::Functions;
use super::place::{Kind, Place};
use super::tree::{Node, NodeId, Profile};

/// A group of rows as one.
#[derive(Clone)]
pub(crate) struct Ranked<'a> {
    /// The place of the group's first row, which is a drop only if all are.
    pub place: &'a Place,
    pub flags: Flags,
    pub own: Figures,
    /// With all below the group's rows. A row inside another of its group counts once.
    pub total: Costs,
}

impl<'a> From<&'a Node> for Ranked<'a> {
    fn from(node: &'a Node) -> Self {
        Self { place: &node.place, flags: node.flags, own: node.own.clone(), total: node.total }
    }
}

impl Profile {
    /// One entry for each statement, branch, function and label.
    pub(crate) fn by_place(&self) -> Vec<Ranked<'_>> {
        self.ranked(|node| Some(node.place_id), |_, _| true)
    }

    /// One entry for each source line, with the calls of the row that starts it.
    pub(crate) fn by_line(&self) -> Vec<Ranked<'_>> {
        self.ranked(|node| Some(node.place.line_key()), |first, node| first == &*node.place)
    }

    /// One entry for each function, whose own costs are those of its lines and closures.
    pub(crate) fn by_function(&self) -> Vec<Ranked<'_>> {
        let functions = Functions::among(self.nodes.iter().map(|node| &*node.place));
        self.ranked(
            |node| (!node.place.function.is_empty()).then(|| functions.key_of(&node.place)),
            |_, node| matches!(node.place.kind, Kind::Function | Kind::Native),
        )
    }

    /// `stands_for` picks the rows whose calls are the group's, given its first place.
    fn ranked<'a, K: Eq + Hash>(
        &'a self,
        key: impl Fn(&'a Node) -> Option<K>,
        stands_for: impl Fn(&Place, &Node) -> bool,
    ) -> Vec<Ranked<'a>> {
        let mut indices = HashMap::new();
        // Beside each group: the ends of the last subtrees that went into its total, and into its wait.
        let mut groups: Vec<(Ranked<'a>, NodeId, NodeId)> = Vec::new();
        for (node, id) in self.nodes.iter().zip(0..) {
            let Some(key) = key(node) else { continue };
            let index = *indices.entry(key).or_insert_with(|| {
                let (own, total) = Default::default();
                let flags = Flags { uncounted: node.flags.uncounted, ..Flags::default() };
                groups.push((Ranked { place: &node.place, flags, own, total }, 0, 0));
                groups.len() - 1
            });
            let (group, counted_until, waited_until) = &mut groups[index];
            let wait_ns = group.own.wait_ns;
            // On `} else {` the drop ends one branch, but the line is read as the start of the next.
            if group.place.kind == Kind::Drop && node.place.kind != Kind::Drop {
                (group.place, group.own) = (&node.place, group.own.without_calls());
            }
            if stands_for(group.place, node) {
                group.flags.add(node.flags);
                group.own.add(&node.own);
            } else {
                group.flags.add(Flags { fused: false, uncounted: true, ..node.flags });
                group.own.add(&node.own.without_calls());
                group.own.add_waiting(&node.own);
            }
            // `spawn(async { … })` does not wait, but the block on its line does.
            group.own.wait_ns = wait_ns;
            if id >= *waited_until && node.own.wait_ns > 0 {
                (group.own.wait_ns, *waited_until) = (wait_ns.saturating_add(node.own.wait_ns), node.end);
            }
            if id >= *counted_until {
                group.total.add(&node.total);
                *counted_until = node.end;
            }
        }
        groups.into_iter().map(|(group, ..)| group).collect()
    }
}
