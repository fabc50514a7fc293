//! Gives a stack its row, in the shape that probes would give the tree.

use std::sync::Arc;

use timeit_profile::{Builder, Flags, Kind, NodeId};

use super::places::{PlaceId, Places, Step};

/// The row of a stack, given from its outermost function inward.
///
/// As with probes, selected code nests under the selected line that led to it, and a call to a
/// function that is open goes back to its row. What runs below the last line is native rows.
/// What the runtime does before and after a main function has none.
pub fn row_of(tree: &mut Builder, steps: &[Step], has_root: bool, places: &mut Places) -> Option<NodeId> {
    let selected = steps.iter().rposition(|step| matches!(step, Step::Selected { .. }));
    let start = || steps.iter().rposition(|step| matches!(step, Step::Launcher(_) | Step::Runtime(_)));
    // Native rows begin after this step. A stack without its root has no frame to spare.
    let last = selected.or_else(|| start().filter(|_| has_root));
    if last.is_some_and(|last| matches!(steps[last], Step::Runtime(_))) {
        return None;
    }
    let child = |tree: &mut Builder, parent: Option<NodeId>, place: &Arc<_>| {
        let flags = Flags { uncounted: true, truncated: parent.is_none() && !has_root, ..Flags::default() };
        tree.child(parent, place, flags)
    };
    // `open` has each function on the path, its row, and whether more than a wrapper of it has been met.
    let (mut at, mut open, mut lines) = (None, Vec::<(PlaceId, NodeId, bool)>::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let (callee, row, is_call) = match *step {
            Step::Selected { body, row, is_call, .. } => (body, row, is_call),
            _ if last.is_some_and(|last| index <= last) => continue,
            Step::Counter { .. } => continue,
            // Two of these need not be one function, so they are no recursion.
            Step::Unnamed(place) => {
                if at.is_none_or(|node| tree.node(node).place != places[place].saved) {
                    at = Some(child(tree, at, &places[place].saved));
                }
                continue;
            }
            Step::Native(place) | Step::Launcher(place) | Step::Runtime(place) => (place, place, true),
        };
        if let Some(depth) = open.iter().position(|&(place, ..)| place == callee) {
            open.truncate(depth + 1);
            let (_, node, was_called) = &mut open[depth];
            tree.node(*node).flags.recursive |= is_call && *was_called;
            (at, *was_called) = (Some(*node), *was_called || is_call);
        } else {
            let place = match (step, index.checked_sub(1).map(|caller| steps[caller])) {
                (Step::Native(_), Some(Step::Selected { row, later_line: Some(line), .. })) => {
                    places.called_from(callee, row, line)
                }
                _ => callee,
            };
            let node = child(tree, at, &places[place].saved);
            open.push((callee, node, is_call));
            at = Some(node);
        }
        // A closing brace also has the return and the jump back of a loop, which drop nothing.
        let is_bare_brace = places[row].saved.kind == Kind::Drop && index + 1 == steps.len();
        lines.extend(places.outward(row).skip(is_bare_brace.into()).take_while(|&line| line != callee));
        while let Some(line) = lines.pop() {
            at = Some(child(tree, at, &places[line].saved));
        }
    }
    if let Some(&Step::Selected { body, closing_line: Some(line), .. }) = steps.last() {
        let place = places.return_of(body, line);
        at = Some(child(tree, at, &places[place].saved));
    }
    at
}
