//! The totals of many pairs of runs, and what can be concluded from them.

use super::interval::Estimate;
use super::layout::Block;
use super::limit::Limit;
use super::measure::{Measure, relative};
use crate::base::units::count;
use crate::data::Metric;

/// A change in time within this share counts as none. Moving code about in memory makes such changes.
const NEGLIGIBLE: f64 = 0.02;
/// A change is known well enough once its interval is within this share of it on each side.
const PRECISION: f64 = 0.25;
/// A bound above this says too little to be called "no change".
const WIDEST_BOUND: f64 = 0.1;

/// Where a figure's interval lies with respect to its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Wholly within it.
    Under,
    /// On both sides of it.
    Open,
    /// Wholly above it.
    Over,
}

/// The totals of pairs of runs, each of the old program and the new in a random order.
#[derive(Default)]
pub struct Evidence {
    series: Vec<Series>,
    /// Whether both programs have one thread that never waits. Their wall time is then their processor time, and
    /// what other programs took from them.
    pub is_serial: bool,
}

struct Series {
    measure: Measure,
    /// It is never empty.
    pairs: Vec<[f64; 2]>,
}

impl Series {
    /// Whether it is a count that every run has given alike. Only steps are trusted to repeat before they have.
    fn is_exact(&self) -> bool {
        let may_repeat = self.measure == Measure::Steps || !self.measure.is_time() && self.pairs.len() > 1;
        may_repeat && self.pairs.iter().all(|pair| *pair == self.pairs[0])
    }

    fn estimate(&self, of_pair: impl Fn([f64; 2]) -> f64) -> Estimate {
        let estimate = Estimate::of(self.pairs.iter().copied().map(of_pair));
        if self.is_exact() { Estimate { interval: Some([estimate.median; 2]), ..estimate } } else { estimate }
    }

    /// As a share of the old total.
    fn growth(&self) -> Estimate {
        self.estimate(|[old, new]| if old == new { 0.0 } else { new / old - 1.0 })
    }

    /// The old median, and that changed as in the median pair. The new median would carry the machine's drift.
    fn typical(&self) -> [f64; 2] {
        let (old, growth) = (self.estimate(|[old, _]| old).median, self.growth().median);
        let is_direct = old == 0.0 || growth.is_infinite() || self.is_exact();
        [old, if is_direct { self.estimate(|[_, new]| new).median } else { old * (1.0 + growth) }]
    }

    /// The growth and its interval, if it is surely not zero and may matter.
    fn change(&self) -> Option<(f64, [f64; 2])> {
        let Estimate { median, interval } = self.growth();
        let [low, high] = interval?;
        let matters = !self.measure.is_time() || high.max(-low) > NEGLIGIBLE;
        ((low > 0.0 || high < 0.0) && matters).then_some((median, [low, high]))
    }

    fn is_settled(&self) -> bool {
        match self.change() {
            Some((growth, [low, high])) => (high - low) / 2.0 <= NEGLIGIBLE.max(growth.abs() * PRECISION),
            None => self.growth().interval.is_some_and(|[low, high]| high.max(-low) <= NEGLIGIBLE),
        }
    }

    fn interval_text(&self, as_share: bool) -> String {
        let interval = if as_share { self.growth() } else { self.estimate(|[old, new]| new - old) }.interval;
        let end = |end: f64| if as_share { growth_text(end) } else { self.measure.change([0.0, end]) };
        match interval {
            _ if self.is_exact() && self.pairs.len() == 1 => "one pair".into(),
            _ if self.is_exact() => "exact".into(),
            Some([low, high]) => format!("{} to {}", end(low), end(high)),
            None => "too few runs".into(),
        }
    }
}

fn growth_text(growth: f64) -> String {
    relative(if growth.is_finite() { [1.0, 1.0 + growth] } else { [0.0, 1.0] })
}

impl Evidence {
    /// Adds the old and the new total of one pair.
    pub fn add(&mut self, measure: Measure, totals: [f64; 2]) {
        match self.series.iter_mut().find(|series| series.measure == measure) {
            Some(series) => series.pairs.push(totals),
            None => self.series.push(Series { measure, pairs: vec![totals] }),
        }
    }

    fn of(&self, measure: Measure) -> Option<&Series> {
        self.series.iter().find(|series| series.measure == measure)
    }

    /// How many pairs have given this figure.
    pub fn pairs(&self, measure: Measure) -> usize {
        self.of(measure).map_or(0, |series| series.pairs.len())
    }

    /// The best estimate of the old and the new total, if there is a pair.
    pub fn typical(&self, measure: Measure) -> Option<[f64; 2]> {
        self.of(measure).map(Series::typical)
    }

    /// Whether it has pairs, but too few for an interval.
    pub fn lacks_interval(&self, measure: Measure) -> bool {
        self.of(measure).is_some_and(|series| series.growth().interval.is_none())
    }

    /// As far as the pairs so far tell.
    pub fn verdict(&self, limit: &Limit) -> Verdict {
        match self.of(limit.measure).and_then(|series| series.estimate(|pair| limit.excess(pair)).interval) {
            Some([low, _]) if low > 0.0 => Verdict::Over,
            Some([_, high]) if high <= 0.0 => Verdict::Under,
            _ => Verdict::Open,
        }
    }

    /// A part of a run has no wall time, so the time in its rows stands in, without preemption where that is known.
    fn clock(&self) -> Option<&Series> {
        [Measure::Wall, Measure::Of(Metric::Active), Measure::TIME].into_iter().find_map(|it| self.of(it))
    }

    /// The figure by which speed is judged, and then the other.
    fn speeds(&self) -> impl Iterator<Item = &Series> {
        let clock = self.clock();
        let both =
            if self.is_serial { [self.of(Measure::CPU), clock] } else { [clock, self.of(Measure::CPU)] };
        both.into_iter().flatten()
    }

    /// Whether the speed is known to be the same, or its change is known well.
    pub fn is_clear(&self) -> bool {
        self.speeds().next().is_some_and(Series::is_settled)
    }

    /// The first figure that has surely changed: a time, or else a count.
    pub fn changed(&self) -> Option<Measure> {
        let counts =
            [Measure::ALLOCS, Measure::BYTES, Measure::Steps].into_iter().filter_map(|it| self.of(it));
        self.speeds().chain(counts).find(|series| series.change().is_some()).map(|series| series.measure)
    }

    /// Such as `12% slower (9% to 15%)` or `no change larger than 2%`.
    pub fn headline(&self) -> String {
        let mut speeds = self.speeds();
        let (Some(first), second) = (speeds.next(), speeds.next()) else { return "no run has ended".into() };
        let name = |series: &Series| match series.measure {
            Measure::CPU => "processor time".into(),
            Measure::TIME => "time".into(),
            other => format!("{other} time"),
        };
        let basis = if first.measure == Measure::CPU { " in processor time" } else { "" };
        if let Some((growth, interval)) = first.change() {
            let speed = 1.0 / (1.0 + growth);
            let times = if speed >= 1.5 { format!(", or {speed:.1} times the speed") } else { String::new() };
            return format!("{}{basis}{times}", change_text(growth, interval, ["faster", "slower"]));
        }
        if let Some((second, (growth, interval))) = second.and_then(|second| Some((second, second.change()?)))
        {
            let words = ["less", "more"].map(|word| format!("{word} {}", name(second)));
            let change = change_text(growth, interval, words.each_ref().map(String::as_str));
            return format!("{change}, and no clear change in {}", name(first));
        }
        match first.growth().interval {
            Some([low, high]) if high.max(-low) <= WIDEST_BOUND => {
                format!("no change larger than {}%{basis}", (high.max(-low) * 100.0).ceil().max(1.0))
            }
            Some(_) => format!("no clear change{basis} ({})", first.interval_text(true)),
            None => "too few runs to tell whether the time changed".into(),
        }
    }

    /// What to say of a limit that is not met. `each` follows the change, as in ` for each call of parse`.
    pub fn remark(&self, limit: &Limit, each: &str) -> String {
        let Limit { measure, text, .. } = limit;
        let Some(series) = self.of(*measure) else { return format!("{measure} was not measured in time") };
        let (totals, interval) = (series.typical(), series.interval_text(limit.is_share()));
        let change = if limit.is_share() { relative(totals) } else { measure.change(totals) };
        match self.verdict(limit) {
            Verdict::Open => {
                format!("{measure} may be over or under its limit of {text}{each}: {change} ({interval})")
            }
            _ => format!("{measure} changed by {change} ({interval}){each}, and the limit is {text}"),
        }
    }

    /// The figures to show, in the order of a table.
    fn shown(&self, asked: &[Measure]) -> impl Iterator<Item = &Series> {
        let clock = self.clock().map_or(Measure::Wall, |series| series.measure);
        let usual = [clock, Measure::CPU, Measure::Steps, Measure::ALLOCS, Measure::BYTES];
        let shown = Measure::all().into_iter().filter(move |it| usual.contains(it) || asked.contains(it));
        shown.filter_map(|measure| self.of(measure))
    }

    pub(super) fn table(&self, asked: &[Measure]) -> Block {
        let record = |series: &Series| {
            let (Series { measure, pairs }, totals) = (series, series.typical());
            let [old, new] = totals.map(|total| measure.unit().show(total));
            let (change, interval) = (measure.change(totals), series.interval_text(true));
            vec![measure.to_string(), old, new, change, relative(totals), interval, count(pairs.len() as u64)]
        };
        let headings =
            ["Total", "old", "new", "change", "%", "95% interval", "pairs"].map(String::from).to_vec();
        Block::Table {
            records: std::iter::once(headings).chain(self.shown(asked).map(record)).collect(),
            labels: 0,
        }
    }

    /// The table's figures in one sentence, for a page.
    pub(super) fn summary(&self, asked: &[Measure]) -> String {
        let phrase = |series: &Series| {
            format!("{} {} ({})", series.measure, relative(series.typical()), series.interval_text(true))
        };
        format!("With 95% intervals: {}.", self.shown(asked).map(phrase).collect::<Vec<_>>().join(", "))
    }
}

/// `12% slower (9% to 15%)`. `words` are those for less and for more. The interval is rounded outward.
fn change_text(growth: f64, [low, high]: [f64; 2], words: [&str; 2]) -> String {
    let (word, least, most) = if growth < 0.0 { (words[0], -high, -low) } else { (words[1], low, high) };
    let steps = if least < 0.02 || growth < -0.95 { 10.0 } else { 1.0 };
    let percent = |share: f64, round: fn(f64) -> f64| round(share * 100.0 * steps) / steps;
    let (size, least, most) =
        (percent(growth.abs(), f64::round), percent(least, f64::floor), percent(most, f64::ceil));
    format!("{size}% {word} ({least}% to {most}%)")
}
