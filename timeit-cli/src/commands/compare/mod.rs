//! `cargo timeit compare`: builds a revision and the working tree, and runs them in turns until the verdict is clear.
//!
//! `sides` builds the two and runs a pair, `trial` decides which pairs to run, and `conclusion` reports them.

mod conclusion;
mod output;
mod sides;
mod trial;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use timeit_profile::diff::Measure;

use super::job::Job;
use super::method;
use super::subject::Recipe;
use crate::project::{Action, CargoArguments, Location};
use crate::saved::Comparison;
use crate::source::Selection;
use sides::Sides;
use trial::{Budget, Trial};

const USUAL_MAX_TIME: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
#[command(
    override_usage = "cargo timeit compare REV [OPTIONS] [CARGO'S ARGUMENTS] [-- PROGRAM'S ARGUMENTS]",
    after_help = "It exits with 0 if every figure is under its limit, 1 if one is over, 3 if that is still open, and 2 on an error."
)]
pub struct Compare {
    /// The git revision to compare the working tree with, such as HEAD or main
    #[arg(value_name = "REV")]
    revision: String,
    /// Start no more runs after this long, such as 30s or 10m. The builds do not count [default: 2m, or none with --runs]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_time: Option<Duration>,
    /// Time each side this many times, however clear the verdict is. An interval takes 8
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    #[command(flatten)]
    comparison: Comparison,
    #[command(flatten)]
    method: method::Flags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    cargo: CargoArguments,
}

/// A bare number is of seconds.
fn duration(text: &str) -> Result<Duration> {
    let period = timeit_profile::settings::period;
    period(text).or(period(&format!("{text}s"))).context("give a time such as 30s or 10m")
}

impl Compare {
    pub fn execute(self) -> Result<ExitCode> {
        let Self { revision, max_time, runs, comparison, method, selection, location, cargo } = self;
        ensure!(
            comparison.keeps_all_rows() || !comparison.asked().contains(&Measure::Wall),
            "a part of a run has no wall time; use `time` or `elapsed`"
        );
        let job = Job::load(Action::Run, selection, cargo, &location, Default::default())?;
        let needs_counts = comparison.per.is_some() || comparison.asked().iter().any(|it| it.needs_counts());
        let mut sides = Sides::build(&revision, job, comparison.keeps_all_rows(), |job| {
            Recipe::choose(job, &method, needs_counts)
        })?;
        let budget = Budget {
            time: max_time.or(runs.is_none().then_some(USUAL_MAX_TIME)),
            pairs: runs.map(usize::from),
        };
        let trial = Trial::run(&mut sides, &comparison, budget)?;
        conclusion::conclude(&trial, &sides, &comparison)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_time_in_minutes_is_never_taken_for_milliseconds() {
        let seconds = |text| super::duration(text).ok().map(|time| time.as_secs());
        assert_eq!(["30", "5m", "5min", "5mins"].map(seconds), [Some(30), Some(300), Some(300), None]);
    }
}
