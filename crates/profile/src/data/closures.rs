//! Puts a closure that ran with no timed code open, as on a pool's thread, under the statement that defines it.

use std::collections::HashMap;
use std::iter::successors;
use std::sync::Arc;

use super::builder::Builder;
use super::figures::Flags;
use super::place::{Kind, Place, is_called};
use super::tree::NodeId;

/// A body may start where its statement does.
type Position = (Arc<str>, u32, u32, bool);

fn position(place: &Place) -> Position {
    (place.file.clone(), place.line, place.column, is_called(place.kind))
}

impl Builder {
    /// Moves each closure or async block at the top level under its statement, if that is one row. It
    /// changes the numbers of rows.
    ///
    /// `homes` has each one's statement, of which only the position counts. That may be followed by the rows
    /// around it, out to the function, and then those that are missing are added: starting a thread is so quick
    /// that the statement may have met no sample.
    #[must_use]
    pub fn place_closures(mut self, homes: &HashMap<Arc<Place>, Vec<Arc<Place>>>) -> Self {
        // A move may merge rows, and so leave just one of another closure's statement.
        loop {
            let moves = self.moves(homes);
            if moves.is_empty() {
                return self;
            }
            self = self.moved(&moves);
        }
    }

    /// The new parent of each row that can be moved now.
    fn moves(&mut self, homes: &HashMap<Arc<Place>, Vec<Arc<Place>>>) -> HashMap<NodeId, NodeId> {
        let tops = self.nodes().iter().zip(0..).filter(|(node, _)| node.parent.is_none());
        let tops = tops.filter(|(node, _)| !node.flags.overflow && !node.flags.truncated);
        let strays: Vec<_> = tops.filter_map(|(node, id)| Some((id, homes.get(&node.place)?))).collect();
        let wanted = strays.iter().flat_map(|(_, home)| home.iter());
        let mut rows: HashMap<_, Vec<NodeId>> = wanted.map(|place| (position(place), Vec::new())).collect();
        for (node, id) in self.nodes().iter().zip(0..).filter(|_| !strays.is_empty()) {
            rows.entry(position(&node.place)).and_modify(|found| found.push(id));
        }
        let mut moves = HashMap::new();
        for (stray, home) in strays {
            let known = home.iter().position(|place| !rows[&position(place)].is_empty());
            let start = match known.map(|known| &rows[&position(&home[known])][..]) {
                Some(&[only]) => Some(only),
                None if home.last().is_some_and(|place| place.kind == Kind::Function) => None,
                _ => continue,
            };
            let parent_of = |id: &NodeId| moves.get(id).copied().or(self.nodes()[*id as usize].parent);
            if successors(start, parent_of).any(|above| above == stray) {
                continue;
            }
            let flags = Flags { uncounted: true, ..Flags::default() };
            let missing = home[..known.unwrap_or(home.len())].iter().rev();
            let statement = missing.fold(start, |parent, place| Some(self.child(parent, place, flags)));
            moves.extend(statement.map(|statement| (stray, statement)));
        }
        moves
    }

    fn moved(mut self, moves: &HashMap<NodeId, NodeId>) -> Self {
        let mut moved = Self::new(std::mem::take(&mut self.header));
        // They are the larger part, so they are moved and not copied.
        let slices: Vec<_> =
            (0..self.len() as NodeId).map(|id| std::mem::take(&mut self.node(id).slices)).collect();
        let parent_of = |id: &NodeId| moves.get(id).copied().or(self.nodes()[*id as usize].parent);
        let mut copies: Vec<Option<NodeId>> = vec![None; self.len()];
        for id in 0..self.len() as NodeId {
            let missing: Vec<_> =
                successors(Some(id), parent_of).take_while(|&id| copies[id as usize].is_none()).collect();
            for id in missing.into_iter().rev() {
                let parent = parent_of(&id).and_then(|parent| copies[parent as usize]);
                copies[id as usize] = Some(moved.copy(parent, &self.nodes()[id as usize]));
            }
        }
        for (copy, slices) in copies.into_iter().flatten().zip(slices) {
            moved.node(copy).slices.extend(slices);
        }
        moved
    }
}
