//! The data of a comparison's HTML page, which lays the trees of the two profiles over each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::edits::{Edit, Edits};
use super::pairs::{Diff, NOISE_SIGMAS, time_variance};
use crate::data::{Place, Row};
use crate::report::html::json::{Object, list, or_none, texts};
use crate::report::html::places::Places;
use crate::report::html::{data, rows};

/// A call path that either profile has.
struct Joined<'a> {
    parent: Option<usize>,
    /// The new profile's, if it ran the code on any call path.
    place: &'a Place,
    rows: [Option<Row<'a>>; 2],
}

/// As `script/data.js` describes it.
pub(super) fn data<'a>(diff: &Diff<'a>, edits: &Edits<'a>, title: &str, warnings: &[String]) -> Object {
    let (joined, mut places) = (joined(diff), Places::default());
    let (mut added, mut removed) = (BTreeSet::new(), BTreeMap::new());
    let numbers = list(joined.iter().map(|&Joined { place, .. }| {
        let edit = edits.get(place);
        let line = if let Some(&Edit::Kept { line }) = edit { line } else { place.line };
        let number = places.number_at(place, line, matches!(edit, Some(Edit::Removed { .. })));
        match edit {
            Some(Edit::Added) => _ = added.insert(number),
            Some(&Edit::Removed { after }) => _ = removed.insert(number, after as usize),
            _ => {}
        }
        number
    }));
    let [old, new] = [0, 1].map(|side| {
        let variance = |row: &Joined<'_>| row.rows[side].map_or(0.0, time_variance);
        rows::side(&diff.profiles[side].header, joined.iter().map(|row| row.rows[side].map(Row::node)))
            .with("variances", list(joined.iter().map(|row| format!("{:e}", variance(row) as f32))))
    });
    let parents = list(joined.iter().map(|row| or_none(row.parent.map(|parent| parent as u64))));
    let compared = Object::default()
        .with("per", list(diff.whole.per))
        .with("noise_sigmas", NOISE_SIGMAS)
        .with("old", old)
        .with("added", list(added))
        .with("removed", list(removed.into_iter().map(|(place, after)| list([place, after]))));
    let data = data::common(&diff.profiles[1].header, title)
        .with("warnings", texts(warnings))
        .with("rows", new.with("parent", parents).with("place", numbers))
        .with("comparison", compared);
    places.add_to(data, diff.profiles[1])
}

/// In pre-order.
fn joined<'a>(diff: &Diff<'a>) -> Vec<Joined<'a>> {
    let (mut rows, mut by_path) = (Vec::<Joined<'a>>::new(), HashMap::new());
    for side in [1, 0] {
        let (mut ids, mut repeats) = (Vec::new(), HashMap::new());
        for (row, &key) in diff.profiles[side].rows().zip(&diff.keys[side]) {
            let parent = row.parent().map(|parent| ids[parent.index()]);
            // Statements that read the same pair up in the order in which they ran.
            let nth = *repeats.entry((parent, key)).and_modify(|nth| *nth += 1).or_insert(0);
            let id = *by_path.entry((parent, key, nth)).or_insert_with(|| {
                let in_new = diff.pairs[key].sides[1].first().filter(|_| side == 0);
                rows.push(Joined { parent, place: in_new.unwrap_or(&row).place(), rows: [None; 2] });
                rows.len() - 1
            });
            rows[id].rows[side] = Some(row);
            ids.push(id);
        }
    }
    in_pre_order(rows)
}

fn in_pre_order(rows: Vec<Joined<'_>>) -> Vec<Joined<'_>> {
    let (mut pending, mut children) = (Vec::new(), vec![Vec::new(); rows.len()]);
    for (id, row) in rows.iter().enumerate().rev() {
        row.parent.map_or(&mut pending, |parent| &mut children[parent]).push(id);
    }
    let (mut ordered, mut positions) = (Vec::with_capacity(rows.len()), vec![0; rows.len()]);
    while let Some(id) = pending.pop() {
        positions[id] = ordered.len();
        ordered.push(Joined { parent: rows[id].parent.map(|parent| positions[parent]), ..rows[id] });
        pending.append(&mut children[id]);
    }
    ordered
}
