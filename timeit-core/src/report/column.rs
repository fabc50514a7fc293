//! The columns of a table. Each is described in one place, by `Column::spec`.

use super::sheet::{Cells, Weight};
use super::{SortBy, Table, units};
use crate::choice::choice;
use crate::profile::{Metric, Profile, Spread, fraction};

choice! {
    /// A column of a table. Figures include the rows below unless they say otherwise.
    pub enum Column as "column" {
        /// How often the row began.
        Calls = "calls",
        /// When the row first ran.
        First = "first",
        /// Time.
        Time = "time",
        /// The share of the time.
        Share = "share",
        /// A bar for the share.
        Bar = "bar",
        /// Time for each call.
        Average = "avg",
        /// Time in the row alone.
        SelfTime = "self",
        /// The share of the time that is in the row alone.
        SelfShare = "self-share",
        /// Time suspended at an `.await`.
        Wait = "wait",
        /// Time in drops at closing braces.
        Drop = "drop",
        /// A labelled section's shortest call.
        Min = "min",
        /// A labelled section's longest call.
        Max = "max",
        /// The standard deviation of a labelled section's calls.
        StdDev = "std",
        /// Allocations.
        AllocCount = "alloc-count",
        /// Bytes allocated.
        Alloc = "alloc",
        /// The share of the bytes allocated.
        AllocShare = "alloc-share",
        /// Bytes allocated for each call.
        AllocAverage = "alloc-avg",
        /// Blocks freed.
        Frees = "frees",
        /// Bytes freed.
        Freed = "freed",
        /// Bytes allocated less bytes freed.
        Net = "net",
        /// With origins: bytes allocated here that are still live.
        Live = "live",
        /// With origins: bytes allocated here that were live at the peak.
        Peak = "peak",
    }
}

/// How soon a column goes when the table is too wide. Compact tables have only the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Main,
    Useful,
    Extra,
}

struct Spec {
    heading: &'static str,
    needs: Metric,
    rank: Rank,
    /// `None` leaves the cell blank.
    cell: fn(&Cells, Weight) -> Option<String>,
}

impl Column {
    fn spec(self) -> Spec {
        use Metric::*;
        use Rank::*;
        let spec = |heading, needs, rank, cell| Spec { heading, needs, rank, cell };
        match self {
            Self::Calls => {
                spec("calls", Time, Main, |row, _| (!row.is_sum).then(|| units::count(row.own.calls)))
            }
            Self::First => spec("first", Time, Useful, |row, _| row.own.first_ns.map(time)),
            Self::Time => spec("time", Time, Main, |row, _| marked(row, row.total[Time])),
            Self::Share => spec("%tot", Time, Main, |row, _| Some(share(row, Weight::Total(Time)))),
            Self::Bar => spec("", Time, Useful, |row, weight| Some(units::bar(part(row, weight)))),
            Self::Average => spec("avg", Time, Extra, |row, _| each(row, Time, units::time)),
            Self::SelfTime => spec("self", Time, Main, |row, _| marked(row, row.own.costs[Time])),
            Self::SelfShare => spec("%self", Time, Main, |row, _| Some(share(row, Weight::Own(Time)))),
            Self::Wait => spec("wait", Time, Main, |row, _| (!row.is_sum).then(|| time(row.own.wait_ns))),
            Self::Drop => spec("drop", DropTime, Useful, |row, _| Some(time(row.total[DropTime]))),
            Self::Min => spec("min", Time, Extra, |row, _| spread(row, |spread| spread.min)),
            Self::Max => spec("max", Time, Extra, |row, _| spread(row, |spread| spread.max)),
            Self::StdDev => spec("std", Time, Extra, |row, _| spread(row, Spread::std_dev)),
            Self::AllocCount => spec("allocs", Allocs, Main, |row, _| Some(units::count(row.total[Allocs]))),
            Self::Alloc => spec("alloc", AllocBytes, Main, |row, _| bytes(row, AllocBytes)),
            Self::AllocShare => {
                spec("%tot", AllocBytes, Extra, |row, _| Some(share(row, Weight::Total(AllocBytes))))
            }
            Self::AllocAverage => {
                spec("avg", AllocBytes, Extra, |row, _| each(row, AllocBytes, units::bytes))
            }
            Self::Frees => spec("frees", Frees, Useful, |row, _| Some(units::count(row.total[Frees]))),
            Self::Freed => spec("freed", FreedBytes, Useful, |row, _| bytes(row, FreedBytes)),
            Self::Net => spec("net", FreedBytes, Extra, |row, _| {
                Some(units::bytes(
                    (i128::from(row.total[AllocBytes]) - i128::from(row.total[FreedBytes])) as f64,
                ))
            }),
            Self::Live => spec("live", LiveBytes, Main, |row, _| bytes(row, LiveBytes)),
            Self::Peak => spec("peak", PeakBytes, Main, |row, _| bytes(row, PeakBytes)),
        }
    }

    pub(super) fn heading(self, table: &Table<'_>) -> &'static str {
        match self.spec().heading {
            "%tot" if table.shares_of_parent => "%par",
            "first" if table.view == super::View::Drops => "at",
            heading => heading,
        }
    }

    pub(super) fn rank(self, table: &Table<'_>) -> Rank {
        if table.sort.is_some_and(|sort| sort.column() == Some(self)) { Rank::Main } else { self.spec().rank }
    }

    pub(super) fn cell(self, row: Option<&Cells>, weight: Weight) -> String {
        row.and_then(|row| (self.spec().cell)(row, weight)).unwrap_or_default()
    }

    /// Whether it ends in a mark or a space, so that digits line up.
    pub(super) fn has_marks(self) -> bool {
        matches!(self, Self::Time | Self::SelfTime)
    }

    /// Whether the profile has anything to show in it.
    fn is_telling(self, profile: &Profile) -> bool {
        match self {
            Self::Wait => profile.nodes.iter().any(|node| node.own.wait_ns > 0),
            Self::Drop => profile.total[Metric::DropTime] > profile.total[Metric::Time] / 1000,
            Self::Min | Self::Max | Self::StdDev => profile
                .nodes
                .iter()
                .any(|node| node.own.spread.as_ref().is_some_and(|spread| spread.count > 1)),
            Self::Frees | Self::Freed => profile.total[Metric::Frees] > 0,
            _ => true,
        }
    }
}

impl Table<'_> {
    /// The chosen columns, or else those of a view's `usual` that are worth showing.
    pub(super) fn choose_columns(&self, usual: &[Column]) -> Vec<Column> {
        let mut columns = self.columns.clone().unwrap_or_else(|| {
            let mut columns = usual.to_vec();
            columns.retain(|column| {
                column.is_telling(self.profile) && (!self.is_compact || column.rank(self) == Rank::Main)
            });
            if let Some(sorted) =
                self.sort.and_then(SortBy::column).filter(|sorted| !columns.contains(sorted))
            {
                columns.insert(
                    columns.iter().take_while(|&&column| (column as u8) < sorted as u8).count(),
                    sorted,
                );
            }
            columns
        });
        columns.retain(|column| self.profile.header.measured.has(column.spec().needs));
        columns
    }
}

fn time(nanos: u64) -> String {
    units::time(nanos as f64)
}

fn marked(row: &Cells, nanos: u64) -> Option<String> {
    let mark = match () {
        () if row.has_few_samples() => '?',
        () if row.is_mostly_probe() => '*',
        () => ' ',
    };
    (!row.is_timeless).then(|| format!("{}{}{mark}", if row.flags.sampled { "~" } else { "" }, time(nanos)))
}

fn bytes(row: &Cells, metric: Metric) -> Option<String> {
    Some(units::bytes(row.total[metric] as f64))
}

fn part(row: &Cells, weight: Weight) -> f64 {
    fraction(weight.of(&row.own.costs, &row.total), row.whole.of(weight.metric()))
}

fn share(row: &Cells, weight: Weight) -> String {
    units::percent(part(row, weight))
}

fn each(row: &Cells, metric: Metric, unit: fn(f64) -> String) -> Option<String> {
    (!row.is_sum).then(|| {
        if row.own.calls == 0 { "-".into() } else { unit(fraction(row.total[metric], row.own.calls)) }
    })
}

fn spread(row: &Cells, figure: fn(&Spread) -> u64) -> Option<String> {
    Some(row.own.spread.as_deref().map_or_else(|| "-".into(), |spread| time(figure(spread))))
}
