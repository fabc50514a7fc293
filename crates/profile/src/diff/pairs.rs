//! Matches the rows of two profiles by function and text, so that a line that has moved is still itself.

use std::collections::HashMap;

use super::measure::Measure;
use crate::data::{Kind, Metric, Profile, Row};

/// A change within this many standard deviations may be chance. With fewer, one of a profile's hundreds of
/// rows would always stand out.
pub(super) const NOISE_SIGMAS: f64 = 3.0;

/// Of the row's own time, in square nanoseconds, as far as sampling causes it.
pub(super) fn time_variance(row: Row<'_>) -> f64 {
    let costs = &row.node().own.costs;
    match row.is_sampled() || row.profile.method().is_sampling() {
        true => (costs[Metric::Time] as f64).powi(2) / costs[Metric::Samples].max(1) as f64,
        false => 0.0,
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key<'a> {
    function: &'a str,
    kind: Kind,
    text: &'a str,
    /// For a branch or arm: its `if` or `match`, since every `else` reads the same.
    head: &'a str,
}

impl<'a> Key<'a> {
    pub fn of(row: Row<'a>) -> Self {
        let (function, kind, text) = (row.function(), row.kind(), row.text());
        match kind {
            // A function stays itself when its signature changes, and a label wherever it is used.
            Kind::Function => Self { function, kind, text: "", head: "" },
            Kind::Section => Self { function: "", kind, text, head: "" },
            Kind::Branch | Kind::Arm => {
                Self { function, kind, text, head: row.parent().map_or("", Row::text) }
            }
            _ => Self { function, kind, text, head: "" },
        }
    }
}

/// Two profiles, with their rows matched. In each pair of things the old one comes first.
pub struct Diff<'a> {
    pub(super) profiles: [&'a Profile; 2],
    /// All rows of both.
    pub(super) whole: Pair<'a>,
    /// In the order of first appearance, so that ties are listed alike on every run.
    pub(super) pairs: Vec<Pair<'a>>,
    /// The index of each row's pair.
    pub(super) keys: [Vec<usize>; 2],
}

/// Some rows of the old profile, and their like in the new.
pub(super) struct Pair<'a> {
    pub sides: [Vec<Row<'a>>; 2],
    /// What each side's costs are divided by.
    pub per: [f64; 2],
}

impl<'a> Diff<'a> {
    /// Each side's costs are divided by its number in `per`.
    pub fn new(profiles: [&'a Profile; 2], per: [f64; 2]) -> Self {
        let (mut pairs, mut keys, mut indices) = (Vec::new(), [Vec::new(), Vec::new()], HashMap::new());
        for side in [1, 0] {
            for row in profiles[side].rows() {
                let index = *indices.entry(Key::of(row)).or_insert_with(|| {
                    pairs.push(Pair { sides: Default::default(), per });
                    pairs.len() - 1
                });
                let rows = &mut pairs[index].sides[side];
                // Most have one call path.
                rows.reserve_exact(usize::from(rows.is_empty()));
                rows.push(row);
                keys[side].push(index);
            }
        }
        Self { profiles, whole: Pair { sides: profiles.map(|side| side.rows().collect()), per }, pairs, keys }
    }

    /// The old and the new total.
    pub fn totals(&self, measure: Measure) -> [f64; 2] {
        self.whole.costs(measure)
    }

    pub(super) fn pair_of(&self, side: usize, row: Row<'_>) -> &Pair<'a> {
        &self.pairs[self.keys[side][row.index()]]
    }
}

impl<'a> Pair<'a> {
    /// From the new profile if it has one.
    pub fn row(&self) -> Row<'a> {
        *self.sides[1].first().unwrap_or_else(|| &self.sides[0][0])
    }

    fn sum(&self, side: usize, figure: impl Fn(Row<'a>) -> u64) -> u64 {
        self.sides[side].iter().map(|&row| figure(row)).fold(0, u64::saturating_add)
    }

    fn own(&self, side: usize, measure: Measure) -> f64 {
        self.sum(side, |row| row.own(measure.0).unwrap_or(0)) as f64
    }

    pub fn costs(&self, measure: Measure) -> [f64; 2] {
        [0, 1].map(|side| self.own(side, measure) / self.per[side])
    }

    /// `None` for a side that is missing, or was not counted.
    pub fn calls(&self) -> [Option<u64>; 2] {
        [0, 1].map(|side| {
            self.sides[side].iter().any(|row| row.is_counted()).then(|| self.sum(side, Row::calls))
        })
    }

    /// The cost of one of the rows' own calls.
    pub fn each(&self, measure: Measure) -> [Option<f64>; 2] {
        [0, 1]
            .map(|side| Some(self.own(side, measure) / self.calls()[side].filter(|&calls| calls > 0)? as f64))
    }

    /// For each side: whether its time is on the row above.
    pub fn fused(&self) -> [bool; 2] {
        [0, 1].map(|side| {
            self.sides[side].iter().any(|row| row.is_fused()) && self.own(side, Measure::TIME) == 0.0
        })
    }

    /// Whether sampling alone could have made the change in time.
    pub fn is_noise(&self) -> bool {
        let variance = |side: usize| {
            self.sides[side].iter().map(|&row| time_variance(row)).sum::<f64>() / self.per[side].powi(2)
        };
        let [old, new] = self.costs(Measure::TIME);
        old != new && (new - old).abs() <= NOISE_SIGMAS * (variance(0) + variance(1)).sqrt()
    }

    pub fn has_changed(&self, measures: &[Measure]) -> bool {
        // Under `--per`, neither a row that runs once nor one that runs for each call has changed.
        let differ =
            |(old, new): (u64, u64)| old != new && old as f64 / self.per[0] != new as f64 / self.per[1];
        let [old, new] = self.calls();
        self.sides.iter().any(Vec::is_empty)
            || old.zip(new).is_some_and(differ)
            || measures.iter().map(|&measure| self.costs(measure)).any(|[old, new]| old != new)
    }
}
