//! Tells whether code that only one side ran was added or removed, or was there and just did not run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::pairs::{Diff, Pair};
use crate::data::{Kind, Place, Profile};
use crate::report::source;

/// How far below the nearest line that was kept a row's text is looked for.
const SEARCHED_LINES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edit {
    Added,
    /// It would follow this line of the new file.
    Removed {
        after: u32,
    },
    /// Only the old side ran it, but the new file still has it, on this line.
    Kept {
        line: u32,
    },
}

/// Those of the places that only one side has. A place that is not here is as it was, for all that is known.
pub(super) type Edits<'a> = HashMap<&'a Place, Edit>;

pub(super) fn edits<'a>(diff: &Diff<'a>) -> Edits<'a> {
    let (kept, mut sources, mut edits) = (kept_lines(&diff.pairs), HashMap::new(), Edits::new());
    for pair in &diff.pairs {
        // A row that no sample met may have run all the same.
        let is_sure = || pair.row().is_counted() || !pair.is_noise();
        let (rows, is_new) = match &pair.sides {
            [old, new] if old.is_empty() => (new, true),
            [old, new] if new.is_empty() => (old, false),
            _ => continue,
        };
        let places: HashSet<_> = rows.iter().map(|row| row.place()).collect();
        for place in places.into_iter().filter(|place| may_be_edited(diff.profiles, place)) {
            let file = &*place.file;
            let edit = if is_new {
                is_sure().then_some(Edit::Added)
            } else {
                let lines = sources.entry(file).or_insert_with(|| source::read(diff.profiles[1], file).ok());
                let edit = removed_or_kept(place, &kept, lines.as_deref().unwrap_or_default());
                (lines.is_some() || is_sure()).then_some(edit)
            };
            edits.extend(edit.map(|edit| (place, edit)));
        }
    }
    edits
}

/// In a file that has not changed, a line that only one side has just did not run on the other.
fn may_be_edited(profiles: [&Profile; 2], place: &Place) -> bool {
    let [old, new] =
        profiles.map(|side| side.header.files.iter().find(|file| file.path == place.file)?.hash.as_ref());
    place.kind != Kind::Native && (old.is_none() || old != new)
}

/// The new line of each old file and line that both sides ran. Statements that read the same pair up in order.
fn kept_lines<'a>(pairs: &[Pair<'a>]) -> BTreeMap<(&'a str, u32), u32> {
    let of_pair = |pair: &Pair<'a>| {
        let [old, new] = pair
            .sides
            .each_ref()
            .map(|rows| rows.iter().map(|row| (row.file(), row.line())).collect::<BTreeSet<_>>());
        old.into_iter().zip(new).filter(|(old, new)| old.0 == new.0).map(|(old, new)| (old, new.1))
    };
    pairs.iter().flat_map(of_pair).collect()
}

/// Looks for the place's text in the new `lines`, between the nearest lines around it that were kept.
fn removed_or_kept(place: &Place, kept: &BTreeMap<(&str, u32), u32>, lines: &[String]) -> Edit {
    let file = &*place.file;
    let after = kept.range((file, 0)..=(file, place.line)).next_back().map_or(0, |kept| *kept.1);
    let before = kept.range((file, place.line)..=(file, u32::MAX)).next().map_or(u32::MAX, |kept| *kept.1);
    let mut between = (1..=before).zip(lines).skip(after.saturating_sub(1) as usize).take(SEARCHED_LINES);
    between
        .find(|(_, text)| starts_on(place, text))
        .map_or(Edit::Removed { after }, |(line, _)| Edit::Kept { line })
}

/// The text of a row may go on over further lines, and that of a `then` or a drop is not the source's.
fn starts_on(place: &Place, line: &str) -> bool {
    let start = line.char_indices().nth(place.column.saturating_sub(1) as usize);
    let from_column = start.map_or("", |(index, _)| &line[index..]);
    let (text, source) = (if &*place.text == "then" { "{" } else { &place.text }, from_column.trim_end());
    !source.is_empty() && (source.starts_with(text) || text.starts_with(source))
}
