//! The figures that profiles are compared by.

use std::fmt;
use std::str::FromStr;

use crate::base::choice::Unknown;
use crate::base::error::Error;
use crate::base::units::Unit;
use crate::data::{Metric, ORIGINS};

/// A metric that profiles can be compared by. It reads and displays as its column does.
#[derive(Clone, Copy, PartialEq)]
pub struct Measure(pub(super) Metric);

impl Measure {
    /// The usual one.
    pub const TIME: Self = Self(Metric::Time);

    pub(super) fn all() -> Vec<Self> {
        Metric::weights().into_iter().map(Self).collect()
    }

    /// The figure of a profile.
    pub fn metric(self) -> Metric {
        self.0
    }

    /// Whether only a recording with origins has it.
    pub fn needs_origins(self) -> bool {
        ORIGINS.contains(&self.0)
    }

    pub(super) fn is_time(self) -> bool {
        self.0.unit() == Unit::Nanos
    }

    /// Whether a list of changes has its column unasked.
    pub(super) fn is_usual(self) -> bool {
        matches!(self.0, Metric::Time | Metric::AllocBytes | Metric::Allocs | Metric::LiveBytes)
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
        format!("{sign}{}", self.0.unit().show((new - old).abs()))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.definition().word)
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        let choices = &Self::all();
        let measure = given.parse().ok().map(Self).filter(|measure| choices.contains(measure));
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
