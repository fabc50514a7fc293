//! Arranges a profile's rows for each view.

mod drops;
mod listing;
mod ranking;
mod tree;

pub(super) use drops::call_path;

use super::sheet::Sheet;
use super::{SortBy, Table};
use crate::choice::choice;
use crate::profile::{Costs, Figures, Kind, Metric, Place};

choice! {
    /// A way to show a profile.
    pub enum View as "view" {
        /// Each row under the row that contains or called it.
        Tree = "tree",
        /// The source files, with figures in front of each line.
        Source = "source",
        /// Lines and functions, ranked by their own time over all call paths.
        Hot = "hot",
        /// Each row once, with its own figures summed over all call paths.
        Flat = "flat",
        /// The tree upside down: below each row are the lines that led to it.
        Callers = "callers",
        /// A tree for each thread.
        Threads = "threads",
        /// Only the lines that allocate, worst first.
        Allocs = "allocs",
        /// The largest single drops.
        Drops = "drops",
    }
}

/// A brief table has no more rows than this.
const BRIEF_ROWS: usize = 60;

pub(super) fn sheets(table: &Table<'_>) -> Vec<Sheet> {
    let profile = table.profile;
    match table.view {
        View::Tree => {
            let tree = tree::sheet(table, profile);
            let hottest = (table.is_brief && tree.folded > 0).then(|| ranking::hottest(table));
            std::iter::once(tree).chain(hottest).collect()
        }
        View::Source => listing::sheets(table),
        View::Hot => ranking::hot(table),
        View::Flat => vec![ranking::flat(table)],
        View::Callers => vec![tree::sheet(
            table,
            &profile
                .hide(|row| {
                    row.children().next().is_none()
                        && is_idle_drop(row.place(), &row.node().own, &row.node().total)
                })
                .invert(),
        )],
        View::Threads => {
            let threads = profile.threads().filter(|(_, part)| !part.is_empty());
            threads
                .map(|(name, part)| Sheet {
                    caption: Some(format!("Thread {name}")),
                    ..tree::sheet(table, &part)
                })
                .collect()
        }
        View::Allocs => vec![ranking::allocs(table)],
        View::Drops => vec![drops::sheet(table)],
    }
}

impl Table<'_> {
    /// What makes a row hot in this table.
    pub(super) fn metric(&self) -> Metric {
        self.sort
            .map(SortBy::metric)
            .filter(|&metric| self.profile.header.measured.has(metric))
            .unwrap_or(Metric::Time)
    }

    fn row_limit(&self) -> usize {
        if self.is_brief { BRIEF_ROWS } else { usize::MAX }
    }
}

/// A macro sees no types, so many drop rows turn out to have nothing to drop.
pub(super) fn is_idle_drop(place: &Place, own: &Figures, total: &Costs) -> bool {
    const NEGLIGIBLE_NANOS: u64 = 10_000;
    const NEGLIGIBLE_NANOS_EACH: u64 = 200;
    let negligible = NEGLIGIBLE_NANOS.saturating_add(own.calls.saturating_mul(NEGLIGIBLE_NANOS_EACH));
    place.kind == Kind::Drop
        && total[Metric::Frees] == 0
        && total[Metric::Allocs] == 0
        && total[Metric::Time] < negligible
}
