//! What the rules read, and what they give.

use crate::base::units::{self, Unit};
use crate::data::{Column, Kind, Metric, Place, Profile, Ranked, fraction};
use crate::report::causes::{Causes, Spent, Work};

pub(super) const MILLISECOND: u64 = 1_000_000;

pub(in crate::report) struct Run<'a> {
    /// As it is ranked, with native rows folded.
    pub profile: &'a Profile,
    /// Its `by_line`.
    pub lines: &'a [Ranked<'a>],
    pub causes: &'a Causes<'a>,
}

pub(super) struct Verdict<'a> {
    pub place: &'a Place,
    /// What follows the line's text: the evidence, and a remedy if that is known.
    pub text: String,
    /// The most that a fix could save.
    pub saving: u64,
    /// If not, `saving` only ranks it.
    pub is_saving: bool,
    pub unit: Unit,
    pub columns: &'static [Column],
}

impl<'a> Verdict<'a> {
    pub fn new(line: &Ranked<'a>, text: String, saving_ns: u64, columns: &'static [Column]) -> Self {
        Self { place: line.place, text, saving: saving_ns, is_saving: true, unit: Unit::Nanos, columns }
    }
}

/// The part of the run that a line is to answer for.
pub(super) struct Blame<'a> {
    pub line: &'a Ranked<'a>,
    pub nanos: u64,
    /// Whether that is the time of many lines, of which this is only the worst.
    pub is_spread: bool,
}

impl<'a> Run<'a> {
    pub(super) fn own_lines(&self) -> impl Iterator<Item = &'a Ranked<'a>> + Clone + use<'a> {
        self.lines.iter().filter(|line| line.place.kind != Kind::Native)
    }

    pub(super) fn whole_ns(&self) -> u64 {
        self.profile.total[Metric::Active]
    }

    pub(super) fn share(&self, nanos: u64) -> String {
        units::percent(fraction(nanos, self.whole_ns()).min(1.0))
    }

    /// Whether it is a tenth of the run, and enough to have met several samples.
    pub(super) fn is_notable(&self, nanos: u64) -> bool {
        nanos >= (self.whole_ns() / 10).max(10 * MILLISECOND)
    }

    pub(super) fn spent(&self, line: &Ranked<'_>, part: impl Fn(&Spent) -> u64) -> u64 {
        self.causes.lines.get(&line.place.line_key()).map_or(0, part)
    }

    pub(super) fn spent_on(&self, line: &Ranked<'_>, work: Work) -> u64 {
        self.spent(line, |spent| spent.on(work))
    }

    /// The lines that do a good part of this work. If there are none and it adds up all the same, the one with the
    /// most `guilt` stands for all. A line with no guilt is never named.
    pub(super) fn blame(&self, work: Work, guilt: impl Fn(&Ranked<'_>) -> u64) -> Vec<Blame<'a>> {
        let (all, suspects) = (self.causes.whole.on(work), self.own_lines().filter(|line| guilt(line) > 0));
        let alone =
            suspects.clone().map(|line| Blame { line, nanos: self.spent_on(line, work), is_spread: false });
        let mut blamed: Vec<_> =
            alone.filter(|blame| self.is_notable(blame.nanos) && blame.nanos > all / 3).collect();
        if blamed.is_empty() && self.is_notable(all / 3 * 2) {
            let worst = suspects.max_by_key(|line| (guilt(line), line.place.line_key()));
            blamed.extend(worst.map(|line| Blame { line, nanos: all, is_spread: true }));
        }
        blamed
    }

    /// `spends 40% of the run`, followed by `what`.
    pub(super) fn spends(&self, blame: &Blame<'_>, what: &str) -> String {
        match (blame.is_spread, self.share(blame.nanos)) {
            (true, share) => {
                format!("is the worst of the lines that together spend {share} of the run {what}")
            }
            (false, share) => format!("spends {share} of the run {what}"),
        }
    }

    /// A wait for another thread grows when that thread is preempted. This is how long it would be without.
    pub(super) fn without_preemption(&self, wait_ns: u64) -> u64 {
        let total = &self.profile.total;
        let progress =
            [Metric::Cpu, Metric::Sleep, Metric::Io].map(|metric| total[metric] as f64).iter().sum::<f64>();
        (wait_ns as f64 * (progress + 1.0) / (progress + total[Metric::Preempted] as f64 + 1.0)) as u64
    }
}

pub(super) fn time(nanos: u64) -> String {
    units::time(nanos as f64)
}

pub(super) fn quoted(place: &Place) -> String {
    format!("`{}`", units::excerpt(place.title().trim_end_matches(';'), 40))
}

pub(super) fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}
