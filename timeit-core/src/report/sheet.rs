//! What a view produces: lines of figures, not yet laid out.

use super::Column;
use crate::profile::{Costs, Figures, Flags, Kind, Metric, Place, Ranked};

pub(super) struct Report {
    pub header: Vec<String>,
    pub sheets: Vec<Sheet>,
    pub notes: Vec<String>,
}

pub(super) struct Sheet {
    /// A line above the table.
    pub caption: Option<String>,
    /// The heading of the labels.
    pub subject: &'static str,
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
    pub fn new(subject: &'static str, columns: Vec<Column>, lines: Vec<Line>) -> Self {
        Self {
            caption: None,
            subject,
            columns,
            weight: Weight::Total(Metric::Time),
            is_listing: false,
            lines,
            folded: 0,
        }
    }
}

/// The figure by which rows count as hot or cold.
#[derive(Clone, Copy)]
pub(super) enum Weight {
    Total(Metric),
    Own(Metric),
}

impl Weight {
    pub fn metric(self) -> Metric {
        let (Self::Total(metric) | Self::Own(metric)) = self;
        metric
    }

    pub fn of(self, own: &Costs, total: &Costs) -> u64 {
        match self {
            Self::Total(metric) => total[metric],
            Self::Own(metric) => own[metric],
        }
    }
}

#[derive(Default)]
pub(super) struct Line {
    /// Tree guides, or a line number.
    pub lead: String,
    pub text: String,
    /// `file:line`, which is never cropped.
    pub location: Option<String>,
    pub is_function: bool,
    pub cells: Option<Box<Cells>>,
}

/// The figures of a line.
#[derive(Clone, Default)]
pub(super) struct Cells {
    pub own: Figures,
    pub total: Costs,
    /// The time and bytes that shares are of.
    pub whole: Whole,
    pub flags: Flags,
    /// A sum of other rows has no calls, first run or wait.
    pub is_sum: bool,
    /// The blocks that one line had allocated have no time.
    pub is_timeless: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Whole {
    time: u64,
    allocs: u64,
    alloc_bytes: u64,
}

impl Whole {
    pub fn new(costs: &Costs) -> Self {
        Self {
            time: costs[Metric::Time],
            allocs: costs[Metric::Allocs],
            alloc_bytes: costs[Metric::AllocBytes],
        }
    }

    pub fn of(self, metric: Metric) -> u64 {
        match metric {
            Metric::Allocs => self.allocs,
            Metric::AllocBytes => self.alloc_bytes,
            _ => self.time,
        }
    }
}

impl Line {
    /// A line that names its place in full.
    pub fn located(place: &Place, cells: Cells) -> Self {
        let mut text = place.title().into_owned();
        text += if cells.flags.recursive { " (recursive)" } else { "" };
        text += if cells.flags.overflow { " (overflow)" } else { "" };
        let location = (!place.file.is_empty()).then(|| place.location());
        Self {
            lead: String::new(),
            text,
            location,
            is_function: place.kind == Kind::Function,
            cells: Some(cells.into()),
        }
    }

    pub fn remark(text: String, cells: Option<Cells>) -> Self {
        Self { text, cells: cells.map(Box::new), ..Self::default() }
    }
}

impl Cells {
    /// Fewer heartbeats than this leave a sampled time uncertain by a third or more.
    const FEW_SAMPLES: u64 = 10;

    pub fn new(row: &Ranked<'_>, whole: &Costs) -> Self {
        Self {
            own: row.own.clone(),
            total: row.total,
            whole: Whole::new(whole),
            flags: row.flags,
            ..Self::default()
        }
    }

    pub fn sum(total: Costs, whole: &Costs) -> Self {
        Self {
            own: Figures::of_costs(total),
            total,
            whole: Whole::new(whole),
            is_sum: true,
            ..Self::default()
        }
    }

    /// A long time from few heartbeats is a stall, which is measured well.
    pub fn has_few_samples(&self) -> bool {
        self.flags.sampled
            && self.total[Metric::Samples] < Self::FEW_SAMPLES
            && self.total[Metric::Time] < 5_000_000
    }

    pub fn is_mostly_probe(&self) -> bool {
        self.total[Metric::ProbeTime] > self.total[Metric::Time] / 2
    }
}
