//! A program that is built once and run many times, for `compare` and `scale`.

use std::process::Command;

use anyhow::{Result, ensure};
use timeit_profile::{Profile, with_counts};
use timeit_sample::{Impossible, Orders};

use super::counts::in_the_originals;
use super::job::Job;
use super::method::{Flags, Method};
use super::sampled::{self, Setup};
use crate::build::Build;
use crate::launch::Program;
use crate::messages;
use crate::project::Crate;
use crate::saved::Recording;
use crate::source::Selection;

/// How its profiles are made.
pub struct Recipe {
    counts_allocations: bool,
    /// Without it, probes.
    is_sampled: bool,
    /// Whether a sampled run is followed by one for the counts.
    has_counts: bool,
    /// Why probes are used, if that needs saying.
    reason: Option<String>,
}

impl Recipe {
    /// As `run` would choose. It tries the sampler, so that nothing is built for one that is refused.
    pub fn choose(job: &Job, flags: &Flags, needs_counts: bool) -> Result<Self> {
        let try_sampler = || {
            let (mut orders, recording) =
                (sampled::set_up(job, false)?.orders, Recording::start(&job.project)?);
            let tried =
                sampled::start(&mut orders, &recording).and_then(|it| sampled::finish(it, &mut Vec::new()));
            recording.remove();
            tried
        };
        let (is_sampled, reason) = match flags.choose(job, None)? {
            Method::Probes(reason) => (false, reason),
            Method::Sampling { is_asked_for } => match try_sampler() {
                Ok(_) => (true, None),
                Err(error) => match error.downcast_ref() {
                    Some(Impossible(cause)) if !is_asked_for => (false, Some(cause.clone())),
                    _ => return Err(error),
                },
            },
        };
        Ok(Self {
            counts_allocations: !flags.no_allocs,
            is_sampled,
            has_counts: is_sampled && (flags.counts || needs_counts),
            reason,
        })
    }
}

/// No other run builds in its folders while this lives.
struct Built {
    program: Program,
    build: Build,
}

pub struct Subject {
    pub job: Job,
    sampled: Option<(Built, Orders)>,
    probed: Option<(Built, Selection, Vec<Crate>)>,
    /// The program as it ships, if it was asked for and the sampled one is not that.
    plain: Option<Built>,
    /// Those of the first run that had any.
    pub warnings: Vec<String>,
}

/// Gives a command its arguments and streams, and runs it. It fails if the program does.
pub type Start<'a> = &'a mut dyn FnMut(Command) -> Result<()>;

impl Subject {
    /// `is_timed` adds the program as it ships.
    pub fn build(job: Job, recipe: &Recipe, is_timed: bool) -> Result<Self> {
        let built = |(cargo, build)| anyhow::Ok(Built { program: job.build(cargo, &build)?, build });
        let (mut probed, mut plain) = (None, None);
        let sampled = recipe.is_sampled.then(|| for_sampling(&job, recipe.counts_allocations)).transpose()?;
        // Each folder stays locked, so all commands must take them in one order.
        if is_timed && sampled.as_ref().is_none_or(|(_, orders)| orders.counts_allocations) {
            messages::progress("building it as it ships, to time it");
            plain = Some(built(job.for_sampling(None)?)?);
        }
        if !recipe.is_sampled || recipe.has_counts {
            let selection =
                if recipe.has_counts { job.selection.for_counts() } else { job.selection.clone() };
            let reason = recipe.reason.as_deref().or(recipe.has_counts.then_some("counts need them"));
            probed = Some((built(job.for_probes(&selection, reason)?)?, selection, job.crates()?));
        }
        Ok(Self { job, sampled, probed, plain, warnings: Vec::new() })
    }

    /// The program as it ships, with nothing looking at it, if it was built so.
    pub fn plain_command(&self) -> Option<Command> {
        let mut command =
            self.plain.as_ref().or(self.sampled.as_ref().map(|(built, _)| built))?.program.command();
        command.env("TIMEIT", "off");
        Some(command)
    }

    /// Of one run, or of two with counts.
    pub fn profile(&mut self, start: Start<'_>) -> Result<Profile> {
        let (job, mut warnings) = (&self.job, Vec::new());
        let sampled = self.sampled.as_mut().map(|(built, orders)| {
            recorded(job, |recording| {
                let sampler = sampled::start(orders, recording)?;
                let mut command = built.program.sampled_command(sampler.id())?;
                command.env("TIMEIT", "off");
                let ran = start(command);
                let profile = sampled::finish(sampler, &mut warnings);
                ran.and(profile)
            })
        });
        let mut profile = sampled.transpose()?;
        if let Some((Built { program, build }, selection, crates)) = &self.probed {
            let probed = recorded(job, |recording| {
                let mut command = program.command();
                command.envs(recording.variables(&job.settings, build.folder())?);
                start(command)?;
                warnings.extend(recording.gaps(build.folder()));
                recording.profile()
            })?;
            ensure!(
                !probed.is_empty(),
                "nothing was recorded: no selected function ran. `cargo timeit list` shows them"
            );
            profile = Some(match profile {
                Some(sampled) => with_counts(&sampled, &in_the_originals(job, crates, selection, &probed)?),
                None => probed,
            });
        }
        // They may name a process, and so differ in each run.
        if self.warnings.is_empty() {
            self.warnings.extend(warnings);
        }
        Ok(profile.unwrap_or_default())
    }
}

fn for_sampling(job: &Job, counts_allocations: bool) -> Result<(Built, Orders)> {
    let Setup { orders, counter, selected } = sampled::set_up(job, counts_allocations)?;
    messages::progress(format_args!("{selected}; sampling"));
    let (cargo, build) = job.for_sampling(counter)?;
    let program = job.build(cargo, &build);
    if sampled::has_clashed(&build.sign_of_clash(), program.is_ok()) {
        return for_sampling(job, false);
    }
    Ok((Built { program: program?, build }, orders))
}

fn recorded(job: &Job, run: impl FnOnce(&Recording) -> Result<Profile>) -> Result<Profile> {
    let recording = Recording::start(&job.project)?;
    let profile = run(&recording);
    recording.remove();
    profile
}
