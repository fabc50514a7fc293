//! Fits a power of the input's size to the costs at several sizes.

/// A size with fewer samples, or events, is left out.
const LEAST_SAMPLES: f64 = 8.0;
const LEAST_SIZES: usize = 3;
/// An exponent with a larger standard error is not given.
const LARGEST_ERROR: f64 = 0.25;
/// A cost this many standard deviations from the curve makes the fit a poor one.
const POOR_SIGMAS: f64 = 2.5;
/// Below this, growth may be that of a sort, or of data that outgrows a cache.
const STEEP: f64 = 1.3;

/// A cost at one size.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub size: f64,
    pub cost: f64,
    /// How many samples or events it rests on.
    pub samples: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fit {
    pub exponent: f64,
    /// Its standard error.
    error: f64,
}

/// Why there is no exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unfit {
    TooFew,
    Poor,
}

impl Fit {
    /// Weighted least squares on the logarithms. `scatter` is the share by which a cost may stray from a power
    /// however many samples it has.
    pub fn of(points: &[Point], scatter: f64) -> Result<Self, Unfit> {
        let is_usable = |point: &&Point| point.samples >= LEAST_SAMPLES && point.cost > 0.0;
        let logarithms =
            |point: &Point| (point.size.ln(), point.cost.ln(), 1.0 / (1.0 / point.samples + scatter.powi(2)));
        let usable: Vec<_> = points.iter().filter(is_usable).map(logarithms).collect();
        if usable.len() < LEAST_SIZES {
            return Err(Unfit::TooFew);
        }
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            usable.iter().map(|&(x, y, weight)| weight * term(x, y)).sum::<f64>()
        };
        let weight = sum(&|_, _| 1.0);
        let (mean_x, mean_y) = (sum(&|x, _| x) / weight, sum(&|_, y| y) / weight);
        let spread = sum(&|x, _| (x - mean_x).powi(2));
        let (exponent, error) = (sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread, spread.powf(-0.5));
        let curve = |x: f64| mean_y + exponent * (x - mean_x);
        let strays = usable.iter().any(|&(x, y, weight)| (y - curve(x)).abs() * weight.sqrt() > POOR_SIGMAS);
        // A size that was left out tells against the curve if that promises it many samples.
        let cost_of_sample =
            points.iter().filter(is_usable).map(|point| point.cost / point.samples).fold(0.0, f64::max);
        let is_missing = |point: &Point| curve(point.size.ln()).exp() > 4.0 * LEAST_SAMPLES * cost_of_sample;
        if strays || points.iter().filter(|point| !is_usable(point)).any(is_missing) {
            Err(Unfit::Poor)
        } else if error > LARGEST_ERROR {
            Err(Unfit::TooFew)
        } else {
            Ok(Self { exponent, error })
        }
    }

    /// Whether the cost surely grows faster than the input.
    pub fn is_steep(self) -> bool {
        self.exponent >= STEEP && self.exponent - 3.0 * self.error > 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the samples at sizes that double.
    fn fit(samples: &[u32]) -> Result<(f64, bool), Unfit> {
        let point = |(power, &samples): (i32, &u32)| Point {
            size: 2f64.powi(power),
            cost: samples.into(),
            samples: samples.into(),
        };
        let points: Vec<_> = (10..).zip(samples).map(point).collect();
        Fit::of(&points, 0.1).map(|fit| ((fit.exponent * 10.0).round() / 10.0, fit.is_steep()))
    }

    #[test]
    fn only_growth_well_above_that_of_a_sort_is_steep() {
        assert_eq!(fit(&[100, 400, 1600]), Ok((2.0, true)));
        assert_eq!(fit(&[2, 9, 40, 150]), Ok((2.0, true)));
        assert_eq!(fit(&[1000, 2200, 4800, 10_400]), Ok((1.1, false)));
        assert_eq!(fit(&[500, 510, 500]), Ok((0.0, false)));
        assert_eq!(fit(&[12, 35, 90]), Ok((1.4, false)));
    }

    #[test]
    fn few_samples_or_a_bent_curve_give_no_exponent() {
        assert_eq!(fit(&[1, 5, 20, 80]), Err(Unfit::TooFew));
        assert_eq!(fit(&[8, 9, 8]), Err(Unfit::TooFew));
        assert_eq!(fit(&[100, 900, 200, 800]), Err(Unfit::Poor));
        assert_eq!(fit(&[100, 400, 1600, 0]), Err(Unfit::Poor));
        assert_eq!(fit(&[0, 1000, 1000, 1000]), Err(Unfit::Poor));
    }
}
