//! What it means for a row to match a search. The page's `search.js` means the same.

use std::collections::BTreeSet;

use super::definitions::Metric;
use super::figures::fraction;
use super::place::{Kind, Place, ends_with_path};
use super::row::Row;
use super::tree::Profile;

impl Row<'_> {
    /// Whether `pattern`, in any case, is a part of the row's text or of a function row's name, one of the words
    /// that mark the row, such as `recursive`, or its place: `parse.rs`, `parse.rs:12` or `parse.rs:12:9`.
    pub fn matches(self, pattern: &str) -> bool {
        let (place, pattern) = (self.place(), pattern.to_lowercase());
        let has = |text: &str| text.to_lowercase().contains(&pattern);
        has(&place.text)
            || place.kind == Kind::Function && (has(&place.function) || has(&place.title()))
            || self.node().flags.words().any(|word| word == pattern)
            || is_at(place, pattern.trim())
    }

    /// The row that has this one's time: itself, or the nearest above it that is not fused.
    pub(crate) fn holder(self) -> Option<Self> {
        std::iter::successors(Some(self), |row| row.parent()).find(|row| !row.is_fused())
    }
}

/// The column is ignored, since the one that a compiler or an editor gives is seldom where a row starts.
fn is_at(place: &Place, pattern: &str) -> bool {
    let (mut file, mut line) = (pattern.trim_end_matches(':'), None);
    while let Some((start, Ok(number))) =
        file.rsplit_once(':').map(|(start, end)| (start, end.parse::<u32>()))
    {
        (file, line) = (start, Some(number));
    }
    let is_file = |known: String| ends_with_path(&known, file) || ends_with_path(file, &known);
    line.is_none_or(|line| line == place.line)
        && file.trim_end_matches(['.', '/', '\\']).contains('.')
        && !place.file.is_empty()
        && is_file(place.file.to_lowercase())
}

impl Profile {
    /// The share of the time, from 0 to 1, in rows that [match](Row::matches) `pattern`. As in tables, it leaves
    /// out idling and preemption. A match inside another counts once, and a fused one counts as the own time of
    /// the loop or call that has its time.
    pub fn search(&self, pattern: &str) -> f64 {
        self.search_bounds(pattern)[1]
    }

    /// The share without and with the rows that have the time of fused matches.
    pub(crate) fn search_bounds(&self, pattern: &str) -> [f64; 2] {
        let found = self.outermost(|row| row.matches(pattern));
        let fused = found.iter().filter(|row| row.is_fused());
        let holders: BTreeSet<_> = fused.filter_map(|row| Some(row.holder()?.index())).collect();
        let least = found.iter().map(|row| row.node().total[Metric::Active]).fold(0, u64::saturating_add);
        let held = holders.into_iter().map(|holder| self.nodes[holder].own.costs[Metric::Active]);
        [least, held.fold(least, u64::saturating_add)].map(|time| fraction(time, self.total[Metric::Active]))
    }
}
