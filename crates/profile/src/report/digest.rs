//! What every part of a report reads, worked out once: the user's lines, the findings and the columns that
//! have something to say.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::causes::{Causes, Work};
use super::cells::{Cells, Whole};
use super::findings::{self, Finding, Run};
use super::sheet::Line;
use super::table::{Table, View};
use super::{natives, waits};
use crate::data::lists::{HOT, HOTTEST};
use crate::data::{Column, Costs, Figures, Kind, LineKey, Metric, Place, Profile, Rank, Ranked, SortBy};

/// A drop row that frees nothing is hidden if it takes less than this, and so much for each call,
pub(super) const NEGLIGIBLE_NANOS: u64 = 10_000;
pub(super) const NEGLIGIBLE_NANOS_EACH: u64 = 200;
/// unless it takes this long apart from its probes, and a hundredth of the whole.
pub(super) const NOTABLE_DROP_NANOS: u64 = 100_000;

/// It borrows from profiles that it makes, so it lives only within [`Digest::with`].
pub(super) struct Digest<'a> {
    pub table: &'a Table<'a>,
    /// The table's profile, whose active time is what shares are of.
    pub unfolded: &'a Profile,
    /// The same with native rows folded.
    pub profile: &'a Profile,
    /// Its `by_line`.
    pub lines: &'a [Ranked<'a>],
    /// Whether the lines that compute and those that wait are ranked apart.
    pub has_waits_apart: bool,
    /// The processor's time by cause, the largest part first.
    pub division: &'a [(&'static str, u64)],
    /// For each row of `unfolded`, if that has native rows.
    pub work: &'a [Work],
    pub findings: Vec<Finding>,
    /// The profiles that a view makes, kept while a brief table is tried at several lengths.
    pub parts: OnceCell<Vec<Profile>>,
    /// The time suspended at each line's own `.await`s.
    pub awaits: HashMap<LineKey<'a>, u64>,
    inside_lines: HashMap<LineKey<'a>, String>,
    /// For a tree that folds native rows, where the statements of one line stand apart.
    inside_rows: HashMap<&'a Place, String>,
}

impl Digest<'_> {
    pub fn with<T>(table: &Table<'_>, read: impl FnOnce(&Digest<'_>) -> T) -> T {
        let unfolded = &*waits::weighed(table.profile);
        let (profile, causes) = (&*natives::folded(unfolded), &Causes::of(unfolded));
        let lines = &profile.by_line();
        let is_by_time = matches!(table.sort, None | Some(SortBy::Time | SortBy::SelfTime));
        read(&Digest {
            table,
            unfolded,
            profile,
            lines,
            has_waits_apart: is_by_time && waits::are_listed_apart(profile, lines),
            division: &causes.division,
            work: &causes.work,
            findings: findings::of(&Run { profile, lines, causes }),
            parts: OnceCell::new(),
            awaits: waits::awaits_by_line(profile),
            inside_lines: natives::heaviest(table.profile, &causes.work, Place::line_key),
            inside_rows: match table.is_brief && table.view != View::Callers {
                true => natives::heaviest(table.profile, &causes.work, |place| place),
                false => HashMap::new(),
            },
        })
    }

    /// Only a brief tree folds native rows.
    pub fn tree(&self) -> &Profile {
        if self.table.is_brief { self.profile } else { self.unfolded }
    }

    /// Whether shares are of the wall time.
    pub fn is_parallel(&self) -> bool {
        self.profile.header.is_weighed_by_elapsed
    }

    /// What the time of a line with these own costs is in, if the line is hot.
    pub fn inside(&self, place: &Place, own: &Costs) -> Option<String> {
        self.inside_lines.get(&place.line_key()).filter(|_| self.is_hot(own)).cloned()
    }

    /// The same for a row of the tree. A function may stand for many lines, so it has none.
    pub fn inside_row(&self, place: &Place, own: &Costs) -> Option<String> {
        self.inside_rows.get(place).filter(|_| place.kind != Kind::Function && self.is_hot(own)).cloned()
    }

    fn is_hot(&self, own: &Costs) -> bool {
        own[Metric::Active].max(own[Metric::Lock]) > self.profile.total[Metric::Active] / 100
    }

    /// A macro sees no types, so many drop rows turn out to have nothing to drop.
    pub fn is_idle_drop(&self, place: &Place, own: &Figures, total: &Costs) -> bool {
        let negligible = NEGLIGIBLE_NANOS.saturating_add(own.calls.saturating_mul(NEGLIGIBLE_NANOS_EACH));
        let notable = NOTABLE_DROP_NANOS.max(self.profile.total[Metric::Cpu] / 100);
        place.kind == Kind::Drop
            && total[Metric::Frees] == 0
            && total[Metric::Allocs] == 0
            && total[Metric::Time] < negligible
            && total[Metric::Active].saturating_sub(total[Metric::ProbeTime]) < notable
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
                self.is_telling(profile, list, column)
                    && (!table.is_compact || table.rank(column) == Rank::Main)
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

    fn is_telling(&self, profile: &Profile, list: u8, column: Column) -> bool {
        let (total, any) = (&profile.total, |test: &dyn Fn(&Figures) -> bool| {
            profile.nodes.iter().any(|node| test(&node.own))
        });
        let matters =
            |nanos: u64| nanos > (self.table.profile.total[Metric::Active] / 20).max(waits::LEAST_NANOS);
        self.findings.iter().any(|finding| finding.columns.contains(&column))
            || match column {
                Column::Wait => any(&|own| own.wait_ns > 0),
                Column::Waiting | Column::Oldest => any(&|own| own.waiting.is_some()),
                Column::Drop => total[Metric::DropTime] > total[Metric::Time] / 1000,
                Column::Min | Column::Max | Column::StdDev => {
                    any(&|own| own.spread.as_ref().is_some_and(|spread| spread.count > 1))
                }
                Column::Frees | Column::Freed => total[Metric::Frees] > 0,
                Column::Elapsed => self.is_parallel(),
                Column::Cpu => self.has_waits_apart && list & (HOT | HOTTEST) != 0,
                Column::Blocked if profile.header.measured.has(Metric::Idle) => {
                    matters(waits::held_up_ns(total))
                }
                Column::Blocked => waits::are_listed_apart(self.profile, self.lines),
                Column::Lock => matters(total[Metric::Lock]),
                Column::Io => matters(total[Metric::Io]),
                Column::Idle => matters(total[Metric::Idle]),
                Column::Preempted => {
                    total[Metric::Preempted] > (waits::engaged_ns(profile) / 10).max(waits::LEAST_NANOS)
                }
                // One run stands out from many.
                Column::Longest => any(&|own| {
                    let longest = own.longest_ns.unwrap_or(0).saturating_sub(own.costs[Metric::Preempted]);
                    longest >= 20_000_000
                        && matters(longest)
                        && longest / 10 > own.costs[Metric::Time] / own.calls.max(1)
                }),
                Column::P50 | Column::P99 => false,
                Column::Reallocs => self.table.view == View::Allocs && total[Metric::Reallocs] > 0,
                Column::Temporaries => self.table.view == View::Allocs && total[Metric::Temporaries] > 0,
                _ => true,
            }
    }
}
