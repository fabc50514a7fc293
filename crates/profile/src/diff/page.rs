//! The data of a comparison's HTML page, which lays the trees of the two profiles over each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::edits::{Edit, Edits};
use super::measure::Measure;
use super::pairs::{Diff, NOISE_SIGMAS, samples_behind};
use crate::data::{Place, Row};
use crate::report::html::json::{Object, Text, list, or_none, texts};
use crate::report::html::places::Places;
use crate::report::html::{data, rows};

/// A call path that either profile has.
struct Joined<'a> {
    parent: Option<usize>,
    /// The new profile's, if it ran the code on any call path.
    place: &'a Place,
    rows: [Option<Row<'a>>; 2],
}

/// What a page says besides the rows.
pub(super) struct Lead<'a> {
    pub title: &'a str,
    pub warnings: &'a [String],
    /// What it opens on.
    pub sort: Option<Measure>,
    /// Whether the profiles' own times are the totals, which otherwise come from many more runs.
    pub is_single: bool,
}

/// As `script/data.js` describes it.
pub(super) fn data<'a>(diff: &Diff<'a>, edits: &Edits<'a>, lead: &Lead<'_>) -> Object {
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
        let samples = |row: &Joined<'_>| row.rows[side].and_then(samples_behind).unwrap_or(0);
        rows::side(&diff.profiles[side].header, joined.iter().map(|row| row.rows[side].map(Row::node)))
            .with("samples_behind", rows::amounts(joined.iter().map(samples).collect()))
    });
    let parents = list(joined.iter().map(|row| or_none(row.parent.map(|parent| parent as u64))));
    let compared = Object::default()
        .with("per", list(diff.whole.per))
        .with("noise_sigmas", NOISE_SIGMAS)
        .with_some("scatter", scatter(diff, &joined))
        .with_flag("is_single", lead.is_single)
        .with("old", old)
        .with("added", list(added))
        .with("removed", list(removed.into_iter().map(|(place, after)| list([place, after]))));
    let data = data::common(&diff.profiles[1].header, lead.title)
        .with_some("weight", lead.sort.and_then(metric_name))
        .with("warnings", texts(lead.warnings))
        .with("rows", new.with("parent", parents).with("place", numbers))
        .with("comparison", compared);
    places.add_to(data, diff.profiles[1])
}

fn metric_name(measure: Measure) -> Option<Text<'static>> {
    if let Measure::Of(metric) = measure { Some(Text(metric.word())) } else { None }
}

/// How the runs differed. A statement's variance is divided among its call paths as its cost is.
fn scatter(diff: &Diff<'_>, joined: &[Joined<'_>]) -> Option<Object> {
    let (measure, _) = diff.pairs.iter().find_map(|pair| pair.scatter)?;
    let cost = |row: &Row<'_>| measure.own(*row) as f64;
    let wholes: Vec<f64> =
        diff.pairs.iter().map(|pair| pair.sides.iter().flatten().map(cost).sum()).collect();
    let variance = |joined: &Joined<'_>| {
        let pair = [0, 1].into_iter().find_map(|side| Some(diff.keys[side][joined.rows[side]?.index()]))?;
        let part: f64 = joined.rows.iter().flatten().map(cost).sum();
        Some(diff.pairs[pair].scatter?.1 * part / wholes[pair].max(1.0))
    };
    let variances = list(joined.iter().map(|row| format!("{:e}", variance(row).unwrap_or(0.0) as f32)));
    Some(Object::default().with("metric", metric_name(measure)?).with("variances", variances))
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
