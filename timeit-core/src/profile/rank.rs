//! Sums rows over all call paths, by line or by function.

use std::collections::HashMap;
use std::hash::Hash;

use super::figures::{Costs, Figures, Flags};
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
        self.ranked(|node| Some((&node.place.file, node.place.line)), |first, node| first == &*node.place)
    }

    /// One entry for each function, whose own costs are those of its lines and closures.
    pub(crate) fn by_function(&self) -> Vec<Ranked<'_>> {
        self.ranked(
            |node| Some(&node.place.function).filter(|function| !function.is_empty()),
            |_, node| node.place.kind == Kind::Function,
        )
    }

    /// `stands_for` picks the rows whose calls and wait are the group's, given its first place.
    fn ranked<'a, K: Eq + Hash>(
        &'a self,
        key: impl Fn(&'a Node) -> Option<K>,
        stands_for: impl Fn(&Place, &Node) -> bool,
    ) -> Vec<Ranked<'a>> {
        let mut indices = HashMap::new();
        // Beside each group: the end of the last subtree that went into its total.
        let mut groups: Vec<(Ranked<'a>, NodeId)> = Vec::new();
        for (node, id) in self.nodes.iter().zip(0..) {
            let Some(key) = key(node) else { continue };
            let index = *indices.entry(key).or_insert_with(|| {
                let (own, total) = Default::default();
                groups.push((Ranked { place: &node.place, flags: node.flags, own, total }, 0));
                groups.len() - 1
            });
            let (group, counted_until) = &mut groups[index];
            // On `} else {` the drop ends one branch, but the line is read as the start of the next.
            if group.place.kind == Kind::Drop && node.place.kind != Kind::Drop {
                (group.place, group.own) = (&node.place, group.own.without_calls());
            }
            group.flags.add(node.flags);
            if stands_for(group.place, node) {
                group.own.add(&node.own);
            } else {
                group.own.add(&node.own.without_calls());
            }
            if id >= *counted_until {
                group.total.add(&node.total);
                *counted_until = node.end;
            }
        }
        groups.into_iter().map(|(group, _)| group).collect()
    }
}
