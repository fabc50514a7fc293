//! Lays the trees of two profiles over each other.

use std::collections::{BTreeMap, HashMap};

use crate::profile::{Kind, Metric, NOISE_SIGMAS, Place, Profile, Row};
use crate::report::source;

/// How far below the nearest line that was kept a row's text is looked for.
const SEARCHED_LINES: usize = 200;

/// Two profiles, and what `cargo timeit diff` found out about them. The old one comes first in each pair.
pub struct Comparison<'a> {
    /// Neither is empty.
    pub profiles: [&'a Profile; 2],
    /// What to call them.
    pub names: [String; 2],
    /// A number for each row. Rows with the same number are the same code.
    pub keys: [Vec<usize>; 2],
    /// What each side's figures are divided by.
    pub per: [f64; 2],
    /// What the reader should know first.
    pub warnings: Vec<String>,
}

/// A call path that either profile has.
pub(super) struct Joined<'a> {
    pub parent: Option<usize>,
    /// The new profile's, if it ran the code on any call path.
    pub place: &'a Place,
    /// In the new file, or in the old if it was removed.
    pub line: u32,
    pub edit: Option<Edit>,
    pub rows: [Option<Row<'a>>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edit {
    Added,
    /// It would follow this line of the new file.
    Removed {
        after: u32,
    },
}

impl<'a> Comparison<'a> {
    /// In pre-order.
    pub(super) fn joined(&self) -> Vec<Joined<'a>> {
        let places = [0, 1].map(|side| -> HashMap<usize, &'a Place> {
            let nodes = self.profiles[side].nodes.iter().map(|node| &*node.place);
            self.keys[side].iter().copied().zip(nodes).rev().collect()
        });
        let (mut rows, mut by_path) = (Vec::<Joined<'a>>::new(), HashMap::new());
        for side in [1, 0] {
            let (mut ids, mut repeats) = (Vec::new(), HashMap::new());
            for (row, &key) in self.profiles[side].rows().zip(&self.keys[side]) {
                let node = row.node();
                let parent = node.parent.map(|parent| ids[parent as usize]);
                // Statements that read the same pair up in the order in which they ran.
                let nth = *repeats.entry((parent, key)).and_modify(|nth| *nth += 1).or_insert(0);
                let id = *by_path.entry((parent, key, nth)).or_insert_with(|| {
                    let place = places[1].get(&key).filter(|_| side == 0).copied().unwrap_or(&node.place);
                    let edit = [Edit::Removed { after: 0 }, Edit::Added][side];
                    // The old run may have had a row that few samples meet, and its source is not at hand.
                    let is_sure = side == 0
                        || !node.flags.uncounted
                        || node.total[Metric::Samples] as f64 > NOISE_SIGMAS.powi(2);
                    let is_edited =
                        is_sure && !places[1 - side].contains_key(&key) && self.may_be_edited(place);
                    rows.push(Joined {
                        parent,
                        place,
                        line: place.line,
                        edit: is_edited.then_some(edit),
                        rows: [None; 2],
                    });
                    rows.len() - 1
                });
                rows[id].rows[side] = Some(row);
                ids.push(id);
            }
        }
        place_removed(&mut rows, self.profiles[1]);
        in_pre_order(rows)
    }

    /// In a file that has not changed, a line that only one side has just did not run on the other.
    fn may_be_edited(&self, place: &Place) -> bool {
        let [old, new] = self.profiles.map(|profile| {
            profile
                .header
                .files
                .iter()
                .find(|file| file.path == place.file)
                .and_then(|file| file.hash.as_ref())
        });
        place.kind != Kind::Native && (old.is_none() || old != new)
    }
}

/// A removed line follows the nearest line above it that was kept. If the new file still has its text
/// there, it only did not run.
fn place_removed(rows: &mut [Joined<'_>], new: &Profile) {
    let mut kept = BTreeMap::new();
    for row in rows.iter() {
        if let [Some(old), Some(new)] = row.rows.map(|row| row.map(Row::node))
            && old.place.file == new.place.file
        {
            kept.insert((&*old.place.file, old.place.line), new.place.line);
        }
    }
    let mut sources = HashMap::new();
    for Joined { place, line, edit, .. } in rows {
        let Some(Edit::Removed { after }) = edit else { continue };
        let file = &*place.file;
        *after = kept.range((file, 0)..=(file, place.line)).next_back().map_or(0, |kept| *kept.1);
        let before =
            kept.range((file, place.line)..=(file, u32::MAX)).next().map_or(u32::MAX, |kept| *kept.1);
        let lines = sources.entry(file).or_insert_with(|| source::read(new, file).unwrap_or_default());
        let mut between =
            (1..=before).zip(lines.iter()).skip(after.saturating_sub(1) as usize).take(SEARCHED_LINES);
        if let Some((number, _)) = between.find(|(_, text)| starts_on(place, text)) {
            (*line, *edit) = (number, None);
        }
    }
}

/// The text of a row may go on over further lines, and that of a `then` or a drop is not the source's.
fn starts_on(place: &Place, line: &str) -> bool {
    let start = line.char_indices().nth(place.column.saturating_sub(1) as usize);
    let from_column = start.map_or("", |(index, _)| &line[index..]);
    let (text, source) = (if &*place.text == "then" { "{" } else { &place.text }, from_column.trim_end());
    !source.is_empty() && (source.starts_with(text) || text.starts_with(source))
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
