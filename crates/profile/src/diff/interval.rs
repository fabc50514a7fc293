//! An interval for a median that stays valid however often it is looked at.
//!
//! If `m` is the true median, each value is above it as by the toss of a fair coin. For the change within a pair of
//! runs that holds whatever the noise is like and however it drifts, since a coin chose their order. A gambler who
//! bets on each toss by those before it then multiplies the stake by `ODDS`, at any time, with a chance of at most
//! 1 in `ODDS` (Ville's inequality). The interval has each `m` against which the gambler has not won that much.

/// Two intervals together are then wrong at most 5% of the time.
const ODDS: f64 = 40.0;

/// With fewer values there is no interval.
pub const LEAST_PAIRS: usize = 8;

/// The median of some values.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub median: f64,
    /// The least and the most that the true median may be.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// There must be a value.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        Self {
            median: values[last / 2].midpoint(values[last.div_ceil(2)]),
            interval: outliers(values.len()).map(|count| [values[count], values[last - count]]),
        }
    }
}

/// How many of so many values may lie on one side of `m`, at most, for the gambler to have won.
fn outliers(values: usize) -> Option<usize> {
    // After `a` tosses of one kind in `n`, the gambler puts (a + ½) / (n + 1) of all on that kind. The order of
    // the tosses does not change the winnings.
    let mut log_winnings: f64 = (0..values).map(|n| ((2 * n + 1) as f64 / (n + 1) as f64).ln()).sum();
    let mut most = None;
    for count in 0..values / 2 {
        if log_winnings < ODDS.ln() {
            break;
        }
        most = Some(count);
        log_winnings += ((count as f64 + 0.5) / ((values - count) as f64 - 0.5)).ln();
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_interval_spans_all_values() {
        assert_eq!([LEAST_PAIRS - 1, LEAST_PAIRS].map(outliers), [None, Some(0)]);
        let estimate = Estimate::of([5, 1, 8, 2, 7, 3, 6, 4].map(f64::from).into_iter());
        assert_eq!((estimate.median, estimate.interval), (4.5, Some([1.0, 8.0])));
    }

    /// Follows the chance of every count of heads, and takes out the runs of tosses whose interval has missed.
    #[test]
    fn the_exact_chance_of_ever_missing_the_median_is_within_the_odds() {
        let (mut chances, mut missed) = (vec![1.0], 0.0);
        for tosses in 1..=1000 {
            let chance = |heads: usize| chances.get(heads).unwrap_or(&0.0) / 2.0;
            chances = (0..=tosses).map(|heads| chance(heads) + chance(heads.wrapping_sub(1))).collect();
            for heads in outliers(tosses).into_iter().flat_map(|most| 0..=most) {
                missed += std::mem::take(&mut chances[heads]) + std::mem::take(&mut chances[tosses - heads]);
            }
        }
        assert!((0.5 / ODDS..1.0 / ODDS).contains(&missed), "{missed}");
    }
}
