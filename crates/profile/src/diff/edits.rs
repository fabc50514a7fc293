//! Tells whether code that only one side ran was added or removed, or was there and just did not run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use super::measure::Measure;
use super::pairs::{Diff, Pair};
use crate::data::{Kind, Place, Profile, Row};
use crate::report::source;

/// How many statements after one that is missing are looked at, for one that ran again.
const SEARCHED_SIBLINGS: usize = 200;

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

/// For each file and line of one side that both sides ran, the line on the other.
pub(super) type KeptLines<'a> = BTreeMap<(&'a str, u32), u32>;

pub(super) fn edits<'a>(diff: &Diff<'a>) -> Edits<'a> {
    let mut edits = Edits::new();
    for (side, other) in [(0, 1), (1, 0)] {
        let mut lone = diff.pairs.iter().filter(|pair| pair.sides[other].is_empty()).peekable();
        if lone.peek().is_none() {
            continue;
        }
        let (kept, mut sources) = (kept_lines(&diff.pairs, side), HashMap::new());
        let ran: HashSet<_> = diff.profiles[other].rows().map(|row| (row.file(), row.line())).collect();
        for pair in lone {
            // A row that no sample met may have run all the same.
            let is_sure = pair.row().is_counted() || !pair.is_noise(Measure::TIME);
            let rows: HashMap<_, _> = pair.sides[side].iter().map(|&row| (row.place(), row)).collect();
            for (place, row) in rows.into_iter().filter(|(place, _)| may_be_edited(diff.profiles, place)) {
                let file = &*place.file;
                let lines =
                    sources.entry(file).or_insert_with(|| source::read(diff.profiles[other], file).ok());
                let [after, before] = kept_around(place, &kept);
                let found = lines.as_ref().map(|lines| find(row, lines, after..=before, &ran));
                let edit = match (side, found) {
                    (0, Some(Some(line))) => Some(Edit::Kept { line }),
                    (0, Some(None)) => Some(Edit::Removed { after }),
                    (0, None) => {
                        (is_sure && was_passed_over(diff, row, &ran)).then_some(Edit::Removed { after })
                    }
                    (_, Some(line)) => line.is_none().then_some(Edit::Added),
                    (_, None) => is_sure.then_some(Edit::Added),
                };
                edits.extend(edit.map(|edit| (place, edit)));
            }
        }
    }
    edits
}

/// Without the new source, the sign that an old statement is gone: the new run went on to a later one of its
/// block, or the block ran something else on its line. `ran` has the new run's lines.
fn was_passed_over(diff: &Diff<'_>, old: Row<'_>, ran: &HashSet<(&str, u32)>) -> bool {
    let ran_again = |row: Row<'_>| !diff.pair_of(0, row).sides[1].is_empty();
    let end = old.parent().map_or(old.profile.nodes.len() as u32, |parent| parent.node().end);
    matches!(old.kind(), Kind::Statement | Kind::Loop)
        && old.parent().is_none_or(ran_again)
        && (ran.contains(&(old.file(), old.line()))
            || old.profile.siblings(old.id, end).take(SEARCHED_SIBLINGS).any(ran_again))
}

/// In a file that has not changed, a line that only one side has just did not run on the other.
fn may_be_edited(profiles: [&Profile; 2], place: &Place) -> bool {
    let [old, new] =
        profiles.map(|side| side.header.files.iter().find(|file| file.path == place.file)?.hash.as_ref());
    place.kind != Kind::Native && (old.is_none() || old != new)
}

/// Statements that read the same pair up in order.
pub(super) fn kept_lines<'a>(pairs: &[Pair<'a>], side: usize) -> KeptLines<'a> {
    let of_pair = |pair: &Pair<'a>| {
        let [own, other] = [side, 1 - side]
            .map(|side| pair.sides[side].iter().map(|row| (row.file(), row.line())).collect::<BTreeSet<_>>());
        own.into_iter().zip(other).filter(|(own, other)| own.0 == other.0).map(|(own, other)| (own, other.1))
    };
    pairs.iter().flat_map(of_pair).collect()
}

/// Where the other side has the nearest lines above and below the place that were kept.
fn kept_around(place: &Place, kept: &KeptLines<'_>) -> [u32; 2] {
    let file = &*place.file;
    [
        kept.range((file, 0)..=(file, place.line)).next_back().map_or(0, |kept| *kept.1),
        kept.range((file, place.line)..=(file, u32::MAX)).next().map_or(u32::MAX, |kept| *kept.1),
    ]
}

/// The row's line among the other side's `lines`. It is looked for `nearby` first, and then in all code that the
/// other side did not run, since its function may have moved.
fn find(
    row: Row<'_>,
    lines: &[String],
    nearby: RangeInclusive<u32>,
    ran: &HashSet<(&str, u32)>,
) -> Option<u32> {
    // The text of a `then` is not the source's.
    let place =
        row.parent().filter(|_| row.kind() == Kind::Branch && row.text() == "then").unwrap_or(row).place();
    let has_text = |&line: &u32| starts_on(place, &lines[line as usize - 1..]);
    let (first, last) = (*nearby.start().max(&1), lines.len() as u32);
    let is_telling = matches!(place.kind, Kind::Function | Kind::Statement | Kind::Loop);
    let far = || (1..=last).filter(has_text).find(|&line| !ran.contains(&(row.file(), line)));
    (first..=last.min(*nearby.end())).find(has_text).or_else(|| is_telling.then(far)?)
}

/// Whether it starts on the first of the `lines`: at its old column, or at the start of a line that is indented anew.
fn starts_on(place: &Place, lines: &[String]) -> bool {
    let line = &lines[0];
    let is_before = |c: char| c.is_whitespace() || c == '}' && place.kind == Kind::Branch;
    let column = line.char_indices().nth(place.column.saturating_sub(1) as usize);
    let starts = [line.trim_start_matches(is_before), column.map_or("", |(index, _)| &line[index..])];
    let is_code = |text: &str| !text.trim_start().is_empty() && !text.trim_start().starts_with("//");
    is_code(line) && starts.into_iter().any(|start| is_code(start) && reads_as(place, start, &lines[1..]))
}

/// A row's text is its source on one line, without comments and trailing commas, and with `…` for what is left out.
fn reads_as(place: &Place, start: &str, following: &[String]) -> bool {
    let is_layout = |c: char| c.is_whitespace() || c == ',';
    let text = if place.kind == Kind::Drop { "}" } else { &place.text };
    let (shown, is_cut) = text.split_once('…').map_or((text, false), |(shown, _)| (shown, true));
    let mut wanted = shown.chars().filter(|&c| !is_layout(c)).peekable();
    for mut rest in std::iter::once(start).chain(following.iter().map(String::as_str)) {
        loop {
            rest = rest.trim_start_matches(is_layout);
            let Some(&next) = wanted.peek() else {
                // `for x in list` is not `for x in list.rev()`.
                let may_go_on =
                    !is_cut && matches!(place.kind, Kind::Statement | Kind::Loop) && !text.ends_with(';');
                return !may_go_on
                    || rest.is_empty()
                    || rest.starts_with(['{', '}'])
                    || rest.starts_with("//");
            };
            match rest.strip_prefix(next) {
                Some(after) => (rest, _) = (after, wanted.next()),
                None if rest.is_empty() || rest.starts_with("//") => break,
                None => return false,
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_known_over_several_lines_and_not_by_its_start_alone() {
        for (text, source, is_there) in [
            ("let sum = add(a, b);", "let sum = add(\n  a, // The first.\n  b,\n);", true),
            ("let sum = items.iter().sum();", "let sum = items\n  .par_iter()\n  .sum();", false),
            ("let pair = { … };", "    let pair = {\n  other()\n};", true),
            ("for x in list", "for x in list {", true),
            ("for x in list", "for x in list.rev() {", false),
            ("x += 1;", "x\n}", false),
            ("x += 1;", "\nx += 1;", false),
        ] {
            let place = Place::new(Kind::Statement, "f".into(), "a.rs".into(), (1, 1), text.into());
            assert_eq!(
                starts_on(&place, &Vec::from_iter(source.lines().map(String::from))),
                is_there,
                "{source}"
            );
        }
    }
}
