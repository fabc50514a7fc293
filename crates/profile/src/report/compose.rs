//! Puts a report together, and shortens a brief one until it fits a screen.

use super::digest::Digest;
use super::sheet::Report;
use super::table::{Table, View};
use super::{grid, summary, views};

/// Of 60, which leaves some for the messages around the report.
const SCREEN_LINES: usize = 55;

impl Table<'_> {
    pub(crate) fn text(&self) -> String {
        grid::text(self, &report(self))
    }
}

pub(super) fn report(table: &Table<'_>) -> Report {
    Digest::with(table, |digest| {
        if !table.is_brief || table.top.is_some() {
            return with_rows(digest, table.top.unwrap_or(usize::MAX));
        }
        let fitting = |rows| {
            Some(with_rows(digest, rows))
                .filter(|report| grid::text(table, report).lines().count() <= SCREEN_LINES)
        };
        fitting(SCREEN_LINES).unwrap_or_else(|| {
            let lengths: Vec<usize> = (1..SCREEN_LINES).collect();
            with_rows(digest, lengths.partition_point(|&rows| fitting(rows).is_some()).max(1))
        })
    })
}

/// Each list or tree has at most `rows` rows.
fn with_rows(digest: &Digest<'_>, rows: usize) -> Report {
    let table = digest.table;
    let sheets = if table.profile.is_empty() { Vec::new() } else { views::sheets(digest, rows) };
    let has_findings = table.view == View::Tree || table.is_brief && table.top.is_none();
    let findings = digest
        .findings
        .iter()
        .filter(|_| has_findings)
        .map(|finding| format!("{} {}", finding.place.location(), finding.text));
    Report {
        header: summary::header(digest),
        findings: findings.collect(),
        notes: summary::notes(digest, &sheets),
        sheets,
    }
}
