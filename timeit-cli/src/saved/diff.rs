//! Compares two profiles, and fails if a total grew too much.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use timeit_profile::Profile;
use timeit_profile::diff::{self, Basis, Measure, UnevenWork, preempted_share};
use timeit_profile::units::{count, percent};

use super::comparison::{Comparison, Part};
use super::window::{self, Window};
use super::{history, methods};
use crate::messages;

/// Runs whose preempted shares differ by more than this did not meet the same machine.
const BUSIER: f64 = 0.1;

#[derive(clap::Args)]
pub struct Diff {
    /// The profile from before the change
    old: PathBuf,
    /// The profile from after it
    new: PathBuf,
    /// List every row that changed, not only the largest changes
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    window: Window,
}

/// Without their folders, since a page is passed around.
fn title(files: [&Path; 2]) -> String {
    match files.map(|file| file.file_name().unwrap_or_default().display().to_string()) {
        [old, new] if old == new => format!("old {old} → new {new}"),
        [old, new] => format!("{old} → {new}"),
    }
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        let comparison = &self.comparison;
        comparison.check()?;
        let [old, new] = [self.load(&self.old)?, self.load(&self.new)?];
        let (profiles, calls) = ([&old.profile, &new.profile], [old.calls, new.calls]);
        let diff = &diff::Diff::new(profiles, calls.map(|calls| calls as f64));
        let failed: Vec<_> = comparison
            .fail_on
            .iter()
            .filter(|limit| limit.is_passed_by(diff.totals(limit.measure)))
            .collect();
        let failures: Vec<_> = failed
            .iter()
            .map(|limit| limit.failure(diff.totals(limit.measure), &comparison.each()))
            .collect();
        let sort = comparison.sort.or(failed.first().map(|limit| limit.measure)).unwrap_or(Measure::TIME);
        // Two saves of one run differ in their work, and what that left behind is the question.
        let advice = || diff.uneven_work().filter(|_| !sort.needs_origins()).and_then(advice_on);
        let warnings: Vec<_> =
            methods::differences([self.old.display(), self.new.display()], profiles.map(methods::Timing::of))
                .chain(self.busier_machine(profiles))
                .collect();
        warnings.iter().for_each(messages::warn);
        let work = comparison.unit_of_work(calls).or_else(advice);
        comparison.deliver(&diff::Report {
            diff,
            basis: Basis::SingleRuns { has_wall: comparison.has_wall() },
            title: title([&self.old, &self.new]),
            sort: Some(sort),
            asked: comparison.asked(),
            most_rows: if self.all { usize::MAX } else { comparison.top },
            work: window::remark(profiles)
                .into_iter()
                .chain(work)
                .reduce(|bounds, work| bounds + " " + &work),
            remarks: failures.iter().chain(&warnings).map(|remark| format!("{remark}.")).collect(),
        })?;
        failures.iter().for_each(|failure| messages::say("error", failure));
        if comparison.fail_on.iter().any(|limit| limit.measure.is_time()) {
            messages::say(
                "note",
                "a limit on time passes or fails by chance with one run a side; gate with `cargo timeit compare`",
            );
        }
        Ok(u8::from(!failures.is_empty()).into())
    }

    fn load(&self, file: &Path) -> Result<Part> {
        let profile =
            self.window.cut(history::load(file)?).with_context(|| format!("in {}", file.display()))?;
        // A run that recorded nothing would pass every gate.
        ensure!(!profile.is_empty(), "{} has no rows to compare", file.display());
        let part = self.comparison.part(profile, file.display())?;
        for measure in self.comparison.asked() {
            Comparison::require(measure, &part.profile, file.display())?;
        }
        Ok(part)
    }

    fn busier_machine(&self, [old, new]: [&Profile; 2]) -> Option<String> {
        let mut runs =
            [(preempted_share(old)?, self.old.display()), (preempted_share(new)?, self.new.display())];
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(least, calm), (most, busy)] = runs;
        (most - least > BUSIER).then(|| {
            format!(
                "{busy} met a busier machine, or has more threads than processors: it waited for one {} of the time, \
                 and {calm} {}. `--sort cpu` leaves that wait out",
                percent(most),
                percent(least)
            )
        })
    }
}

fn advice_on(UnevenWork { name, calls }: UnevenWork) -> Option<String> {
    let ([old, new], quoted) = (calls.map(count), shlex::try_quote(&name).ok()?);
    Some(format!(
        "The runs did different amounts of work: {old} → {new} calls. To compare like with like, add --per {quoted}"
    ))
}
