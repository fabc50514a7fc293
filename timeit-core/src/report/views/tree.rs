//! The tree, with its guides and its cold rows folded.

use std::cmp::Reverse;

use super::is_idle_drop;
use crate::profile::{Costs, Metric, Profile, Ranked, Row, fraction};
use crate::report::sheet::{Cells, Line, Sheet};
use crate::report::{Column, SortBy, Table, View, units};

/// Deeper rows are indented no further, and say their depth.
const INDENT_LIMIT: usize = 48;

const COLUMNS: &[Column] = {
    use Column::*;
    &[
        Calls,
        Time,
        Share,
        Bar,
        Average,
        Wait,
        Drop,
        Min,
        Max,
        StdDev,
        AllocCount,
        Alloc,
        AllocShare,
        AllocAverage,
        Frees,
        Freed,
        Live,
        Peak,
    ]
};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Shown,
    Folded,
    Hidden,
}

enum Entry<'a> {
    Row(Row<'a>),
    Remark(Line),
}

pub(super) fn sheet(table: &Table<'_>, profile: &Profile) -> Sheet {
    let fates = fates(table, profile);
    let mut lines = Vec::new();
    // The entries still to show at each open level, last first.
    let mut levels = vec![entries(table, profile, &fates, None)];
    while let Some(level) = levels.last_mut() {
        let Some(entry) = level.pop() else {
            levels.pop();
            continue;
        };
        let lead = guides(&levels);
        match entry {
            Entry::Remark(line) => lines.push(Line { lead, ..line }),
            Entry::Row(row) => {
                lines.push(Line { lead, ..line(table, row) });
                if levels.len() < table.max_depth {
                    levels.push(entries(table, profile, &fates, Some(row)));
                }
            }
        }
    }
    let folded = fates.iter().filter(|&&fate| fate == Fate::Folded).count();
    // One thread's part has no origins, and so no columns for them.
    let columns = Table { profile, ..table.clone() }.choose_columns(COLUMNS);
    Sheet { folded, ..Sheet::new("Section", columns, lines) }
}

fn fates(table: &Table<'_>, profile: &Profile) -> Vec<Fate> {
    let metric = table.metric();
    // Whoever sorts by wait looks for rows that may take no time at all.
    let weight = |row: Row<'_>| match table.sort {
        Some(SortBy::Wait) => row.node().total[metric].saturating_add(row.node().own.wait_ns),
        _ => row.node().total[metric],
    };
    let fate = |row: Row<'_>| {
        let node = row.node();
        if row.depth() >= table.max_depth
            || node.end == row.id + 1 && is_idle_drop(&node.place, &node.own, &node.total)
        {
            Fate::Hidden
        } else if fraction(weight(row), profile.total[metric]) < table.min_share {
            Fate::Folded
        } else {
            Fate::Shown
        }
    };
    let mut fates: Vec<Fate> = profile.rows().map(fate).collect();
    let mut shown: Vec<Row<'_>> = profile.rows().filter(|row| fates[row.index()] == Fate::Shown).collect();
    if shown.len() > table.row_limit() {
        shown.sort_by_key(|&row| Reverse(weight(row)));
        // Each row that stays may need a line for those folded below it.
        shown[table.row_limit() * 2 / 3..].iter().for_each(|row| fates[row.index()] = Fate::Folded);
    }
    for row in profile.rows() {
        if fates[row.index()] == Fate::Shown
            && row.parent().is_some_and(|parent| fates[parent.index()] != Fate::Shown)
        {
            fates[row.index()] = Fate::Folded;
        }
    }
    fates
}

/// What is shown directly below `parent`, last first.
fn entries<'a>(
    table: &Table<'_>,
    profile: &'a Profile,
    fates: &[Fate],
    parent: Option<Row<'a>>,
) -> Vec<Entry<'a>> {
    let mut rows: Vec<Row<'a>> =
        parent.map_or_else(|| profile.roots().collect(), |parent| parent.children().collect());
    let whole = whole(table, profile, parent);
    let (mut folded, mut folded_costs) = (0, Costs::default());
    for row in rows.iter().filter(|row| fates[row.index()] == Fate::Folded) {
        folded +=
            fates[row.index()..row.node().end as usize].iter().filter(|&&fate| fate == Fate::Folded).count();
        folded_costs.add(&row.node().total);
    }
    rows.retain(|row| fates[row.index()] == Fate::Shown);
    let sortable = |row: &Row<'a>| (row.place(), &row.node().own, &row.node().total);
    rows.sort_by(|a, b| table.sort.unwrap_or(SortBy::Time).compare(sortable(a), sortable(b)));

    let has_rows = !rows.is_empty();
    let mut entries: Vec<Entry<'a>> = rows.into_iter().map(Entry::Row).collect();
    if folded > 0 {
        let text = format!("… {}", units::counted(folded as u64, "cold row"));
        entries.push(Entry::Remark(Line::remark(text, Some(Cells::sum(folded_costs, whole)))));
    }
    if table.shows_untimed && has_rows {
        entries.extend(untimed(profile, parent, whole).map(Entry::Remark));
    }
    entries.reverse();
    entries
}

fn untimed(profile: &Profile, parent: Option<Row<'_>>, whole: &Costs) -> Option<Line> {
    if let Some(parent) = parent {
        let own = parent.node().own.costs;
        return (own != Costs::default())
            .then(|| Line::remark("(untimed)".into(), Some(Cells::sum(own, whole))));
    }
    // It is no part of the measured total, so it has no share and no figures in the columns.
    let outside = profile.header.wall_ns.checked_sub(profile.total[Metric::Time])?;
    Some(Line::remark(format!("(untimed: {} of wall time)", units::time(outside as f64)), None))
}

fn whole<'a>(table: &Table<'_>, profile: &'a Profile, parent: Option<Row<'a>>) -> &'a Costs {
    parent.filter(|_| table.shares_of_parent).map_or(&profile.total, |parent| &parent.node().total)
}

fn line(table: &Table<'_>, row: Row<'_>) -> Line {
    let (place, parent) = (row.place(), row.parent());
    let mut line =
        Line::located(place, Cells::new(&Ranked::from(row.node()), whole(table, row.profile, parent)));
    let is_in_parent =
        parent.is_some_and(|parent| parent.place().file == place.file) && table.view != View::Callers;
    if is_in_parent && !line.is_function && place.kind != crate::Kind::Section {
        (line.text, line.location) = (format!("{}: {}", place.line, line.text), None);
    }
    line
}

/// The guides in front of the entry that was just taken from the last level.
fn guides(levels: &[Vec<Entry<'_>>]) -> String {
    let Some((own, above)) = levels[1..].split_last() else { return String::new() };
    let mut guides: String =
        above.iter().take(INDENT_LIMIT).map(|level| if level.is_empty() { "   " } else { "│  " }).collect();
    guides += if own.is_empty() { "└─ " } else { "├─ " };
    if above.len() > INDENT_LIMIT {
        guides += &format!("[{}] ", levels.len());
    }
    guides
}
