//! `cargo timeit run`, `test`, `bench` and `nextest`: select, build, launch, save and report.

use std::process::ExitCode;

use anyhow::Result;
use timeit_sample::Impossible;

use super::job::{Job, Outcome};
use super::method::{self, Method};
use super::{sampled, settings};
use crate::project::{Action, CargoArguments, Location, Project};
use crate::saved::{Report, Stream, history};
use crate::source::Selection;
use crate::{launch, messages};

#[derive(clap::Args)]
#[command(
    override_usage = "cargo timeit <run|test|bench|nextest> [OPTIONS] [CARGO'S ARGUMENTS] [-- PROGRAM'S ARGUMENTS]"
)]
pub struct Run {
    #[command(flatten)]
    method: method::Flags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    cargo: CargoArguments,
}

impl Run {
    pub fn execute(self, action: Action) -> Result<ExitCode> {
        let Self { method, selection, mut report, location, cargo: arguments } = self;
        settings::apply_to(&mut report)?;
        report.window.check()?;
        let job = Job::load(action, selection, arguments, &location, report.color)?;
        job.hint_at_workspace();
        history::rescue(&job.project);
        let outcome = match method.choose(&job, Some(&report))? {
            Method::Probes(reason) => job.run_with_probes(&job.selection, reason.as_deref())?,
            Method::Sampling { is_asked_for } => sampled::run(&job, &method).or_else(|error| match error
                .downcast_ref()
            {
                Some(Impossible(cause)) if !is_asked_for => job.run_with_probes(&job.selection, Some(cause)),
                _ => Err(error),
            })?,
        };
        let status = outcome.status;
        match conclude(outcome, &job.project, &report).map_err(messages::fail) {
            Err(code) if status.success() => Ok(code),
            _ => Ok(launch::end_like(status)),
        }
    }
}

/// Saving and showing each go ahead if the other fails.
pub fn conclude(outcome: Outcome, project: &Project, report: &Report) -> Result<()> {
    let Outcome { recording, profile, warnings, if_empty, .. } = outcome;
    let profile = &profile?;
    if profile.is_empty() {
        warnings.iter().for_each(messages::warn);
        if launch::has_started(&recording.folder) {
            messages::warn(if_empty);
        }
        recording.remove();
        return Ok(());
    }
    let saved = history::save(project, profile).inspect(|_| recording.remove());
    let shown = report.deliver(profile, Stream::Stderr);
    warnings.iter().for_each(messages::warn);
    history::tidy(project);
    let quoted = history::as_typed(&saved?);
    messages::progress(format_args!("saved. To see every row: cargo timeit show {quoted}"));
    shown
}
