//! The short texts of a line and of a function.

use super::file::{Entry, Margin};
use super::hover;
use crate::base::text::printable;
use crate::base::units;
use crate::data::{Column, Kind, Metric};
use crate::report::lines::{Sum, Wording};

const SEPARATOR: &str = " · ";

/// What is known of one line.
#[derive(Clone, Copy)]
pub struct Note<'a> {
    pub(super) margin: &'a Margin,
    pub(super) entry: &'a Entry,
}

impl<'a> Note<'a> {
    /// Whether the line has a finding, or at least this share of the time, the bytes or the allocations.
    pub fn matters(self, min_share: f64) -> bool {
        self.entry.line.importance >= min_share || !self.findings().is_empty()
    }

    /// Whether the line only begins a function, so that its hint would repeat the function's totals.
    pub fn only_begins_function(self, min_share: f64) -> bool {
        matches!(&self.entry.line.places[..], [place] if place.kind == Kind::Function)
            && self.own_share() < min_share
    }

    /// The share of the run's time that is in this line and in none below it, from 0 to 1.
    pub fn own_share(self) -> f64 {
        self.margin.run.wording.share(self.entry.line.sum.own.costs[Metric::Active])
    }

    /// `▆ 38% · 5,000× · 1.20MiB`, with all that the line contains and calls.
    pub fn hint(self) -> String {
        let (line, wording) = (&self.entry.line, &self.margin.run.wording);
        let sum = &line.sum;
        let time = match line.idle_ns {
            idle if idle / 20 > sum.total[Metric::Active] => {
                format!("idle {}", units::time(line.idle_ns as f64))
            }
            _ => share(wording, sum),
        };
        let calls = wording.figure(Column::Calls, sum).map(|calls| calls + "×");
        let wait = wording.figure(Column::Wait, sum).filter(|_| sum.own.wait_ns > sum.total[Metric::Time]);
        joined([Some(time), calls, bytes(wording, sum), wait.map(|wait| format!("waits {wait}"))])
    }

    /// All the figures, the callers, and the change since the run before, as Markdown or as plain text.
    pub fn hover(self, is_markdown: bool) -> String {
        hover::text(self.entry, &self.margin.run, is_markdown)
    }

    /// A sentence for each reason why the line is slow.
    pub fn findings(self) -> &'a [String] {
        &self.entry.line.findings
    }

    /// The text of the line's first row, for a list of lines.
    pub fn title(self) -> String {
        printable(&self.entry.line.sum.place.title()).into()
    }
}

/// `▆ 38% · 120ms · 5,000 calls · 1.20MiB in 300 allocations`.
pub(super) fn totals(wording: &Wording, function: &Sum) -> String {
    let time = wording.has_time(function).then(|| units::time(function.total[Metric::Time] as f64));
    let calls = wording.figure(Column::Calls, function).map(|_| units::counted(function.own.calls, "call"));
    let allocations = units::counted(function.total[Metric::Allocs], "allocation");
    let memory = bytes(wording, function).map(|bytes| format!("{bytes} in {allocations}"));
    joined([Some(share(wording, function)), time, calls, memory])
}

fn joined(parts: [Option<String>; 4]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(SEPARATOR)
}

/// A bar and a percentage. A row whose time is on the row above has the word for that instead.
fn share(wording: &Wording, sum: &Sum) -> String {
    /// Most lines have small shares, so the bar's first steps are short.
    const STEPS: [f64; 7] = [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75];
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    if !wording.has_time(sum) {
        return wording.figure(Column::Time, sum).unwrap_or_default();
    }
    let share = wording.share(sum.total[Metric::Active]);
    format!("{} {}", BARS[STEPS.partition_point(|&step| step <= share)], units::percent(share))
}

fn bytes(wording: &Wording, sum: &Sum) -> Option<String> {
    wording.figure(Column::Alloc, sum).filter(|_| sum.total[Metric::AllocBytes] > 0)
}
