//! What every part of a report reads, worked out once: the user's lines, the findings and the columns that
//! have something to say.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::cells::{Cells, Whole};
use super::findings::{self, Finding};
use super::sheet::Line;
use super::table::{Table, View};
use super::{natives, waits};
use crate::data::{Column, Costs, Figures, Kind, LineKey, Metric, Place, Profile, Rank, Ranked, SortBy};

/// A drop row that frees nothing is hidden if it takes less than this, and so much for each call.
pub(super) const NEGLIGIBLE_NANOS: u64 = 10_000;
pub(super) const NEGLIGIBLE_NANOS_EACH: u64 = 200;

/// It borrows from profiles that it makes, so it lives only within [`Digest::with`].
pub(super) struct Digest<'a> {
    pub table: &'a Table<'a>,
    /// With native rows folded, and without the time of `left_out`.
    pub profile: &'a Profile,
    /// Its `by_line`.
    pub lines: &'a [Ranked<'a>],
    /// The lines on which idle threads spend so much time that a brief table would show little else.
    pub left_out: Vec<&'a Ranked<'a>>,
    pub findings: Vec<Finding>,
    /// The profiles that a view makes, kept while a brief table is tried at several lengths.
    pub parts: OnceCell<Vec<Profile>>,
    inside_lines: HashMap<LineKey<'a>, String>,
    /// For a tree that folds native rows, where the statements of one line stand apart.
    inside_rows: HashMap<&'a Place, String>,
}

impl Digest<'_> {
    pub fn with<T>(table: &Table<'_>, read: impl FnOnce(&Digest<'_>) -> T) -> T {
        let folded = natives::folded(table.profile);
        let all_lines = folded.by_line();
        let left_out = left_out(table, &all_lines);
        let keys: HashSet<_> = left_out.iter().map(|line| line.place.line_key()).collect();
        let busy =
            (!keys.is_empty()).then(|| folded.without_time_of(|row| keys.contains(&row.place().line_key())));
        let lines = busy.as_ref().map_or(Cow::Borrowed(&all_lines[..]), |busy| busy.by_line().into());
        read(&Digest {
            table,
            profile: busy.as_ref().unwrap_or(&folded),
            lines: &lines,
            left_out,
            findings: findings::of(&folded, &all_lines),
            parts: OnceCell::new(),
            inside_lines: natives::heaviest(table.profile, Place::line_key),
            inside_rows: match table.is_brief && table.view != View::Callers {
                true => natives::heaviest(table.profile, |place| place),
                false => HashMap::new(),
            },
        })
    }

    /// Only a brief tree folds native rows.
    pub fn tree(&self) -> &Profile {
        if self.table.is_brief { self.profile } else { self.table.profile }
    }

    /// The heaviest native function of a line with these own costs, if the line is hot.
    pub fn inside(&self, place: &Place, own: &Costs) -> Option<String> {
        self.inside_lines.get(&place.line_key()).filter(|_| self.is_hot(own)).cloned()
    }

    /// The same for a row of the tree. A function may stand for many lines, so it has none.
    pub fn inside_row(&self, place: &Place, own: &Costs) -> Option<String> {
        self.inside_rows.get(place).filter(|_| place.kind != Kind::Function && self.is_hot(own)).cloned()
    }

    fn is_hot(&self, own: &Costs) -> bool {
        own[Metric::Time] > self.profile.total[Metric::Time] / 100
    }

    pub fn line(&self, row: &Ranked<'_>, whole: &Whole) -> Line {
        Line {
            inside: self.inside(row.place, &row.own.costs),
            ..Line::located(row.place, Cells::new(row, whole))
        }
    }

    /// The chosen columns, or else those of one of the `lists` that are worth showing for `profile`.
    pub fn columns(&self, profile: &Profile, list: u8) -> Vec<Column> {
        let table = self.table;
        let mut columns = table.columns.clone().unwrap_or_else(|| {
            let mut columns = Column::of_list(list);
            columns.retain(|&column| {
                self.is_telling(profile, column) && (!table.is_compact || table.rank(column) == Rank::Main)
            });
            let sorted = match table.sort {
                Some(SortBy::P50 | SortBy::P99 | SortBy::Max) => vec![Column::P50, Column::P99, Column::Max],
                sort => sort.and_then(SortBy::column).into_iter().collect(),
            };
            for sorted in sorted {
                if !columns.contains(&sorted) {
                    let after = columns.iter().rposition(|&column| (column as usize) < sorted as usize);
                    columns.insert(after.map_or(0, |index| index + 1), sorted);
                }
            }
            columns
        });
        columns.retain(|column| column.is_measured(profile));
        columns
    }

    fn is_telling(&self, profile: &Profile, column: Column) -> bool {
        let (total, any) = (&profile.total, |test: &dyn Fn(&Figures) -> bool| {
            profile.nodes.iter().any(|node| test(&node.own))
        });
        let matters = |nanos: u64| nanos > (total[Metric::Time] / 20).max(1_000_000);
        self.findings.iter().any(|finding| finding.columns.contains(&column))
            || match column {
                Column::Wait => any(&|own| own.wait_ns > 0),
                Column::Drop => total[Metric::DropTime] > total[Metric::Time] / 1000,
                Column::Min | Column::Max | Column::StdDev => {
                    any(&|own| own.spread.as_ref().is_some_and(|spread| spread.count > 1))
                }
                Column::Frees | Column::Freed => total[Metric::Frees] > 0,
                // Preemption blocks every line a little.
                Column::Blocked => {
                    let costs = self.lines.iter().map(|line| &line.own.costs);
                    let mostly = costs.filter(|own| own[Metric::Blocked] > own[Metric::Time] / 3 * 2);
                    matters(mostly.map(|own| own[Metric::Blocked]).fold(0, u64::saturating_add))
                }
                // One run stands out from many.
                Column::Longest => any(&|own| {
                    let longest = own.longest_ns.unwrap_or(0);
                    longest >= 20_000_000
                        && matters(longest)
                        && longest / 10 > own.costs[Metric::Time] / own.calls.max(1)
                }),
                Column::P50 | Column::P99 => false,
                Column::Elapsed
                | Column::Cpu
                | Column::Lock
                | Column::Io
                | Column::Idle
                | Column::Preempted => false,
                Column::Reallocs => self.table.view == View::Allocs && total[Metric::Reallocs] > 0,
                Column::Temporaries => self.table.view == View::Allocs && total[Metric::Temporaries] > 0,
                _ => true,
            }
    }
}

fn left_out<'a>(table: &Table<'_>, lines: &'a [Ranked<'a>]) -> Vec<&'a Ranked<'a>> {
    let wall_ns = table.profile.header.wall_ns;
    let mut idle: Vec<_> =
        lines.iter().filter(|line| waits::is_idle(line) || waits::is_crowded(line, wall_ns)).collect();
    let time = idle.iter().map(|line| line.own.costs[Metric::Time]).fold(0, u64::saturating_add);
    let buries = time / 2 > wall_ns && time < table.profile.total[Metric::Time];
    if !(buries && table.is_brief && table.sort != Some(SortBy::Blocked)) {
        idle.clear();
    }
    idle
}

/// A macro sees no types, so many drop rows turn out to have nothing to drop.
pub(super) fn is_idle_drop(place: &Place, own: &Figures, total: &Costs) -> bool {
    let negligible = NEGLIGIBLE_NANOS.saturating_add(own.calls.saturating_mul(NEGLIGIBLE_NANOS_EACH));
    place.kind == Kind::Drop
        && total[Metric::Frees] == 0
        && total[Metric::Allocs] == 0
        && total[Metric::Time] < negligible
}
