//! `--fail-on`: the growth that a comparison allows.

use std::str::FromStr;

use super::measure::{Measure, relative};
use crate::base::error::Error;
use crate::base::units::Unit;

/// Such as `time=10%` or `alloc=1MiB`.
#[derive(Clone)]
pub struct Limit {
    /// What it limits.
    pub measure: Measure,
    /// As it was typed.
    pub(super) text: String,
    growth: Growth,
}

#[derive(Clone, Copy)]
enum Growth {
    Percent(f64),
    Amount(f64),
}

impl Limit {
    /// What to say of totals that passed it. `each` follows the change, as in ` for each call of parse`.
    pub fn failure(&self, totals: [f64; 2], each: &str) -> String {
        let Self { measure, text, .. } = self;
        format!(
            "{measure} changed by {} ({}){each}, and the limit is {text}",
            measure.change(totals),
            relative(totals)
        )
    }

    /// Whether the total grew by more than it allows.
    pub fn is_passed_by(&self, totals: [f64; 2]) -> bool {
        self.excess(totals) > 0.0
    }

    /// How far the new total is above the most that it allows.
    pub(super) fn excess(&self, [old, new]: [f64; 2]) -> f64 {
        let allowed = match self.growth {
            Growth::Percent(percent) => old * percent / 100.0,
            Growth::Amount(amount) => amount,
        };
        new - old - allowed
    }

    pub(super) fn is_share(&self) -> bool {
        matches!(self.growth, Growth::Percent(_))
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self, Error> {
        const FORM: &str = "write time=10%, alloc=1MiB or alloc-count=0";
        let (word, text) = given.split_once('=').ok_or(Error::new(FORM))?;
        let measure: Measure = word.parse()?;
        let units: &[(&str, u64)] = match measure.unit() {
            Unit::Nanos => &[("ns", 1), ("us", 1000), ("µs", 1000), ("ms", 1_000_000), ("s", 1_000_000_000)],
            Unit::Bytes => &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("", 1)],
            Unit::Count => &[("", 1)],
        };
        let number = |unit: &str| {
            let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
            (number.is_finite() && number >= 0.0).then_some(number)
        };
        let amount = units.iter().find_map(|&(unit, size)| Some(number(unit)? * size as f64));
        let amount = amount.or(number("").filter(|&number| number == 0.0));
        let growth = number("%").map(Growth::Percent).or(amount.map(Growth::Amount)).ok_or_else(|| {
            let units: Vec<_> = units.iter().map(|(unit, _)| format!("5{unit}")).collect();
            Error::new(format!("{text:?} is no limit for {word}; write it like 5%, {}", units.join(", ")))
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
            ("Steps=2%", 100, 102),
            ("wall=1us", 0, 1000),
        ] {
            let parsed: Limit = limit.parse().unwrap();
            let is_passed_by = |new: u32| parsed.is_passed_by([old, new].map(f64::from));
            assert!(!is_passed_by(most) && !is_passed_by(0), "{limit}");
            assert!(is_passed_by(most + 1), "{limit}");
        }
    }

    #[test]
    fn a_limit_that_could_be_misread_is_refused() {
        for limit in ["time", "time=5", "time=-1%", "time=NaN%", "time=inf%", "alloc=5ms", "speed=5%"] {
            assert!(limit.parse::<Limit>().is_err(), "{limit}");
        }
    }
}
