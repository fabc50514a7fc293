//! The parts of a report one by one, for a screen that arranges them itself. All text is safe to show.

use super::digest::Digest;
use super::findings::Finding;
use super::grid;
use super::sheet::{Report, Sheet};
use super::table::Table;
use super::{summary, views};
use crate::base::text::printable;
use crate::data::{Column, Figures, Profile, SortBy};

/// A narrower screen leaves its room to the text of lines.
const NARROW: usize = 100;

/// A line of text that fits the table's width.
#[derive(Clone, Default)]
pub struct Item {
    /// Without a line break.
    pub text: String,
    /// The `file:line` that it is about.
    pub location: Option<String>,
}

/// A heading and its lines.
#[derive(Default)]
pub struct Panel {
    /// Empty if there are no lines.
    pub heading: String,
    /// The most important first.
    pub items: Vec<Item>,
}

/// What a live view shows of a profile.
#[derive(Default)]
pub struct Overview {
    /// Its totals, and what bears on all figures.
    pub header: Vec<String>,
    /// What the marks beside its times mean.
    pub legend: Vec<String>,
    /// The lines of each finding.
    pub findings: Vec<Vec<Item>>,
    /// One list, or those of the lines that compute and of those that wait.
    pub lines: Vec<Panel>,
    /// Empty without a timeline.
    pub threads: Panel,
    /// Empty if no future was suspended.
    pub awaits: Panel,
}

/// Each panel has at most `rows` lines. The table has a width.
pub fn overview(table: &Table<'_>, rows: usize) -> Overview {
    Digest::with(table, |digest| {
        let finding = |finding: &Finding| {
            let location = finding.place.location();
            let findings = vec![format!("{location} {}", finding.text)];
            let mut first = Some(location);
            let texts = laid_out(table, Report { findings, ..Report::default() });
            texts.into_iter().map(|text| Item { text, location: first.take() }).collect()
        };
        let mut sheets = views::hot_lines(digest, rows);
        for sheet in &mut sheets {
            // A window has the callers of what ran in it, which did nothing themselves.
            sheet
                .lines
                .retain(|line| line.cells.as_ref().is_some_and(|cells| cells.own != Figures::default()));
        }
        let mut header = vec![summary::totals(digest.profile)];
        header.extend(summary::unsorted(table));
        header.extend(table.profile.header.out_of_memory.then(|| summary::OUT_OF_MEMORY.into()));
        header.extend(summary::busy_machine(table.profile).into_iter().chain(summary::bearings(digest)));
        let text = |header| laid_out(table, Report { header, ..Report::default() });
        let legend = text(Vec::from_iter(summary::legend(&sheets)));
        let lines = sheets.into_iter().map(|sheet| panel(table, sheet));
        Overview {
            header: text(header),
            legend,
            findings: digest.findings.iter().map(finding).collect(),
            lines: lines.filter(|panel| !panel.items.is_empty()).collect(),
            threads: panel(table, views::lanes(digest, rows)),
            awaits: panel(table, views::awaits(digest, rows)),
        }
    })
}

/// The whole file of a `file:line` with its figures, what is to be said of the file, and the index of that line.
pub fn listing(table: &Table<'_>, location: &str) -> (String, Panel, usize) {
    let (path, number) = location.rsplit_once(':').unwrap_or((location, ""));
    let sheet = Digest::with(table, |digest| views::listing_of(digest, path));
    let index = sheet.lines.iter().position(|line| line.lead.split_whitespace().next() == Some(number));
    let caption = printable(sheet.caption.as_deref().unwrap_or_default()).into();
    (caption, panel(table, sheet), index.unwrap_or(0))
}

/// The usual orders that the profile has the figures for.
pub fn sorts(profile: &Profile) -> Vec<SortBy> {
    use SortBy::*;
    let mut sorts = vec![SelfTime, Cpu, Blocked, AllocCount, Alloc, Calls, Wait];
    sorts.retain(|sort| sort.column().is_some_and(|column| column.is_measured(profile)));
    sorts
}

fn laid_out(table: &Table<'_>, report: Report) -> Vec<String> {
    grid::text(table, &report).trim_start_matches('\n').lines().map(String::from).collect()
}

fn panel(table: &Table<'_>, mut sheet: Sheet) -> Panel {
    if table.fitted_width().is_some_and(|width| width < NARROW) {
        use Column::*;
        let sorted = table.sort.and_then(SortBy::column);
        sheet.columns.retain(|&it| Some(it) == sorted || !matches!(it, Blocked | Idle | Alloc));
    }
    let locations: Vec<_> = sheet.lines.iter().map(|line| line.location.clone()).collect();
    let mut texts =
        laid_out(table, Report { sheets: vec![Sheet { caption: None, ..sheet }], ..Report::default() })
            .into_iter();
    let heading = texts.next().unwrap_or_default();
    Panel { heading, items: texts.zip(locations).map(|(text, location)| Item { text, location }).collect() }
}
