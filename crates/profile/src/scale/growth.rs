//! How one figure grows on each line, and where it will be at a larger size.

use std::collections::{BTreeMap, HashMap};

use super::fit::{Fit, Point, Unfit};
use crate::data::{Kind, LineKey, Metric, Profile, Row, is_called};
use crate::diff::calls::with_callees;

/// Shares are predicted for this many times the largest size.
pub(super) const AHEAD: f64 = 10.0;
/// A time that probes measured exactly counts as one sample for each of these.
const NANOS_OF_A_SAMPLE: f64 = 20_000.0;
/// A count is exact. But a small one is rounded to a whole number, so it still weighs less than a large one.
const SAMPLES_OF_A_COUNT: f64 = 30.0;

/// The runs with one size of input.
pub struct Size {
    /// As it was typed.
    pub text: String,
    /// It is positive.
    pub value: f64,
    /// The sum of the runs, without native rows below the user's lines.
    pub profile: Profile,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Figure {
    /// Without preemption and idle waits, which say nothing of the input.
    Time,
    Allocs,
    Bytes,
    Calls,
}

impl Figure {
    pub fn is_in(self, profile: &Profile) -> bool {
        match self {
            Self::Time => true,
            Self::Allocs | Self::Bytes => profile.total(Metric::Allocs).is_some(),
            Self::Calls => profile.has_calls(),
        }
    }

    fn cost(self, row: Row<'_>) -> f64 {
        let own = &row.node().own;
        (match self {
            Self::Time => own.costs[Metric::Active],
            Self::Allocs => own.costs[Metric::Allocs],
            Self::Bytes => own.costs[Metric::AllocBytes],
            // Of the rows on one line, such as a statement and its closure, the outermost.
            Self::Calls if row.parent().is_some_and(|parent| line(parent) == line(row)) => 0,
            Self::Calls if row.kind() == Kind::Drop => 0,
            Self::Calls => own.calls,
        }) as f64
    }

    fn samples(self, row: Row<'_>) -> f64 {
        let costs = &row.node().own.costs;
        match self {
            Self::Time if row.is_sampled() || row.profile.method().is_sampling() => {
                costs[Metric::Samples] as f64 * self.cost(row) / costs[Metric::Time].max(1) as f64
            }
            Self::Time => self.cost(row) / NANOS_OF_A_SAMPLE,
            Self::Allocs | Self::Bytes | Self::Calls => self.cost(row) * SAMPLES_OF_A_COUNT,
        }
    }

    /// The machine's speed differs between runs. Counts do not, but buffers grow by doubling.
    fn scatter(self) -> f64 {
        match self {
            Self::Time => 0.12,
            Self::Bytes => 0.2,
            Self::Allocs | Self::Calls => 0.05,
        }
    }
}

pub(super) fn line(row: Row<'_>) -> LineKey<'_> {
    row.place().line_key()
}

/// One line's cost in one figure.
#[derive(Clone, Copy)]
pub(super) struct Trend {
    pub fit: Result<Fit, Unfit>,
    /// At the largest size.
    pub cost: f64,
    /// Of the whole, at the largest size and at [`AHEAD`] times that.
    pub shares: [f64; 2],
}

pub(super) struct Growth<'a> {
    pub figure: Figure,
    pub whole: Result<Fit, Unfit>,
    /// The share of the cost at the largest size that no line's exponent covers.
    pub unexplained: f64,
    /// Of each line with the functions that it calls. Calls are the line's alone.
    pub lines: BTreeMap<LineKey<'a>, Trend>,
    /// The lines in which a cost that grows faster than the input arises, with that cost. The largest to be comes first.
    pub steep: Vec<(LineKey<'a>, Trend)>,
}

/// The points of each key, from the smallest size to the largest.
type Points<K> = BTreeMap<K, Vec<Point>>;

/// `sums` adds up a figure of the rows of one profile.
fn points<'a, K: Copy + Ord + std::hash::Hash>(
    sizes: &'a [Size],
    figure: Figure,
    sums: impl Fn(&'a Profile, &dyn Fn(Row<'a>) -> f64) -> HashMap<K, f64>,
) -> Points<K> {
    let blank: Vec<_> =
        sizes.iter().map(|size| Point { size: size.value, cost: 0.0, samples: 0.0 }).collect();
    let mut points = Points::new();
    for (index, Size { profile, .. }) in sizes.iter().enumerate() {
        let samples = sums(profile, &|row| figure.samples(row));
        for (key, cost) in sums(profile, &|row| figure.cost(row)) {
            let point = &mut points.entry(key).or_insert_with(|| blank.clone())[index];
            (point.cost, point.samples) = (cost, samples[&key]);
        }
    }
    points
}

/// The sums of the rows' own figures. `keys` has one for each row.
fn own_sums<'a, K: Eq + std::hash::Hash>(
    profile: &'a Profile,
    keys: impl IntoIterator<Item = K>,
    own: &dyn Fn(Row<'a>) -> f64,
) -> HashMap<K, f64> {
    let mut sums = HashMap::new();
    profile.rows().zip(keys).for_each(|(row, key)| *sums.entry(key).or_default() += own(row));
    sums
}

impl<'a> Growth<'a> {
    /// `sizes` go from the smallest to the largest.
    pub fn of(sizes: &'a [Size], figure: Figure) -> Self {
        let largest = &sizes[sizes.len() - 1].profile;
        let fit = |points: &[Point]| Fit::of(points, figure.scatter());
        let with_calls = |profile: &'a Profile, own: &dyn Fn(Row<'a>) -> f64| match figure {
            Figure::Calls => own_sums(profile, profile.rows().map(line), own),
            _ => with_callees(profile, |row| Some(line(row)), own),
        };
        // A line whose own cost has an exponent owns that cost. What is left, such as a cost that is spread thinly
        // over a function's lines, goes to the nearest calling line where it adds up to enough for one.
        let alone = points(sizes, figure, |profile, own| own_sums(profile, profile.rows().map(line), own));
        let fits_alone: HashMap<_, _> =
            alone.iter().map(|(line, points)| (*line, fit(points).is_ok())).collect();
        let left = points(sizes, figure, |profile, own| {
            with_calls(profile, &|row| if fits_alone[&line(row)] { 0.0 } else { own(row) })
        });
        let fits_left: HashMap<_, _> =
            left.iter().map(|(line, points)| (*line, fit(points).is_ok())).collect();
        let owners = |profile: &'a Profile| {
            let (mut owners, mut callers) = (Vec::new(), Vec::new());
            for row in profile.rows() {
                let taker = |row: Row<'a>| Some(line(row)).filter(|line| fits_left[line]);
                let above = row.parent().filter(|_| figure != Figure::Calls).and_then(|parent| {
                    taker(parent).filter(|_| is_called(row.kind())).or(callers[parent.index()])
                });
                callers.push(above);
                owners.push(Some(line(row)).filter(|line| fits_alone[line]).or(taker(row)).or(above));
            }
            owners
        };
        let owned = points(sizes, figure, |profile, own| own_sums(profile, owners(profile), own));
        // What has no exponent is taken to grow in step with the input.
        let factors: HashMap<_, _> = owned
            .iter()
            .map(|(owner, points)| (*owner, AHEAD.powf(fit(points).map_or(1.0, |fit| fit.exponent))))
            .collect();
        let largest_owners = owners(largest);
        let ahead = |row: Row<'a>| figure.cost(row) * factors[&largest_owners[row.index()]];
        let totals: [f64; 2] =
            [largest.rows().map(|row| figure.cost(row)).sum(), largest.rows().map(ahead).sum()];
        let trend = |points: &[Point], cost_ahead: f64| {
            let cost = points[points.len() - 1].cost;
            Trend {
                fit: fit(points),
                cost,
                shares: [cost / totals[0].max(1.0), cost_ahead / totals[1].max(1.0)],
            }
        };

        let of_owner = |(owner, points): (&Option<LineKey<'a>>, &Vec<Point>)| {
            Some(((*owner)?, trend(points, points[points.len() - 1].cost * factors[owner])))
        };
        let mut steep: Vec<_> = owned.iter().filter_map(of_owner).collect();
        steep.retain(|(_, trend)| trend.fit.is_ok_and(Fit::is_steep));
        steep.sort_by(|a, b| b.1.shares[1].total_cmp(&a.1.shares[1]));
        let costs_ahead = with_calls(largest, &ahead);
        let of_line = |(line, points): (LineKey<'a>, Vec<Point>)| {
            (line, trend(&points, costs_ahead.get(&line).copied().unwrap_or(0.0)))
        };
        let whole = points(sizes, figure, |profile, own| own_sums(profile, std::iter::repeat(()), own));
        let unfitted = owned.iter().filter(|(owner, points)| owner.is_none() || fit(points).is_err());
        Self {
            figure,
            whole: whole.get(&()).map_or(Err(Unfit::TooFew), |points| fit(points)),
            unexplained: unfitted.map(|(_, points)| trend(points, 0.0).shares[0]).sum(),
            lines: points(sizes, figure, with_calls).into_iter().map(of_line).collect(),
            steep,
        }
    }
}
