//! Matches the rows of two profiles by function and text, so that a line that has moved is still itself.

use std::collections::HashMap;

use super::measure::Measure;
use crate::data::{Kind, Metric, Profile, Row};

/// A change within this many standard deviations may be chance. With fewer, one of a profile's hundreds of
/// rows would always stand out.
pub(super) const NOISE_SIGMAS: f64 = 3.0;

/// The samples that the row's own times rest on, unless they were measured.
pub(super) fn samples_behind(row: Row<'_>) -> Option<u64> {
    let is_estimate = row.is_sampled() || row.profile.method().is_sampling();
    is_estimate.then(|| row.node().own.costs[Metric::Samples].max(1))
}

/// Of the row's own cost, as far as sampling causes it.
pub(super) fn variance(row: Row<'_>, measure: Measure) -> f64 {
    let samples = samples_behind(row).filter(|_| measure.is_time());
    samples.map_or(0.0, |samples| (measure.own(row) as f64).powi(2) / samples as f64)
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
    /// If each side is a sum of runs: a figure, and the variance of its change as the runs' differences show it.
    pub scatter: Option<(Measure, f64)>,
}

impl<'a> Diff<'a> {
    /// Each side's costs are divided by its number in `per`.
    pub fn new(profiles: [&'a Profile; 2], per: [f64; 2]) -> Self {
        let (mut pairs, mut keys, mut indices) = (Vec::new(), [Vec::new(), Vec::new()], HashMap::new());
        for side in [1, 0] {
            for row in profiles[side].rows() {
                let index = *indices.entry(Key::of(row)).or_insert_with(|| {
                    pairs.push(Pair { sides: Default::default(), per, scatter: None });
                    pairs.len() - 1
                });
                let rows = &mut pairs[index].sides[side];
                // Most have one call path.
                rows.reserve_exact(usize::from(rows.is_empty()));
                rows.push(row);
                keys[side].push(index);
            }
        }
        Self {
            profiles,
            whole: Pair { sides: profiles.map(|side| side.rows().collect()), per, scatter: None },
            pairs,
            keys,
        }
    }

    /// The old and the new total.
    pub fn totals(&self, measure: Measure) -> [f64; 2] {
        [0, 1].map(|side| measure.total(self.profiles[side]).unwrap_or(0) as f64 / self.whole.per[side])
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
        self.sum(side, |row| measure.own(row)) as f64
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

    /// How large a change chance alone could make.
    fn noise(&self, measure: Measure) -> f64 {
        let variance = |side: usize| {
            self.sides[side].iter().map(|&row| variance(row, measure)).sum::<f64>() / self.per[side].powi(2)
        };
        let scatter = self.scatter.filter(|scatter| scatter.0 == measure).map_or(0.0, |scatter| scatter.1);
        NOISE_SIGMAS * (variance(0) + variance(1)).max(scatter).sqrt()
    }

    /// Whether chance alone could have made the change.
    pub fn is_noise(&self, measure: Measure) -> bool {
        let [old, new] = self.costs(measure);
        old != new && (new - old).abs() <= self.noise(measure)
    }

    /// Whether the change is in how often the rows ran, or in the cost of each time. It takes counts on both sides.
    pub fn reason(&self, measure: Measure) -> String {
        let [Some(old_calls), Some(new_calls)] = self.calls() else { return String::new() };
        let (calls, [old, new]) =
            ([old_calls as f64 / self.per[0], new_calls as f64 / self.per[1]], self.costs(measure));
        let by_calls = if old_calls == 0 { new - old } else { old * (calls[1] / calls[0] - 1.0) };
        let by_each = new - old - by_calls;
        // A part under a quarter of the other is not the reason, and under `--per` one call is one call.
        let is_calls =
            old_calls != new_calls && calls[0] != calls[1] && by_calls.abs() >= by_each.abs() / 4.0;
        let is_each = by_each.abs() > (by_calls.abs() / 4.0).max(self.noise(measure))
            && !(measure.is_time() && self.fused() != [false; 2]);
        let often = if calls[1] > calls[0] { "ran more often" } else { "ran less often" };
        let each = if by_each > 0.0 { "cost more each time" } else { "cost less each time" };
        [is_calls.then_some(often), is_each.then_some(each)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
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
