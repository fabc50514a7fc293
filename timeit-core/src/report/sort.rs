//! The orders of rows.

use std::cmp::Ordering;

use super::Column;
use crate::choice::choice;
use crate::profile::{Costs, Figures, Metric, Place};

choice! {
    /// An order of rows. Figures go from the largest down.
    pub enum SortBy as "sort" {
        /// Time, with the rows below.
        Time = "time",
        /// Time in the row alone.
        SelfTime = "self",
        /// The order in which rows really first ran.
        FirstExec = "firstexec",
        /// Bytes allocated.
        Alloc = "alloc",
        /// Allocations.
        AllocCount = "alloc-count",
        /// Calls.
        Calls = "calls",
        /// The text or label.
        Name = "name",
        /// The file, line and column.
        Line = "line",
        /// Time suspended at an `.await`.
        Wait = "wait",
    }
}

/// A row's place, own figures and totals.
pub(super) type Sortable<'a> = (&'a Place, &'a Figures, &'a Costs);

impl SortBy {
    pub(super) fn compare(self, (place, own, total): Sortable<'_>, other: Sortable<'_>) -> Ordering {
        let (other_place, other_own, other_total) = other;
        let by_total = |metric| other_total[metric].cmp(&total[metric]);
        match self {
            Self::Time | Self::Alloc | Self::AllocCount => by_total(self.metric()),
            Self::SelfTime => other_own.costs[Metric::Time].cmp(&own.costs[Metric::Time]),
            Self::FirstExec => own.first_ns.unwrap_or(u64::MAX).cmp(&other_own.first_ns.unwrap_or(u64::MAX)),
            Self::Calls => other_own.calls.cmp(&own.calls),
            Self::Name => place.title().cmp(&other_place.title()),
            Self::Line => (&place.file, place.line, place.column).cmp(&(
                &other_place.file,
                other_place.line,
                other_place.column,
            )),
            Self::Wait => other_own.wait_ns.cmp(&own.wait_ns),
        }
    }

    /// What makes a row hot, for whoever sorts this way.
    pub(super) fn metric(self) -> Metric {
        match self {
            Self::Alloc => Metric::AllocBytes,
            Self::AllocCount => Metric::Allocs,
            _ => Metric::Time,
        }
    }

    pub(super) fn column(self) -> Option<Column> {
        match self {
            Self::Time => Some(Column::Time),
            Self::SelfTime => Some(Column::SelfTime),
            Self::FirstExec => Some(Column::First),
            Self::Alloc => Some(Column::Alloc),
            Self::AllocCount => Some(Column::AllocCount),
            Self::Calls => Some(Column::Calls),
            Self::Wait => Some(Column::Wait),
            Self::Name | Self::Line => None,
        }
    }
}
