//! What a view produces: lines of figures, not yet laid out.

use super::cells::Cells;
use crate::data::{Column, Kind, Metric, Place, Weight};

#[derive(Default)]
pub(super) struct Report {
    pub header: Vec<String>,
    pub findings: Vec<String>,
    pub sheets: Vec<Sheet>,
    pub notes: Vec<String>,
}

pub(super) struct Sheet {
    /// A line above the table.
    pub caption: Option<String>,
    /// The heading of the labels.
    pub subject: &'static str,
    /// The headings of the lines' `facts`.
    pub facts: Vec<String>,
    pub columns: Vec<Column>,
    /// What the bars show.
    pub weight: Weight,
    /// Source listings have their figures first.
    pub is_listing: bool,
    pub lines: Vec<Line>,
    /// How many rows were left out for being cold.
    pub folded: usize,
}

impl Sheet {
    /// One that only says why it has no lines.
    pub fn saying(caption: impl Into<String>) -> Self {
        Self { caption: Some(caption.into()), ..Self::new("", Vec::new(), Vec::new()) }
    }

    pub fn new(subject: &'static str, columns: Vec<Column>, lines: Vec<Line>) -> Self {
        Self {
            caption: None,
            subject,
            facts: Vec::new(),
            columns,
            weight: Weight::Total(Metric::Time),
            is_listing: false,
            lines,
            folded: 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Line {
    /// Figures that are not a row's, which stand in columns before the label.
    pub facts: Vec<String>,
    /// Tree guides, or a line number.
    pub lead: String,
    pub text: String,
    /// `file:line`, which can lose only its folders.
    pub location: Option<String>,
    /// The native function in which the line spends its time.
    pub inside: Option<String>,
    pub is_function: bool,
    pub cells: Option<Box<Cells>>,
}

impl Line {
    /// A line that names its place in full.
    pub fn located(place: &Place, cells: Cells) -> Self {
        let mut text = place.title().into_owned();
        text.extend(cells.flags.words().map(|word| format!(" ({word})")));
        let location = (!place.file.is_empty()).then(|| place.location());
        Self {
            facts: Vec::new(),
            lead: String::new(),
            text,
            location,
            inside: None,
            is_function: place.kind == Kind::Function,
            cells: Some(cells.into()),
        }
    }

    /// The same, without the row's figures.
    pub fn naming(place: &Place) -> Self {
        Self { cells: None, ..Self::located(place, Cells::default()) }
    }

    pub fn remark(text: String, cells: Option<Cells>) -> Self {
        Self { text, cells: cells.map(Box::new), ..Self::default() }
    }
}
