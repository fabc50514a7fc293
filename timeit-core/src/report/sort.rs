//! The orders of rows.

use std::cmp::Ordering;

use super::column::Column;
use crate::choice::choice;
use crate::profile::{Costs, Figures, Metric, Place};

choice! {
    /// An order of rows. Figures go from the largest down.
    pub enum SortBy as "sort" {
        /// Time, with the rows below.
        Time = "time" | "share" | "%tot" | "%par",
        /// Time in the row alone.
        SelfTime = "self" | "self-share" | "%self",
        /// The order in which rows really first ran.
        FirstExec = "firstexec" | "first" | "at",
        /// Bytes allocated.
        Alloc = "alloc" | "alloc-share",
        /// Allocations.
        AllocCount = "alloc-count" | "allocs",
        /// Calls.
        Calls = "calls",
        /// The text or label.
        Name = "name",
        /// The file, line and column.
        Line = "line",
        /// Time suspended at an `.await`.
        Wait = "wait",
        /// Time in which the thread was off the processor.
        Blocked = "blocked" | "blocked_ns",
        /// The longest unbroken run.
        Longest = "longest" | "longest_ns",
        /// The median call.
        P50 = "p50" | "p50_ns",
        /// The duration that 99% of the calls do not exceed.
        P99 = "p99" | "p99_ns",
        /// The longest call.
        Max = "max" | "max_ns",
        /// Allocations that resized a block.
        Reallocs = "reallocs",
        /// Blocks that were freed before their thread allocated again.
        Temporaries = "temporaries",
        /// With origins: bytes that are still live.
        Live = "live" | "live_bytes",
        /// With origins: bytes that were live at the peak.
        Peak = "peak" | "peak_bytes",
        /// Time for each call.
        Average = "avg",
        /// Time in drops at closing braces.
        Drop = "drop",
        /// The shortest call.
        Min = "min",
        /// The standard deviation of the calls.
        StdDev = "std",
        /// Bytes allocated for each call.
        AllocAverage = "alloc-avg",
        /// Blocks freed.
        Frees = "frees",
        /// Bytes freed.
        Freed = "freed",
        /// Bytes allocated less bytes freed.
        Net = "net",
    }
}

/// A row's place, own figures and totals.
pub(super) type Sortable<'a> = (&'a Place, &'a Figures, &'a Costs);

impl SortBy {
    pub(super) fn compare(self, (place, own, total): Sortable<'_>, other: Sortable<'_>) -> Ordering {
        let (other_place, other_own, other_total) = other;
        match (self, self.column()) {
            (Self::FirstExec, _) => {
                own.first_ns.unwrap_or(u64::MAX).cmp(&other_own.first_ns.unwrap_or(u64::MAX))
            }
            (_, Some(column)) => {
                let value = |own, total| column.value(own, total).unwrap_or(f64::MIN);
                value(other_own, other_total).total_cmp(&value(own, total))
            }
            (Self::Name, _) => place.title().cmp(&other_place.title()),
            _ => (&place.file, place.line, place.column).cmp(&(
                &other_place.file,
                other_place.line,
                other_place.column,
            )),
        }
    }

    /// Whether the first rows are the worst, so that a short list keeps those.
    pub(super) fn ranks(self) -> bool {
        !matches!(self, Self::FirstExec | Self::Name | Self::Line)
    }

    /// Whether it is by single runs or calls, whose figures a row does not take from those below it.
    pub(super) fn is_by_duration(self) -> bool {
        matches!(self, Self::Longest | Self::P50 | Self::P99 | Self::Max)
    }

    /// What makes a row hot, for whoever sorts this way.
    pub(super) fn metric(self) -> Metric {
        match self {
            Self::AllocAverage | Self::Net => Metric::AllocBytes,
            _ => self.column().and_then(Column::weight).map_or(Metric::Time, |weight| weight.metric()),
        }
    }

    pub(super) fn column(self) -> Option<Column> {
        Some(match self {
            Self::Time => Column::Time,
            Self::SelfTime => Column::SelfTime,
            Self::Alloc => Column::Alloc,
            Self::AllocCount => Column::AllocCount,
            Self::Calls => Column::Calls,
            Self::Wait => Column::Wait,
            Self::Blocked => Column::Blocked,
            Self::Longest => Column::Longest,
            Self::P50 => Column::P50,
            Self::P99 => Column::P99,
            Self::Max => Column::Max,
            Self::Reallocs => Column::Reallocs,
            Self::Temporaries => Column::Temporaries,
            Self::Live => Column::Live,
            Self::Peak => Column::Peak,
            Self::Average => Column::Average,
            Self::Drop => Column::Drop,
            Self::Min => Column::Min,
            Self::StdDev => Column::StdDev,
            Self::AllocAverage => Column::AllocAverage,
            Self::Frees => Column::Frees,
            Self::Freed => Column::Freed,
            Self::Net => Column::Net,
            Self::FirstExec => Column::First,
            Self::Name | Self::Line => return None,
        })
    }
}
