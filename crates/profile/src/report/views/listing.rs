//! The source files, with figures in front of each line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::data::{Kind, Ranked, lists};
use crate::report::cells::{Cells, Whole};
use crate::report::digest::Digest;
use crate::report::sheet::{Line, Sheet};
use crate::report::source;

/// A shortened listing has this many lines on each side of a hot one.
const CONTEXT: u32 = 2;

type Rows<'a> = BTreeMap<u32, &'a Ranked<'a>>;

pub(super) fn sheets(digest: &Digest<'_>, most_rows: usize) -> Vec<Sheet> {
    let metric = digest.table.metric();
    let mut lines: Vec<_> = digest.lines.iter().filter(|line| line.place.kind != Kind::Native).collect();
    lines.sort_by_key(|line| Reverse(line.own.costs[metric]));
    // Each file's rows, and the numbers of its hot lines.
    let mut files: BTreeMap<&str, (Rows<'_>, Vec<u32>)> = BTreeMap::new();
    for (rank, line) in lines.iter().enumerate() {
        let (rows, hot) = files.entry(&line.place.file).or_default();
        rows.insert(line.place.line, line);
        hot.extend((rank < most_rows).then_some(line.place.line));
    }
    let mut files: Vec<_> = files.into_iter().filter(|(_, (_, hot))| !hot.is_empty()).collect();
    // The hottest file comes first.
    files.sort_by_cached_key(|(_, (rows, _))| {
        Reverse(rows.values().fold(0u64, |sum, line| sum.saturating_add(line.own.costs[metric])))
    });
    let (mut sheets, mut shown) = (Vec::new(), 0);
    for (path, (rows, hot)) in &files {
        let (caption, mut texts) = texts(digest, path, rows);
        if texts.len() > most_rows || hot.len() < rows.len() {
            texts.retain(|(number, _)| hot.iter().any(|hot| hot.abs_diff(*number) <= CONTEXT));
        }
        shown += texts.iter().filter(|(number, _)| rows.contains_key(number)).count();
        sheets.push(sheet(digest, caption, texts, rows));
    }
    if let Some(first) = sheets.first_mut().filter(|_| most_rows < usize::MAX) {
        first.folded = lines.len() - shown;
    }
    sheets
}

/// All lines of one file.
#[cfg(feature = "command")]
pub(in crate::report) fn of_file(digest: &Digest<'_>, path: &str) -> Sheet {
    let own = digest.lines.iter().filter(|line| line.place.kind != Kind::Native && *line.place.file == *path);
    let rows: Rows<'_> = own.map(|line| (line.place.line, line)).collect();
    let (caption, texts) = texts(digest, path, &rows);
    sheet(digest, caption, texts, &rows)
}

/// The caption, and the lines with their numbers.
fn texts(digest: &Digest<'_>, path: &str, rows: &Rows<'_>) -> (String, Vec<(u32, String)>) {
    match source::read(digest.profile, path) {
        Ok(lines) => (path.into(), (1..).zip(lines).collect()),
        Err(problem) => {
            let recorded = rows.iter().map(|(&number, row)| (number, row.place.text.to_string()));
            (format!("{path} {problem}, so this is the recorded text"), recorded.collect())
        }
    }
}

fn sheet(digest: &Digest<'_>, caption: String, texts: Vec<(u32, String)>, rows: &Rows<'_>) -> Sheet {
    let (profile, digits) = (digest.profile, texts.last().map_or(0, |last| last.0.to_string().len()));
    let whole = Whole::new(profile, &profile.total);
    let line = |(number, text): (u32, String)| {
        let row = rows.get(&number).filter(|row| !digest.is_idle_drop(row.place, &row.own, &row.total));
        Line {
            lead: format!("{number:>digits$} │ "),
            inside: row.and_then(|row| digest.inside(row.place, &row.own.costs)),
            ..Line::remark(text.replace('\t', "    "), row.map(|row| Cells::new(row, &whole)))
        }
    };
    let lines = texts.into_iter().map(line).collect();
    Sheet {
        caption: Some(caption),
        is_listing: true,
        ..Sheet::new("Source", digest.columns(profile, lists::SOURCE), lines)
    }
}
