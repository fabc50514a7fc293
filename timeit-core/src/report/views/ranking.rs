//! The views that sum rows over all call paths: hot, flat and allocs.

use std::cmp::Reverse;

use super::is_idle_drop;
use crate::profile::{Metric, Ranked, fraction};
use crate::report::sheet::{Cells, Line, Sheet, Weight};
use crate::report::{Column, Column::*, SortBy, Table};

const HOT: &[Column] = &[Calls, SelfTime, SelfShare, Bar, Time, Share, Wait, AllocCount, Alloc];
const FLAT: &[Column] = &[
    Calls, SelfTime, SelfShare, Bar, Average, Wait, Min, Max, StdDev, AllocCount, Alloc, AllocShare, Frees,
    Freed, Live, Peak,
];
const ALLOCS: &[Column] =
    &[Calls, AllocCount, Alloc, AllocShare, Bar, AllocAverage, Frees, Freed, Net, Live, Peak];

pub(super) fn hot(table: &Table<'_>) -> Vec<Sheet> {
    let functions = table.profile.by_function();
    let mut sheets = vec![hot_lines(table, table.row_limit() / 2)];
    if !functions.is_empty() {
        let line = |row: &Ranked<'_>, cells| Line {
            text: row.place.function.to_string(),
            ..Line::located(row.place, cells)
        };
        sheets.push(sheet(
            table,
            "Function",
            HOT,
            own_memory(functions),
            (SortBy::SelfTime, table.row_limit() / 2),
            line,
        ));
    }
    sheets
}

/// The few lines that end a folded tree.
pub(super) fn hottest(table: &Table<'_>) -> Sheet {
    let table = Table { sort: table.sort.filter(|sort| sort.metric() != Metric::Time), ..table.clone() };
    Sheet { subject: "Hottest lines", folded: 0, ..hot_lines(&table, 5) }
}

fn hot_lines(table: &Table<'_>, limit: usize) -> Sheet {
    // The time in this view is the lines' own, whichever word asks for it.
    let table = Table { sort: table.sort.filter(|&sort| sort != SortBy::Time), ..table.clone() };
    sheet(&table, "Line", HOT, own_memory(table.profile.by_line()), (SortBy::SelfTime, limit), located)
}

pub(super) fn flat(table: &Table<'_>) -> Sheet {
    let table = Table { sort: table.sort.filter(|&sort| sort != SortBy::Time), ..table.clone() };
    sheet(
        &table,
        "Section",
        FLAT,
        own_only(table.profile.by_place()),
        (SortBy::SelfTime, table.row_limit()),
        located,
    )
}

pub(super) fn allocs(table: &Table<'_>) -> Sheet {
    let mut lines = own_only(table.profile.by_line());
    lines.retain(|line| line.total[Metric::Allocs] > 0 || line.total[Metric::AllocBytes] > 0);
    let is_clean = lines.is_empty() && table.profile.header.measured.has(Metric::Allocs);
    let sheet = sheet(table, "Line", ALLOCS, lines, (SortBy::Alloc, table.row_limit()), located);
    Sheet { caption: is_clean.then(|| "No line allocates.".into()), ..sheet }
}

fn located(row: &Ranked<'_>, cells: Cells) -> Line {
    Line::located(row.place, cells)
}

fn own_only(mut rows: Vec<Ranked<'_>>) -> Vec<Ranked<'_>> {
    rows.iter_mut().for_each(|row| row.total = row.own.costs);
    rows
}

/// Keeps the inclusive time, to stand beside the own time.
fn own_memory(mut rows: Vec<Ranked<'_>>) -> Vec<Ranked<'_>> {
    for row in &mut rows {
        Metric::COUNTS
            .into_iter()
            .chain(Metric::ORIGINS)
            .for_each(|metric| row.total[metric] = row.own.costs[metric]);
    }
    rows
}

fn sheet(
    table: &Table<'_>,
    subject: &'static str,
    columns: &[Column],
    mut rows: Vec<Ranked<'_>>,
    (usual_sort, limit): (SortBy, usize),
    line: impl Fn(&Ranked<'_>, Cells) -> Line,
) -> Sheet {
    let (whole, sort) = (&table.profile.total, table.sort.unwrap_or(usual_sort));
    let metric = if sort.metric() == Metric::Time { usual_sort.metric() } else { sort.metric() };
    rows.retain(|row| !is_idle_drop(row.place, &row.own, &row.total));
    let count = rows.len();
    rows.retain(|row| fraction(row.own.costs[metric], whole[metric]) >= table.min_share);
    if rows.len() > limit {
        rows.sort_by_key(|row| {
            Reverse(if sort == SortBy::Wait { row.own.wait_ns } else { row.own.costs[metric] })
        });
        rows.truncate(limit);
    }
    rows.sort_by(|a, b| sort.compare((a.place, &a.own, &a.total), (b.place, &b.own, &b.total)));
    let lines = rows.iter().map(|row| line(row, Cells::new(row, whole))).collect();
    let weight = Weight::Own(if usual_sort == SortBy::Alloc { metric } else { Metric::Time });
    Sheet { weight, folded: count - rows.len(), ..Sheet::new(subject, table.choose_columns(columns), lines) }
}
