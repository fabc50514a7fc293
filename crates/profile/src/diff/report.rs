//! A comparison as text, Markdown or HTML.

use std::io::{self, Write};

use super::layout::{self, Block};
use super::measure::Measure;
use super::pairs::Diff;
use super::{edits, page, tables};
use crate::report::table::SCREEN_WIDTH;
use crate::report::{Format, html};

/// What to show of a [`Diff`].
pub struct Report<'a> {
    /// The comparison.
    pub diff: &'a Diff<'a>,
    /// For a page.
    pub title: String,
    /// What the rows are ranked by.
    pub sort: Measure,
    /// Figures to list besides the usual ones.
    pub asked: Vec<Measure>,
    /// How many changes to list. With all of them, no text is cropped.
    pub most_rows: usize,
    /// A sentence on how much work the runs did.
    pub work: Option<String>,
    /// Sentences with which a file starts, since it is read without the command's messages.
    pub remarks: Vec<String>,
}

impl Report<'_> {
    /// The text for a terminal, without the remarks.
    pub fn screen_text(&self) -> String {
        layout::text(&self.blocks(&[]), if self.most_rows == usize::MAX { usize::MAX } else { SCREEN_WIDTH })
    }

    /// Writes HTML, Markdown, or else text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Html => {
                let warnings: Vec<_> = self.remarks.iter().chain(&self.work).cloned().collect();
                html::page(&page::data(self.diff, &edits::edits(self.diff), &self.title, &warnings), out)
            }
            Format::Markdown => out.write_all(layout::markdown(&self.blocks(&self.remarks)).as_bytes()),
            _ => out.write_all(layout::text(&self.blocks(&self.remarks), usize::MAX).as_bytes()),
        }
    }

    fn blocks(&self, remarks: &[String]) -> Vec<Block> {
        let Self { diff, sort, .. } = *self;
        let mut measured = Measure::all();
        measured.retain(|measure| diff.profiles.iter().all(|side| side.total(measure.0).is_some()));
        let others = measured
            .iter()
            .filter(|&&other| other != sort && (other.is_usual() || self.asked.contains(&other)));
        let listed: Vec<_> = std::iter::once(sort).chain(others.copied()).collect();
        let mut blocks: Vec<_> = remarks.iter().cloned().map(Block::Sentence).collect();
        blocks.push(tables::totals(&diff.whole, &measured, &listed));
        blocks.extend(self.work.clone().map(Block::Sentence));
        blocks.extend(tables::rows(&diff.pairs, &edits::edits(diff), &listed, self.most_rows));
        blocks.extend(tables::legend(&blocks));
        blocks
    }
}
