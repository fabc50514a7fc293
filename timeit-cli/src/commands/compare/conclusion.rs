//! Reports a trial, saves its profiles, and gives the exit code.

use std::process::ExitCode;

use anyhow::Result;
use timeit_profile::diff::{self, Basis, Measure, Verdict, with_cpu_total};
use timeit_profile::units::{counted, time};
use timeit_profile::{Method, Metric, Profile};

use super::sides::Sides;
use super::trial::Trial;
use crate::messages;
use crate::saved::{Comparison, history};

pub fn conclude(trial: &Trial<'_>, sides: &Sides, comparison: &Comparison) -> Result<ExitCode> {
    let (evidence, revision) = (&trial.evidence, &sides.names[0]);
    let remarks = |verdict| {
        let limits = comparison.fail_on.iter().filter(|limit| evidence.verdict(limit) == verdict);
        limits.map(|limit| evidence.remark(limit, &comparison.each())).collect::<Vec<_>>()
    };
    let (failures, doubts, warnings) =
        (remarks(Verdict::Over), remarks(Verdict::Open), Vec::from_iter(sides.warnings()));
    let calls = [0, 1].map(|side| trial.kept.iter().map(|pair| pair[side].part.calls as f64).sum::<f64>());
    let [old, new] = [0, 1].map(|side| lines(trial, side, calls[side]));
    let headline = &format!("Against {revision}: {}.", evidence.headline());
    let sort =
        comparison.sort.or(figure_to_explain(trial, comparison)).map(|sort| sort.for_rows([&old, &new]));
    let mut diff = diff::Diff::new([&old, &new], calls);
    if let Some(sort) = sort {
        diff.allow_for_scatter(
            [0, 1].map(|side| trial.kept.iter().map(|pair| &pair[side].part.profile).collect()),
            sort,
        );
    }
    let shown = comparison.deliver(&diff::Report {
        diff: &diff,
        basis: Basis::Repeated { evidence, headline },
        title: format!("{revision} → working tree"),
        sort,
        asked: comparison.asked(),
        most_rows: comparison.top,
        work: comparison.unit_of_work(trial.kept[0].each_ref().map(|run| run.part.calls)),
        remarks: failures.iter().chain(&doubts).chain(&warnings).map(|remark| format!("{remark}.")).collect(),
    });
    if comparison.writes_files() {
        messages::progress(headline);
    }
    let saved = save(trial, sides);
    warnings.iter().for_each(messages::warn);
    failures.iter().for_each(|failure| messages::say("error", failure));
    doubts.iter().for_each(|doubt| messages::say("undecided", doubt));
    let is_open = if comparison.fail_on.is_empty() { !evidence.is_clear() } else { !doubts.is_empty() };
    if is_open && failures.is_empty() {
        let why = trial.cut_short.unwrap_or("--runs ended it");
        let (pairs, duration) =
            (counted(trial.pairs() as u64, "pair"), time(trial.duration.as_nanos() as f64));
        messages::say("note", format_args!("{why} after {pairs} in {duration}; more pairs would tell more"));
    }
    shown.and(saved)?;
    Ok(match comparison.fail_on.iter().map(|limit| evidence.verdict(limit)).max() {
        Some(Verdict::Over) => 1.into(),
        Some(Verdict::Open) => 3.into(),
        Some(Verdict::Under) | None => ExitCode::SUCCESS,
    })
}

/// The sum of one side's profiled runs, which made `calls` calls.
fn lines(trial: &Trial<'_>, side: usize, calls: f64) -> Profile {
    let sum: Profile = trial.kept.iter().map(|pair| &pair[side].part.profile).sum();
    match trial.evidence.typical(Measure::CPU) {
        // Probes see only the selected code.
        Some(cpu) if sum.method() != Method::Probes => with_cpu_total(&sum, cpu[side] * calls),
        _ => sum,
    }
}

/// That of the first limit that failed, or else the first that changed. Where none did, lines would show only noise.
fn figure_to_explain(trial: &Trial<'_>, comparison: &Comparison) -> Option<Measure> {
    let evidence = &trial.evidence;
    let failed = comparison.fail_on.iter().find(|limit| evidence.verdict(limit) == Verdict::Over);
    let figure = failed.map(|limit| limit.measure).or(evidence.changed())?;
    let is_clock = matches!(figure, Measure::Wall | Measure::TIME | Measure::Of(Metric::Active));
    Some(if is_clock && evidence.is_serial { Measure::CPU } else { figure })
}

/// Of each side, the profiled run with the median time. The working tree's becomes the latest run.
fn save(trial: &Trial<'_>, sides: &Sides) -> Result<()> {
    let save = |side: usize| {
        let mut profiles: Vec<_> = trial.kept.iter().map(|pair| &pair[side].profile).collect();
        profiles.sort_by_key(|profile| profile.wall());
        history::save(sides.project(), profiles[(profiles.len() - 1) / 2])
            .map(|file| history::as_typed(&file))
    };
    let (old, new) = (save(0)?, save(1)?);
    history::tidy(sides.project());
    messages::progress(format_args!("saved a profile of each: {old} and {new}"));
    Ok(())
}
