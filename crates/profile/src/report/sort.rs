//! The orders of rows.

use std::cmp::Ordering;

use crate::data::{Column, Costs, Figures, Metric, Place, SortBy};

/// A row's place, own figures and totals.
pub(super) type Sortable<'a> = (&'a Place, &'a Figures, &'a Costs);

impl SortBy {
    /// Orders by time go by what the shares do: the active time, and `basis` for a row's own.
    pub(super) fn compare(
        self,
        basis: Metric,
        (place, own, total): Sortable<'_>,
        other: Sortable<'_>,
    ) -> Ordering {
        let (other_place, other_own, other_total) = other;
        match (self, self.column()) {
            (Self::Time, _) => other_total[Metric::Active].cmp(&total[Metric::Active]),
            (Self::SelfTime, _) => other_own.costs[basis].cmp(&own.costs[basis]),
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
}
