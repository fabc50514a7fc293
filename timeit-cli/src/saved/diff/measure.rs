//! The figures that profiles are compared by.

use std::str::FromStr;

use anyhow::{Context, Error, Result};
use itertools::Itertools;
use timeit_core::__private::{bytes, count, time};
use timeit_core::Metric;

#[derive(Clone, Copy, PartialEq)]
pub struct Measure {
    pub metric: Metric,
    pub word: &'static str,
    unit: Unit,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Nanoseconds,
    Bytes,
    Count,
}

impl Measure {
    pub const TIME: Self = Self::ALL[0];

    pub const ALL: [Self; 8] = [
        Self { metric: Metric::Time, word: "time", unit: Unit::Nanoseconds },
        Self { metric: Metric::AllocBytes, word: "alloc", unit: Unit::Bytes },
        Self { metric: Metric::Allocs, word: "alloc-count", unit: Unit::Count },
        Self { metric: Metric::LiveBytes, word: "live", unit: Unit::Bytes },
        Self { metric: Metric::PeakBytes, word: "peak", unit: Unit::Bytes },
        Self { metric: Metric::Blocked, word: "blocked", unit: Unit::Nanoseconds },
        Self { metric: Metric::Reallocs, word: "reallocs", unit: Unit::Count },
        Self { metric: Metric::Temporaries, word: "temporaries", unit: Unit::Count },
    ];

    pub fn is_time(self) -> bool {
        self.unit == Unit::Nanoseconds
    }

    pub fn needs_origins(self) -> bool {
        matches!(self.metric, Metric::LiveBytes | Metric::PeakBytes)
    }

    /// Whether a list of changes has its column unasked.
    pub fn is_usual(self) -> bool {
        matches!(self.metric, Metric::Time | Metric::AllocBytes | Metric::Allocs | Metric::LiveBytes)
    }

    /// An amount for one call need not be whole.
    pub fn show(self, amount: f64) -> String {
        match self.unit {
            Unit::Nanoseconds => time(amount),
            Unit::Bytes => bytes(amount),
            Unit::Count if amount.fract() == 0.0 || amount >= 100.0 => count(amount.round() as u64),
            Unit::Count => format!("{amount:.*}", (2.0 - amount.log10().floor()) as usize),
        }
    }

    /// The difference, with its sign.
    pub fn show_change(self, [old, new]: [f64; 2]) -> String {
        let sign = ["-", "", "+"][(new.total_cmp(&old) as i8 + 1) as usize];
        format!("{sign}{}", self.show((new - old).abs()))
    }

    /// Those in which a limit can be given, with their sizes.
    pub fn units(self) -> &'static [(&'static str, u64)] {
        match self.unit {
            Unit::Nanoseconds => {
                &[("ns", 1), ("us", 1000), ("µs", 1000), ("ms", 1_000_000), ("s", 1_000_000_000)]
            }
            Unit::Bytes => &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("", 1)],
            Unit::Count => &[("", 1)],
        }
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let measure = Self::ALL.into_iter().find(|measure| word.parse() == Ok(measure.metric));
        let words = || Self::ALL.iter().map(|measure| measure.word).join(", ");
        measure.with_context(|| format!("unknown figure {word:?}; choose from {}", words()))
    }
}

/// The change as a share of the old amount.
pub fn relative([old, new]: [f64; 2]) -> String {
    match old {
        _ if old == new => "0%".into(),
        0.0 => "from 0".into(),
        _ => format!("{:+.1}%", (new / old - 1.0) * 100.0),
    }
}
