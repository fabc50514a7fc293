//! The source files, with figures in front of each line.

use std::collections::BTreeMap;

use super::is_idle_drop;
use crate::profile::Ranked;
use crate::report::sheet::{Cells, Line, Sheet};
use crate::report::{Column, Column::*, Table, source};

const COLUMNS: &[Column] = &[Calls, Time, Share, Bar, Wait, AllocCount, Alloc, Live, Peak];

pub(super) fn sheets(table: &Table<'_>) -> Vec<Sheet> {
    let mut files: BTreeMap<&str, BTreeMap<u32, Ranked<'_>>> = BTreeMap::new();
    for line in table.profile.by_line() {
        files.entry(&line.place.file).or_default().insert(line.place.line, line);
    }
    let mut files: Vec<_> = files.into_iter().collect();
    // The hottest file comes first.
    files.sort_by_cached_key(|(_, lines)| {
        std::cmp::Reverse(
            lines.values().fold(0u64, |sum, line| sum.saturating_add(line.own.costs[table.metric()])),
        )
    });
    files.into_iter().map(|(path, rows)| sheet(table, path, &rows)).collect()
}

fn sheet(table: &Table<'_>, path: &str, rows: &BTreeMap<u32, Ranked<'_>>) -> Sheet {
    let (caption, texts): (String, Vec<(u32, String)>) = match source::read(table.profile, path) {
        Ok(lines) => (path.into(), (1..).zip(lines).collect()),
        Err(problem) => {
            let recorded = rows.iter().map(|(&number, row)| (number, row.place.text.to_string()));
            (format!("{path} {problem}, so this is the recorded text"), recorded.collect())
        }
    };
    let digits = texts.last().map_or(0, |last| last.0.to_string().len());
    let line = |(number, text): (u32, String)| {
        let row = rows.get(&number).filter(|row| !is_idle_drop(row.place, &row.own, &row.total));
        let cells = row.map(|row| Cells::new(row, &table.profile.total));
        Line { lead: format!("{number:>digits$} │ "), ..Line::remark(text.replace('\t', "    "), cells) }
    };
    let lines = texts.into_iter().map(line).collect();
    Sheet {
        caption: Some(caption),
        is_listing: true,
        ..Sheet::new("Source", table.choose_columns(COLUMNS), lines)
    }
}
