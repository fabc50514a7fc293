//! The tree, with its guides and its cold rows folded.

use crate::base::units;
use crate::data::{Costs, Flags, Kind, Metric, Profile, Ranked, Row, SortBy, fraction, is_called, lists};
use crate::report::cells::{Cells, Whole};
use crate::report::digest::Digest;
use crate::report::sheet::{Line, Sheet};
use crate::report::table::View;

/// Deeper rows are indented no further, and say their depth.
const INDENT_LIMIT: usize = 48;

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

struct Tree<'a> {
    digest: &'a Digest<'a>,
    profile: &'a Profile,
    whole: Whole,
    sort: SortBy,
    /// How much each row deserves to be shown. None has less than a row below it.
    claims: Vec<f64>,
    fates: Vec<Fate>,
}

pub(super) fn sheet(digest: &Digest<'_>, profile: &Profile, most_rows: usize) -> Sheet {
    let tree = Tree::new(digest, profile, most_rows);
    let mut lines = Vec::new();
    // The entries still to show at each open level, last first.
    let mut levels = vec![tree.entries(None)];
    while let Some(level) = levels.last_mut() {
        let Some(entry) = level.pop() else {
            levels.pop();
            continue;
        };
        let lead = guides(&levels);
        match entry {
            Entry::Remark(line) => lines.push(Line { lead, ..line }),
            Entry::Row(row) => {
                lines.push(Line { lead, ..tree.line(row) });
                if levels.len() < digest.table.max_depth {
                    levels.push(tree.entries(Some(row)));
                }
            }
        }
    }
    let folded = tree.fates.iter().filter(|&&fate| fate == Fate::Folded).count();
    Sheet { folded, ..Sheet::new("Section", digest.columns(profile, lists::TREE), lines) }
}

/// The tree without the cheap lines that only lead to calls, if it is so deep that a screen would have
/// little else.
pub(super) fn outline(digest: &Digest<'_>) -> Option<Profile> {
    const DEEP: usize = 10;
    let (table, profile, metric) = (digest.table, digest.tree(), digest.table.metric());
    let is_deep =
        profile.rows().any(|row| row.depth() > DEEP && row.node().total[metric] > profile.total[metric] / 10);
    let mut leads_to_call = vec![false; profile.nodes.len()];
    for (row, parent) in profile.rows().rev().filter_map(|row| Some((row, row.parent()?))) {
        leads_to_call[parent.index()] |= is_called(row.kind()) || leads_to_call[row.index()];
    }
    let is_passed = |row: Row<'_>| {
        let is_cheap = row.node().own.costs[metric] <= profile.total[metric] / 50;
        leads_to_call[row.index()]
            && is_cheap
            && row.depth() > 0
            && !matches!(row.kind(), Kind::Function | Kind::Section)
    };
    (is_deep && table.max_depth == usize::MAX).then(|| profile.hide(is_passed))
}

pub(super) fn rows_shown(sheet: &Sheet) -> usize {
    sheet.lines.iter().filter(|line| line.cells.as_ref().is_some_and(|cells| !cells.is_sum)).count()
}

impl<'a> Tree<'a> {
    fn new(digest: &'a Digest<'a>, profile: &'a Profile, most_rows: usize) -> Self {
        let (table, metric) = (digest.table, digest.table.metric());
        let is_measured = |sort: &SortBy| sort.column().is_none_or(|column| column.is_measured(profile));
        let sort = table.sort.filter(is_measured).unwrap_or(SortBy::Time);
        let mut weights: Vec<u64> = Vec::with_capacity(profile.nodes.len());
        for node in &profile.nodes {
            // Whoever sorts by wait looks for rows that may take no time at all.
            let wait = if sort == SortBy::Wait { node.own.wait_ns } else { 0 };
            // A fused row may have any part of the time above it.
            let fused = node.parent.filter(|_| node.flags.fused && metric == Metric::Active);
            let shared = fused.map_or(0, |parent| weights[parent as usize] / 2);
            weights.push(node.total[metric].saturating_add(wait).max(shared));
        }
        let claim = |row: Row<'_>| match sort.column().filter(|_| sort.is_by_duration()) {
            Some(column) => column.value(&row.node().own, &row.node().total).unwrap_or(0.0),
            None => weights[row.index()] as f64,
        };
        let mut claims: Vec<f64> = profile.rows().map(claim).collect();
        for (row, parent) in profile.rows().rev().filter_map(|row| Some((row, row.parent()?))) {
            claims[parent.index()] = claims[parent.index()].max(claims[row.index()]);
        }
        let fate = |row: Row<'_>| {
            let node = row.node();
            if row.depth() >= table.max_depth
                || node.end == row.id + 1 && digest.is_idle_drop(&node.place, &node.own, &node.total)
            {
                Fate::Hidden
            } else if fraction(weights[row.index()], profile.total[metric]) < table.min_share {
                Fate::Folded
            } else {
                Fate::Shown
            }
        };
        let fates = profile.rows().map(fate).collect();
        let mut tree =
            Self { digest, profile, whole: Whole::new(profile, &profile.total), sort, claims, fates };
        tree.fold(most_rows);
        tree
    }

    /// Folds all but the `most_rows` with the best claims, and all that is below a folded row.
    fn fold(&mut self, most_rows: usize) {
        let Self { profile, claims, fates, .. } = self;
        let mut shown: Vec<usize> = (0..fates.len()).filter(|&index| fates[index] == Fate::Shown).collect();
        if shown.len() > most_rows {
            shown.select_nth_unstable_by(most_rows, |&a, &b| claims[b].total_cmp(&claims[a]).then(a.cmp(&b)));
            shown[most_rows..].iter().for_each(|&index| fates[index] = Fate::Folded);
        }
        for row in profile.rows() {
            if fates[row.index()] == Fate::Shown
                && row.parent().is_some_and(|parent| fates[parent.index()] != Fate::Shown)
            {
                fates[row.index()] = Fate::Folded;
            }
        }
    }

    /// What is shown directly below `parent`, last first.
    fn entries(&self, parent: Option<Row<'a>>) -> Vec<Entry<'a>> {
        let mut rows: Vec<Row<'a>> =
            parent.map_or_else(|| self.profile.roots().collect(), |parent| parent.children().collect());
        let folded = self.folded(&rows, parent);
        rows.retain(|row| self.fates[row.index()] == Fate::Shown);
        let sortable = |row: &Row<'a>| (row.place(), &row.node().own, &row.node().total);
        rows.sort_by(|a, b| match self.sort.is_by_duration() {
            true => self.claims[b.index()].total_cmp(&self.claims[a.index()]),
            false => self.sort.compare(Metric::Active, sortable(a), sortable(b)),
        });
        let untimed = (self.digest.table.shows_untimed && !rows.is_empty()).then(|| self.untimed(parent));
        let remarks = folded.into_iter().chain(untimed.flatten()).map(Entry::Remark);
        rows.into_iter().map(Entry::Row).chain(remarks).rev().collect()
    }

    /// The line that stands for those of `rows` that are folded.
    fn folded(&self, rows: &[Row<'_>], parent: Option<Row<'_>>) -> Option<Line> {
        let is_folded = |fate: &&Fate| **fate == Fate::Folded;
        let (mut count, mut costs, mut fused) = (0, Costs::default(), true);
        for row in rows.iter().filter(|row| self.fates[row.index()] == Fate::Folded) {
            count += self.fates[row.index()..row.node().end as usize].iter().filter(is_folded).count();
            costs.add(&row.node().total);
            fused &= row.is_fused();
        }
        (count > 0).then(|| {
            let cells = Cells {
                flags: Flags { fused, ..Flags::default() },
                ..Cells::sum(costs, &self.whole(parent))
            };
            Line::remark(
                format!("… {}", units::counted(count as u64, if fused { "row" } else { "cold row" })),
                Some(cells),
            )
        })
    }

    fn untimed(&self, parent: Option<Row<'_>>) -> Option<Line> {
        if let Some(own) = parent.map(|parent| parent.node().own.costs) {
            let line = || Line::remark("(untimed)".into(), Some(Cells::sum(own, &self.whole(parent))));
            return (own != Costs::default()).then(line);
        }
        // It is no part of the measured total, so it has no share and no figures in the columns.
        let outside = self.profile.header.wall_ns.checked_sub(self.profile.total[Metric::Time])?;
        Some(Line::remark(format!("(untimed: {} of wall time)", units::time(outside as f64)), None))
    }

    fn whole(&self, parent: Option<Row<'_>>) -> Whole {
        let parent = parent.filter(|_| self.digest.table.shares_of_parent);
        parent.map_or_else(|| self.whole.clone(), |parent| Whole::new(self.profile, &parent.node().total))
    }

    fn line(&self, row: Row<'_>) -> Line {
        let (table, place, parent) = (self.digest.table, row.place(), row.parent());
        let mut line = self.digest.line(&Ranked::from(row.node()), &self.whole(parent));
        line.inside = self.digest.inside_row(place, &row.node().own.costs);
        let is_in_parent =
            parent.is_some_and(|parent| parent.place().file == place.file) && table.view != View::Callers;
        if is_in_parent && !matches!(place.kind, Kind::Function | Kind::Section | Kind::Native) {
            (line.text, line.location) = (format!("{}: {}", place.line, line.text), None);
        }
        line
    }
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
