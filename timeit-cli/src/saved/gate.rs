//! `--fail-on`: the growth that a comparison allows.

use std::str::FromStr;

use anyhow::{Context, Error, Result};
use timeit_core::__private::{bytes, count, time};
use timeit_core::Metric;

/// A figure that profiles are compared by.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Measure {
    Time,
    /// Bytes allocated
    Alloc,
    /// Allocations
    AllocCount,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Time, Self::Alloc, Self::AllocCount];

    pub fn metric(self) -> Metric {
        [Metric::Time, Metric::AllocBytes, Metric::Allocs][self as usize]
    }

    pub fn word(self) -> &'static str {
        ["time", "alloc", "alloc-count"][self as usize]
    }

    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Time => time(amount as f64),
            Self::Alloc => bytes(amount as f64),
            Self::AllocCount => count(amount),
        }
    }

    /// The difference, with its sign.
    pub fn show_change(self, old: u64, new: u64) -> String {
        let sign = ["-", "", "+"][(new.cmp(&old) as i8 + 1) as usize];
        format!("{sign}{}", self.show(old.abs_diff(new)))
    }

    fn units(self) -> &'static [(&'static str, u64)] {
        match self {
            Self::Time => &[("ns", 1), ("us", 1000), ("µs", 1000), ("ms", 1_000_000), ("s", 1_000_000_000)],
            Self::Alloc => &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("", 1)],
            Self::AllocCount => &[("", 1)],
        }
    }
}

#[derive(Clone)]
pub struct Limit {
    pub measure: Measure,
    /// As it was typed.
    pub text: String,
    growth: Growth,
}

#[derive(Clone, Copy)]
enum Growth {
    Percent(f64),
    Amount(f64),
}

impl Limit {
    pub fn is_passed_by(&self, old: u64, new: u64) -> bool {
        let growth = new.saturating_sub(old) as f64;
        match self.growth {
            Growth::Percent(percent) => growth * 100.0 > old as f64 * percent,
            Growth::Amount(amount) => growth > amount,
        }
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        const FORM: &str = "write time=10%, alloc=1MiB or alloc-count=0";
        let (word, text) = given.split_once('=').context(FORM)?;
        let measure = Measure::ALL.into_iter().find(|measure| measure.word() == word.trim());
        let measure = measure.with_context(|| format!("unknown figure {word:?}; {FORM}"))?;
        let number = |unit: &str| {
            let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
            (number.is_finite() && number >= 0.0).then_some(number)
        };
        let amount = measure.units().iter().find_map(|&(unit, size)| Some(number(unit)? * size as f64));
        let amount = amount.or(number("").filter(|&number| number == 0.0));
        let growth = number("%").map(Growth::Percent).or(amount.map(Growth::Amount)).with_context(|| {
            let units: Vec<_> = measure.units().iter().map(|(unit, _)| format!("5{unit}")).collect();
            format!("{text:?} is no limit for {word}; write it like 5%, {}", units.join(", "))
        })?;
        Ok(Self { measure, text: text.trim().into(), growth })
    }
}

#[cfg(test)]
mod tests {
    use super::Limit;

    #[test]
    fn growth_up_to_the_limit_is_allowed() {
        for (limit, old, most) in [
            ("time=10%", 1000, 1100),
            ("time=1.5ms", 7, 1_500_007),
            ("time=0", 7, 7),
            ("alloc=2KiB", 1, 2049),
            ("alloc=50%", 0, 0),
            ("alloc-count=3", 10, 13),
        ] {
            let parsed: Limit = limit.parse().unwrap();
            assert!(!parsed.is_passed_by(old, most) && !parsed.is_passed_by(old, 0), "{limit}");
            assert!(parsed.is_passed_by(old, most + 1), "{limit}");
        }
    }

    #[test]
    fn a_limit_that_could_be_misread_is_refused() {
        for limit in ["time", "time=5", "time=-1%", "time=NaN%", "time=inf%", "alloc=5ms", "speed=5%"] {
            assert!(limit.parse::<Limit>().is_err(), "{limit}");
        }
    }
}
