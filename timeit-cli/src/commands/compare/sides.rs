//! Builds the revision and the working tree, and runs one of each.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use timeit_profile::Profile;

use super::output::{self, Output};
use crate::build::Checkout;
use crate::commands::input::Input;
use crate::commands::job::Job;
use crate::commands::subject::{Recipe, Subject};
use crate::launch::{self, Supervisor};
use crate::messages;
use crate::project::{self, Project};

const WORKING_TREE: &str = "the working tree";
const OLD_FILES: &str = " (its `CARGO_MANIFEST_DIR` has only the files that git tracks)";

/// In each pair of things the old one comes first.
pub struct Sides {
    pub names: [String; 2],
    subjects: [Subject; 2],
    outputs: [Output; 2],
    input: Input,
    _checkout: Checkout,
}

/// What a run of the program as it ships took.
pub struct Timing {
    pub wall: Duration,
    pub cpu: Option<Duration>,
}

impl Sides {
    /// `is_timed` says whether the programs are needed as they ship.
    pub fn build(
        revision: &str,
        job: Job,
        is_timed: bool,
        choose: impl FnOnce(&Job) -> Result<Recipe>,
    ) -> Result<Self> {
        let checkout = Checkout::of(revision, &job.project)?;
        let manifest = checkout.counterpart(&job.project.manifest);
        ensure!(manifest.exists(), "{revision} does not have {}", job.project.manifest.display());
        // If Cargo cannot resolve the dependencies, the build says why.
        let resolve = || drop(job.project.dependencies(&job.arguments, &job.config));
        let lock_file = Untouched::by(resolve, job.project.root.join("Cargo.lock"));
        let recipe = choose(&job)?;
        messages::progress(format_args!("building {WORKING_TREE}"));
        let new = Subject::build(job, &recipe, is_timed)
            .with_context(|| format!("{WORKING_TREE} does not build"))?;
        let (Job { action, selection, arguments, project, color, .. }, current) =
            (&new.job, std::env::current_dir()?);
        checkout.borrow_local_files(project, &current)?;
        drop(lock_file);

        // Cargo takes its settings from the current folder upward, and the revision has its own.
        messages::progress(format_args!("building {revision}"));
        let inside = checkout.counterpart(&current);
        std::env::set_current_dir(inside.ancestors().find(|folder| folder.is_dir()).unwrap_or(&current))?;
        let old = Job::load(
            *action,
            selection.clone(),
            arguments.clone(),
            &project.sharing_target(manifest),
            *color,
        )
        .and_then(|job| {
            checkout.refuse_working_tree(
                &job.project.dependencies(&job.arguments, &job.config).unwrap_or_default(),
            )?;
            Subject::build(Job { is_old: true, ..job }, &recipe, is_timed)
        });
        std::env::set_current_dir(current)?;
        let old = old.with_context(|| format!("{revision} does not build"))?;

        let folder = project::make_cache_folder(&project.home().join("compared"))?;
        Ok(Self {
            names: [revision.into(), WORKING_TREE.into()],
            outputs: ["old", "new"].map(|side| Output::new(&folder, side)),
            input: Input::repeatable(&folder)?,
            subjects: [old, new],
            _checkout: checkout,
        })
    }

    pub fn project(&self) -> &Project {
        &self.subjects[1].job.project
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let of_side = move |side: usize| {
            self.subjects[side].warnings.iter().map(move |it| format!("in {}, {it}", self.names[side]))
        };
        self.input
            .warning()
            .into_iter()
            .chain(output::difference(self.outputs.each_ref()))
            .chain((0..2).flat_map(of_side))
    }

    pub fn time(&mut self, supervisor: &mut Supervisor) -> Result<[Timing; 2]> {
        self.pair(supervisor, |subject, run| {
            run(subject.plain_command().context("it was not built to be timed")?)
        })
    }

    pub fn profile(&mut self, supervisor: &mut Supervisor) -> Result<[Profile; 2]> {
        self.pair(supervisor, |subject, run| subject.profile(&mut |command| run(command).map(drop)))
    }

    /// The random order is what makes the intervals valid: no drift or rhythm of the machine can favour a side.
    fn pair<T>(
        &mut self,
        supervisor: &mut Supervisor,
        measure: impl Fn(&mut Subject, &mut dyn FnMut(Command) -> Result<Timing>) -> Result<T>,
    ) -> Result<[T; 2]> {
        let arguments = self.subjects[1].job.arguments.for_program().to_vec();
        let mut of_side = |side: usize| {
            let output = &mut self.outputs[side];
            let mut run = |mut command: Command| {
                ensure!(!launch::was_told_to_stop(), "it was interrupted");
                output.take(command.args(&arguments).stdin(self.input.for_a_run()?))?;
                let (cpu_before, start) = (launch::children_cpu_time(), Instant::now());
                let status = supervisor.run(&mut command)?;
                let (wall, cpu_after) = (start.elapsed(), launch::children_cpu_time());
                // A program that ends well when it is told to has not done its work either.
                ensure!(!launch::was_told_to_stop(), "it was interrupted");
                if !status.success() {
                    let said = output.end_of_stderr();
                    ensure!(!said.is_empty(), "it ended with {status}");
                    bail!("it ended with {status}, and said:\n{said}");
                }
                output.note()?;
                Ok(Timing { wall, cpu: cpu_after.zip(cpu_before).map(|(after, before)| after - before) })
            };
            measure(&mut self.subjects[side], &mut run)
                .with_context(|| format!("a run of {} failed{}", self.names[side], [OLD_FILES, ""][side]))
        };
        let first = fastrand::usize(0..2);
        let mut results = [of_side(first)?, of_side(1 - first)?];
        results.swap(0, first);
        Ok(results)
    }
}

/// Undoes a change to a file when this is dropped, unless somebody has changed it again. Cargo writes a lock file
/// that is missing or out of date.
struct Untouched {
    path: PathBuf,
    before: Option<(Vec<u8>, SystemTime)>,
    after: Option<Vec<u8>>,
}

impl Untouched {
    fn by(change: impl FnOnce(), path: PathBuf) -> Self {
        let before = fs::read(&path).and_then(|bytes| Ok((bytes, path.metadata()?.modified()?))).ok();
        change();
        Self { after: fs::read(&path).ok(), path, before }
    }
}

impl Drop for Untouched {
    fn drop(&mut self) {
        let Self { path, before, after } = &*self;
        let restored = match (before, fs::read(path).ok().filter(|now| Some(now) == after.as_ref())) {
            (None, Some(_)) => fs::remove_file(path),
            (Some((bytes, time)), Some(now)) if now != *bytes => fs::write(path, bytes)
                .and_then(|()| fs::File::options().write(true).open(path)?.set_modified(*time)),
            _ => Ok(()),
        };
        if let Err(error) = restored {
            messages::warn(format_args!(
                "Cargo has changed {}, and it cannot be put back: {error}",
                path.display()
            ));
        }
    }
}
