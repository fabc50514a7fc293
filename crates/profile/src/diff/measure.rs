//! The figures that profiles are compared by.

use std::fmt;
use std::str::FromStr;

use crate::base::choice::Unknown;
use crate::base::error::Error;
use crate::base::units::Unit;
use crate::data::{Kind, Metric, ORIGINS, Profile, Row};

/// A figure that profiles can be compared by.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// One that rows have. It reads and displays as its column does.
    Of(Metric),
    /// From the start of the run to its end.
    Wall,
    /// The statements executed.
    Steps,
}

impl Measure {
    /// The usual one.
    pub const TIME: Self = Self::Of(Metric::Time);
    /// Time on the processor.
    pub const CPU: Self = Self::Of(Metric::Cpu);
    /// The number of allocations.
    pub const ALLOCS: Self = Self::Of(Metric::Allocs);
    /// The bytes allocated.
    pub const BYTES: Self = Self::Of(Metric::AllocBytes);

    /// In the order of a table of totals.
    pub fn all() -> Vec<Self> {
        let first = [Self::Wall, Self::TIME, Self::CPU, Self::Steps];
        let others = Metric::weights().into_iter().map(Self::Of).filter(|other| !first.contains(other));
        first.into_iter().chain(others).collect()
    }

    /// That of the whole profile, if it was measured.
    pub fn total(self, profile: &Profile) -> Option<u64> {
        match self {
            Self::Of(metric) => profile.total(metric),
            Self::Wall => Some(profile.header.wall_ns),
            Self::Steps => profile.rows().filter_map(steps).reduce(u64::saturating_add),
        }
    }

    /// That of the row without its children. The wall time belongs to no row.
    pub(crate) fn own(self, row: Row<'_>) -> u64 {
        match self {
            Self::Of(metric) => row.own(metric).unwrap_or(0),
            Self::Wall => 0,
            Self::Steps => steps(row).unwrap_or(0),
        }
    }

    /// What rows are ranked by, to account for a change in this total.
    pub fn for_rows(self, profiles: [&Profile; 2]) -> Self {
        let all_have = |metric| profiles.iter().all(|side| side.total(metric).is_some());
        let is_parallel = |side: &&Profile| side.total[Metric::Active] / 11 > side.header.wall_ns / 10;
        match self {
            Self::Wall if all_have(Metric::Elapsed) && profiles.iter().any(is_parallel) => {
                Self::Of(Metric::Elapsed)
            }
            Self::Wall if all_have(Metric::Active) => Self::Of(Metric::Active),
            Self::Of(metric) if all_have(metric) => self,
            Self::Steps => self,
            _ => Self::TIME,
        }
    }

    /// Whether only a recording with origins has it.
    pub fn needs_origins(self) -> bool {
        ORIGINS.map(Self::Of).contains(&self)
    }

    /// Whether a sampled run has it only with counts.
    pub fn needs_counts(self) -> bool {
        match self {
            Self::Of(metric) => !metric.definition().shape.is_sampled,
            Self::Wall => false,
            Self::Steps => true,
        }
    }

    /// Whether it is a time, which differs from run to run.
    pub fn is_time(self) -> bool {
        self.unit() == Unit::Nanos
    }

    pub(crate) fn unit(self) -> Unit {
        match self {
            Self::Of(metric) => metric.unit(),
            Self::Wall => Unit::Nanos,
            Self::Steps => Unit::Count,
        }
    }

    /// Whether a list of changes has its column unasked.
    pub(super) fn is_usual(self) -> bool {
        matches!(self, Self::Of(Metric::Time | Metric::AllocBytes | Metric::Allocs | Metric::LiveBytes))
    }

    /// The difference, with its sign.
    pub(super) fn change(self, [old, new]: [f64; 2]) -> String {
        let sign = if new == old {
            ""
        } else if new > old {
            "+"
        } else {
            "-"
        };
        format!("{sign}{}", self.unit().show((new - old).abs()))
    }
}

/// The row's calls, if it is a counted statement. A closure or arm without braces is a statement of its own.
fn steps(row: Row<'_>) -> Option<u64> {
    let is_statement = |row: Row<'_>| matches!(row.kind(), Kind::Statement | Kind::Loop);
    let is_bare = matches!(row.kind(), Kind::Closure | Kind::Arm) && !row.children().any(is_statement);
    (row.is_counted() && (is_statement(row) || is_bare)).then(|| row.calls())
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Of(metric) => metric.definition().word,
            Self::Wall => "wall",
            Self::Steps => "steps",
        })
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let (choices, of_metric) = (&Self::all(), given.parse().ok().map(Self::Of));
        let is_meant = |choice: &Self| {
            Some(*choice) == of_metric || given.trim().eq_ignore_ascii_case(&choice.to_string())
        };
        let measure = choices.iter().copied().find(is_meant);
        measure.ok_or_else(|| Error::new(Unknown { what: "figure", given, choices }.to_string()))
    }
}

/// The change as a share of the old amount.
pub(super) fn relative([old, new]: [f64; 2]) -> String {
    match old {
        _ if old == new => "0%".into(),
        0.0 => "from 0".into(),
        _ => format!("{:+.1}%", (new / old - 1.0) * 100.0),
    }
}
