//! A comparison as text, Markdown or HTML.

use std::io::{self, Write};

use super::edits::edits;
use super::evidence::Evidence;
use super::hunks::hunks;
use super::layout::{self, Block};
use super::measure::Measure;
use super::page;
use super::pairs::Diff;
use super::tables::{self, Rows, UNSURE};
use crate::report::table::SCREEN_WIDTH;
use crate::report::{Format, html};

const ONE_RUN: &str =
    "One run a side cannot tell a change in time from chance. To be sure, run: cargo timeit compare REV";

/// Where the totals come from.
#[derive(Clone, Copy)]
pub enum Basis<'a> {
    /// The two profiles, each of one run. A part of a run has no wall time.
    #[expect(missing_docs, reason = "the variant's text covers it")]
    SingleRuns { has_wall: bool },
    /// Many pairs of runs, which `headline` sums up.
    #[expect(missing_docs, reason = "the variant's text covers them")]
    Repeated { evidence: &'a Evidence, headline: &'a str },
}

/// What to show of a [`Diff`].
pub struct Report<'a> {
    /// The comparison.
    pub diff: &'a Diff<'a>,
    /// Where the totals come from.
    pub basis: Basis<'a>,
    /// For a page.
    pub title: String,
    /// What the rows are ranked by. Without it, none are listed.
    pub sort: Option<Measure>,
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
                let lead = match self.basis {
                    Basis::SingleRuns { .. } => {
                        Vec::from_iter(self.has_changed_times().then(|| ONE_RUN.into()))
                    }
                    Basis::Repeated { evidence, headline } => {
                        vec![headline.into(), evidence.summary(&self.asked)]
                    }
                };
                let warnings: Vec<_> = lead.iter().chain(&self.remarks).chain(&self.work).cloned().collect();
                let lead = page::Lead {
                    title: &self.title,
                    warnings: &warnings,
                    sort: self.sort.map(|sort| sort.for_rows(self.diff.profiles)),
                    is_single: matches!(self.basis, Basis::SingleRuns { .. }),
                };
                html::page(&page::data(self.diff, &edits(self.diff), &lead), &Default::default(), out)
            }
            Format::Markdown => out.write_all(layout::markdown(&self.blocks(&self.remarks)).as_bytes()),
            _ => out.write_all(layout::text(&self.blocks(&self.remarks), usize::MAX).as_bytes()),
        }
    }

    fn has_changed_times(&self) -> bool {
        let differs = |[old, new]: [f64; 2]| old != new;
        Measure::all().into_iter().any(|measure| measure.is_time() && differs(self.diff.totals(measure)))
    }

    fn blocks(&self, remarks: &[String]) -> Vec<Block> {
        let Self { diff, basis, .. } = *self;
        let mut measured = Measure::all();
        measured.retain(|measure| diff.profiles.iter().all(|side| measure.total(side).is_some()));
        let sort = self.sort.map(|sort| sort.for_rows(diff.profiles));
        let is_single = matches!(basis, Basis::SingleRuns { .. });
        // The time of a few profiled runs would contradict the totals of many.
        let is_usual = |measure: Measure| measure.is_usual() && (is_single || !measure.is_time());
        let others = measured.iter().copied().filter(|&other| {
            Some(other) != sort && other != Measure::Wall && (is_usual(other) || self.asked.contains(&other))
        });
        let listed: Vec<_> = sort.into_iter().chain(others).collect();
        let mut blocks: Vec<_> = remarks.iter().cloned().map(Block::Sentence).collect();
        match basis {
            Basis::SingleRuns { has_wall } => {
                measured.retain(|&measure| has_wall || measure != Measure::Wall);
                blocks.push(tables::totals(diff, &measured, &listed));
            }
            Basis::Repeated { evidence, headline } => {
                blocks.insert(0, Block::Sentence(headline.into()));
                blocks.push(evidence.table(&self.asked));
            }
        }
        blocks.extend(self.work.clone().map(Block::Sentence));
        if let Some(sort) = sort {
            let edits = &edits(diff);
            let rows = Rows { edits, listed: &listed, most: self.most_rows, is_single };
            if !is_single {
                blocks.extend(rows.hunks(&hunks(diff, edits, sort)));
            }
            blocks.extend(rows.changes(&diff.pairs));
        }
        blocks.extend(tables::legend(&blocks));
        if is_single && self.has_changed_times() {
            blocks.push(Block::Sentence(format!("{UNSURE} {ONE_RUN}")));
        }
        blocks
    }
}
