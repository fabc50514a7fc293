//! The call paths that samples have met, in the shape that probes would give them.

use std::collections::HashMap;

use timeit_core::__private::{SampledProfile, SampledRow};
use timeit_core::Kind;

use super::places::{PlaceId, Places, Step};

pub type NodeId = usize;

#[derive(Default)]
pub struct Tree {
    /// A parent comes before its children.
    nodes: Vec<Node>,
    children: HashMap<(Parent, PlaceId), NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Parent {
    Root,
    /// The rest of the stack could not be unwound.
    Unknown,
    Node(NodeId),
}

struct Node {
    parent: Parent,
    place: PlaceId,
    is_recursive: bool,
}

impl Tree {
    /// The row of a stack, given from its outermost function inward.
    ///
    /// As with probes, selected code nests under the selected line that led to it, and a call to a
    /// function that is open goes back to its row. What runs below the last line is native rows.
    /// What the runtime does before and after a main function has none.
    pub fn row_of(&mut self, steps: &[Step], has_root: bool, places: &mut Places) -> Option<NodeId> {
        let selected = steps.iter().rposition(|step| matches!(step, Step::Selected { .. }));
        let start = || steps.iter().rposition(|step| matches!(step, Step::Launcher(_) | Step::Runtime(_)));
        // Native rows begin after this step. A stack without its root has no frame to spare.
        let last = selected.or_else(|| start().filter(|_| has_root));
        if last.is_some_and(|last| matches!(steps[last], Step::Runtime(_))) {
            return None;
        }
        let mut at = if has_root { Parent::Root } else { Parent::Unknown };
        let (mut open, mut lines) = (Vec::<(PlaceId, NodeId)>::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            let (callee, row, is_call) = match *step {
                Step::Selected { body, row, is_call, .. } => (body, row, is_call),
                _ if last.is_some_and(|last| index <= last) => continue,
                // Two of these need not be one function, so they are no recursion.
                Step::Unnamed(place) => {
                    if !matches!(at, Parent::Node(node) if self.nodes[node].place == place) {
                        at = Parent::Node(self.child(at, place));
                    }
                    continue;
                }
                Step::Native(place) | Step::Launcher(place) | Step::Runtime(place) => (place, place, true),
            };
            if let Some(depth) = open.iter().position(|&(place, _)| place == callee) {
                open.truncate(depth + 1);
                self.nodes[open[depth].1].is_recursive |= is_call;
                at = Parent::Node(open[depth].1);
            } else {
                let place = match (step, index.checked_sub(1).map(|caller| steps[caller])) {
                    (Step::Native(_), Some(Step::Selected { row, later_line: Some(line), .. })) => {
                        places.called_from(callee, row, line)
                    }
                    _ => callee,
                };
                let node = self.child(at, place);
                open.push((callee, node));
                at = Parent::Node(node);
            }
            // A closing brace also has the return and the jump back of a loop, which drop nothing.
            let is_bare_brace = places[row].kind == Kind::Drop && index + 1 == steps.len();
            lines.extend(places.outward(row).skip(is_bare_brace.into()).take_while(|&line| line != callee));
            while let Some(line) = lines.pop() {
                at = Parent::Node(self.child(at, line));
            }
        }
        if let Parent::Node(node) = at { Some(node) } else { None }
    }

    fn child(&mut self, parent: Parent, place: PlaceId) -> NodeId {
        *self.children.entry((parent, place)).or_insert_with(|| {
            self.nodes.push(Node { parent, place, is_recursive: false });
            self.nodes.len() - 1
        })
    }

    /// Adds every node to the profile, and returns their rows.
    pub fn write(&self, places: &Places, profile: &mut SampledProfile) -> Vec<SampledRow> {
        let mut trees: Vec<Vec<NodeId>> = Vec::new();
        let mut tree_of: Vec<usize> = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter().enumerate() {
            let tree = if let Parent::Node(parent) = node.parent { tree_of[parent] } else { trees.len() };
            trees.resize_with(trees.len().max(tree + 1), Vec::new);
            trees[tree].push(id);
            tree_of.push(tree);
        }
        let mut writer = Writer { places, profile, written: HashMap::new() };
        let mut rows = vec![None; self.nodes.len()];
        let home = |tree: &Vec<NodeId>| places[self.nodes[tree[0]].place].parent;
        // A closure needs the rows of the body that defines it, which may be in another closure's tree.
        trees
            .sort_by_key(|tree| std::cmp::Reverse(home(tree).map_or(0, |home| places.outward(home).count())));
        while !trees.is_empty() {
            let ready = trees.iter().rposition(|tree| home(tree).is_none_or(|home| writer.has_body_of(home)));
            let tree = trees.remove(ready.unwrap_or(trees.len() - 1));
            for &id in &tree {
                let Node { parent, place, is_recursive } = self.nodes[id];
                let row = match parent {
                    Parent::Unknown => writer.profile.truncated_root(&places[place].saved),
                    Parent::Root => {
                        let home = home(&tree).and_then(|home| writer.only_row_of(home));
                        writer.row(home, place)
                    }
                    Parent::Node(parent) => writer.row(rows[parent], place),
                };
                if is_recursive {
                    writer.profile.mark_recursive(row);
                }
                rows[id] = Some(row);
            }
        }
        rows.into_iter().flatten().collect()
    }
}

struct Writer<'a> {
    places: &'a Places,
    profile: &'a mut SampledProfile,
    /// For each place, its row, or `None` if it has several.
    written: HashMap<PlaceId, Option<SampledRow>>,
}

impl Writer<'_> {
    fn row(&mut self, parent: Option<SampledRow>, place: PlaceId) -> SampledRow {
        let row = self.profile.row(parent, &self.places[place].saved);
        self.written.entry(place).or_insert(Some(row)).take_if(|known| *known != row);
        row
    }

    fn has_body_of(&self, place: PlaceId) -> bool {
        let body = self.places.outward(place).find(|&around| self.places[around].is_body());
        body.is_some_and(|body| self.written.contains_key(&body))
    }

    /// Starting a thread or a task is quick, so the statement that does may have met no sample.
    fn only_row_of(&mut self, place: PlaceId) -> Option<SampledRow> {
        if let Some(known) = self.written.get(&place) {
            return *known;
        }
        let parent = match self.places[place].parent {
            Some(parent) => Some(self.only_row_of(parent)?),
            None => None,
        };
        Some(self.row(parent, place))
    }
}
