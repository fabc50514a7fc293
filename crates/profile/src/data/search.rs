//! What it means for a row to match a search. The page's `search.js` means the same.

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
        && file.contains('.')
        && !place.file.is_empty()
        && is_file(place.file.to_lowercase())
}

impl Profile {
    /// The share of the time, from 0 to 1, in rows that [match](Row::matches) `pattern`.
    /// A match inside another counts once.
    pub fn search(&self, pattern: &str) -> f64 {
        let found = self.outermost(|row| row.matches(pattern));
        let time = found.iter().fold(0u64, |sum, row| sum.saturating_add(row.node().total[Metric::Time]));
        fraction(time, self.total[Metric::Time])
    }
}
