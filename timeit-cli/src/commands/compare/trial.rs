//! Runs pairs until there is an answer.
//!
//! A timed pair runs the programs as they ship, and gives the wall and processor time. A profiled pair gives all
//! other figures, and the lines.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use timeit_profile::diff::{Evidence, LEAST_PAIRS, Measure, Verdict, is_serial};
use timeit_profile::units::counted;
use timeit_profile::{Metric, Profile};

use super::sides::Sides;
use crate::launch::{self, Supervisor};
use crate::messages;
use crate::saved::{Comparison, Part};

/// A count that is the same in so many runs of each side is taken to be exact.
const LEAST_PROFILED: usize = 3;
/// The lines come from at most so many pairs, or from as few as have this many samples on each side.
const MOST_KEPT: usize = 10;
const ENOUGH_SAMPLES: u64 = 4000;

#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Option<Duration>,
    /// If it is given, the verdict does not end the trial.
    pub pairs: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Timed,
    Profiled,
}

/// One profiled run.
pub struct Run {
    /// As it was recorded.
    pub profile: Profile,
    pub part: Part,
}

pub struct Trial<'a> {
    comparison: &'a Comparison,
    pub evidence: Evidence,
    /// The first profiled pairs, or the warm-up until there is one.
    pub kept: Vec<[Run; 2]>,
    timed: usize,
    profiled: usize,
    /// The figures that timed pairs give.
    timed_figures: &'static [Measure],
    /// Why it ended, if that was before it had all that it wanted.
    pub cut_short: Option<&'static str>,
    pub duration: Duration,
    /// The part of that which profiled pairs took, with the warm-up.
    profiling_time: Duration,
}

impl<'a> Trial<'a> {
    pub fn run(sides: &mut Sides, comparison: &'a Comparison, budget: Budget) -> Result<Self> {
        let (start, supervisor) = (Instant::now(), &mut Supervisor::start()?);
        messages::progress("running the two in turns. Ctrl-C gives the result so far");
        let bar = ProgressBar::new(1000)
            .with_style(ProgressStyle::with_template("[{bar:20}] {elapsed} {wide_msg}")?);
        let bar = bar.with_finish(ProgressFinish::AndClear).with_message("warming up");
        bar.enable_steady_tick(Duration::from_secs(1));

        let warm_up = profiled_pair(sides, supervisor, comparison)?;
        let timed_figures: &[_] = match warm_up.iter().all(|run| run.part.is_whole) {
            true if launch::children_cpu_time().is_some() => &[Measure::Wall, Measure::CPU],
            true => &[Measure::Wall],
            false => &[],
        };
        let (evidence, cut_short, duration) = (Evidence::default(), None, start.elapsed());
        let mut trial = Self {
            comparison,
            evidence,
            kept: vec![warm_up],
            timed: 0,
            profiled: 0,
            timed_figures,
            cut_short,
            duration,
            profiling_time: duration,
        };
        trial.require_figures(&trial.kept[0], sides)?;
        trial.judge_seriality();
        let warm_up = totals(&trial.kept[0]);
        while let Some(kind) = trial.next(budget.pairs) {
            if budget.time.is_some_and(|time| start.elapsed() >= time) {
                trial.cut_short = Some("the time allowed ran out");
                break;
            }
            match trial.add(kind, sides, supervisor) {
                Err(_) if launch::was_told_to_stop() => {
                    trial.cut_short = Some("it was interrupted");
                    break;
                }
                result => result?,
            }
            let taken = start.elapsed() - trial.duration;
            trial.duration += taken;
            if kind == Kind::Profiled {
                trial.profiling_time += taken;
            }
            if !bar.is_hidden() {
                let by_time = budget.time.map_or(0.0, |time| start.elapsed().div_duration_f64(time));
                let by_pairs = budget.pairs.map_or(0.0, |pairs| trial.pairs() as f64 / pairs as f64);
                bar.set_position((by_time.max(by_pairs) * 1000.0) as u64);
                bar.set_message(format!(
                    "{}: {}",
                    counted(trial.pairs() as u64, "pair"),
                    trial.evidence.headline()
                ));
            }
        }
        trial.fall_back_on(warm_up);
        Ok(trial)
    }

    /// Those that tell the speed.
    pub fn pairs(&self) -> usize {
        if self.timed_figures.is_empty() { self.profiled } else { self.timed }
    }

    fn kind_for(&self, measure: Measure) -> Kind {
        if self.timed_figures.contains(&measure) { Kind::Timed } else { Kind::Profiled }
    }

    /// The pair to run next, if any. What a limit needs comes first, then the speed, and then the lines.
    fn next(&self, fixed: Option<usize>) -> Option<Kind> {
        let (evidence, limits) = (&self.evidence, &self.comparison.fail_on);
        let is_profile_limited = limits.iter().any(|limit| self.kind_for(limit.measure) == Kind::Profiled);
        if is_profile_limited && self.profiled < LEAST_PROFILED.min(fixed.unwrap_or(usize::MAX)) {
            return Some(Kind::Profiled);
        } else if self.pairs() < fixed.unwrap_or(LEAST_PAIRS) {
            return Some(self.kind_for(Measure::Wall));
        }
        let is_unsteady =
            [Measure::ALLOCS, Measure::BYTES, Measure::Steps].iter().any(|&it| evidence.lacks_interval(it));
        let lacks_profiles = self.profiled < LEAST_PROFILED || is_unsteady;
        if let Some(fixed) = fixed {
            let is_limited =
                limits.iter().any(|it| it.measure.is_time() && self.kind_for(it.measure) == Kind::Profiled);
            let is_open =
                limits.iter().any(|it| evidence.verdict(it) == Verdict::Open && !it.measure.is_time());
            return (self.profiled < fixed && (lacks_profiles || is_limited || is_open))
                .then_some(Kind::Profiled);
        }
        let open: Vec<_> = match limits.iter().map(|limit| evidence.verdict(limit)).max() {
            None if !evidence.is_clear() => vec![Measure::Wall],
            Some(Verdict::Open) => limits
                .iter()
                .filter(|limit| evidence.verdict(limit) == Verdict::Open)
                .map(|it| it.measure)
                .collect(),
            _ => Vec::new(),
        };
        let pairs_of = |kind: &Kind| if *kind == Kind::Timed { self.timed } else { self.profiled };
        let for_verdict = open.into_iter().map(|measure| self.kind_for(measure)).min_by_key(pairs_of);
        // Profiled pairs are the slower ones, and must not use up the time that an open verdict needs.
        if lacks_profiles && (for_verdict.is_none() || self.profiling_time < self.duration / 4) {
            return Some(Kind::Profiled);
        }
        for_verdict.or_else(|| self.lines_lack_samples().then_some(Kind::Profiled))
    }

    fn lines_lack_samples(&self) -> bool {
        let samples = |side: usize| {
            self.kept.iter().filter_map(|pair| pair[side].profile.total(Metric::Samples)).sum::<u64>()
        };
        self.kept.len() < MOST_KEPT
            && samples(0).max(samples(1)) < ENOUGH_SAMPLES
            && self.evidence.changed().is_some_and(Measure::is_time)
    }

    fn add(&mut self, kind: Kind, sides: &mut Sides, supervisor: &mut Supervisor) -> Result<()> {
        if kind == Kind::Timed {
            let ([old, new], calls) =
                (sides.time(supervisor)?, self.kept[0].each_ref().map(|run| run.part.calls));
            let both = [
                (Measure::Wall, Some([old.wall, new.wall])),
                (Measure::CPU, old.cpu.zip(new.cpu).map(Into::into)),
            ];
            for (measure, times) in both {
                let Some(times) = times else { continue };
                self.evidence
                    .add(measure, [0, 1].map(|side| times[side].as_nanos() as f64 / calls[side] as f64));
            }
            self.timed += 1;
            return Ok(());
        }
        let pair = profiled_pair(sides, supervisor, self.comparison)?;
        self.require_figures(&pair, sides)?;
        for (measure, totals) in totals(&pair) {
            if self.kind_for(measure) == Kind::Profiled {
                self.evidence.add(measure, totals);
            }
        }
        self.kept.truncate(self.profiled);
        if self.kept.len() < MOST_KEPT {
            self.kept.push(pair);
        }
        self.profiled += 1;
        self.judge_seriality();
        Ok(())
    }

    fn judge_seriality(&mut self) {
        // One run in which the sampler was held up must not decide.
        let is_mostly_serial = |side: usize| {
            self.kept.iter().filter(|pair| is_serial(&pair[side].profile)).count() * 2 > self.kept.len()
        };
        self.evidence.is_serial = is_mostly_serial(0) && is_mostly_serial(1);
    }

    fn require_figures(&self, pair: &[Run; 2], sides: &Sides) -> Result<()> {
        for measure in self.comparison.asked().into_iter().filter(|&it| self.kind_for(it) == Kind::Profiled) {
            pair.iter()
                .zip(&sides.names)
                .try_for_each(|(run, name)| Comparison::require(measure, &run.part.profile, name))?;
        }
        Ok(())
    }

    /// For the times that no later pair has given, and the counts that no two have.
    fn fall_back_on(&mut self, warm_up: Vec<(Measure, [f64; 2])>) {
        for (measure, totals) in warm_up {
            if self.evidence.pairs(measure) < if measure.is_time() { 1 } else { 2 } {
                self.evidence.add(measure, totals);
            }
        }
    }
}

fn profiled_pair(
    sides: &mut Sides,
    supervisor: &mut Supervisor,
    comparison: &Comparison,
) -> Result<[Run; 2]> {
    let [old, new] = sides.profile(supervisor)?;
    let run = |profile: Profile, name: &str| {
        anyhow::Ok(Run { part: comparison.part(profile.clone(), name)?, profile })
    };
    Ok([run(old, &sides.names[0])?, run(new, &sides.names[1])?])
}

/// Of the figures that both runs have.
fn totals(pair: &[Run; 2]) -> Vec<(Measure, [f64; 2])> {
    let total = |measure: Measure, Run { part, .. }: &Run| {
        Some(
            measure.total(&part.profile).filter(|_| part.is_whole || measure != Measure::Wall)? as f64
                / part.calls as f64,
        )
    };
    Measure::all()
        .into_iter()
        .filter_map(|it| Some((it, [total(it, &pair[0])?, total(it, &pair[1])?])))
        .collect()
}
