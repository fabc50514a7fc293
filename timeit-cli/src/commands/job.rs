//! Cargo's part of a run: its command line, the build and the launch.

use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Package, Target};
use timeit_profile::Profile;

use super::settings;
use crate::build::{Build, Counter, Probes};
use crate::launch::{self, Program, Programs};
use crate::messages;
use crate::project::{self, Action, CargoArguments, Config, Crate, Location, Project};
use crate::saved::Recording;
use crate::source::{self, Selection};

/// A command, with the project that it is for.
pub struct Job {
    pub action: Action,
    pub selection: Selection,
    pub arguments: CargoArguments,
    pub color: clap::ColorChoice,
    pub project: Project,
    pub config: Config,
    /// For the library in the programs.
    pub settings: Vec<(String, String)>,
    /// `TIMEIT=off`.
    pub is_off: bool,
    /// Whether it is the old side of a comparison, which has build folders of its own.
    pub is_old: bool,
}

/// What the programs left, how Cargo ended, and what is to be said about that.
pub struct Outcome {
    pub recording: Recording,
    pub profile: Result<Profile>,
    pub status: ExitStatus,
    pub warnings: Vec<String>,
    /// What to say if programs ran and the profile is empty.
    pub if_empty: &'static str,
}

impl Job {
    pub fn load(
        action: Action,
        selection: Selection,
        arguments: CargoArguments,
        location: &Location,
        color: clap::ColorChoice,
    ) -> Result<Self> {
        let (settings, is_off) = settings::for_programs()?;
        // Each waits for a program to start.
        let (project, config) = std::thread::scope(|scope| {
            let config = scope.spawn(|| Config::load(&arguments));
            (
                location.load(&arguments),
                config.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (project, config) = (project?, config?);
        Ok(Self { action, selection, arguments, color, project, config, settings, is_off, is_old: false })
    }

    pub fn hint_at_workspace(&self) {
        let is_chosen = self.arguments.has(&["--workspace", "-p"]) || !self.package_flags().is_empty();
        if self.selection.all && self.action != Action::Run && !self.project.defaults_to_all && !is_chosen {
            messages::say(
                "note",
                "here --all means short functions too; to build and run all members, add --workspace",
            );
        }
    }

    pub fn crates(&self) -> Result<Vec<Crate>> {
        self.selection.crates(&self.project, || self.project.dependencies(&self.arguments, &self.config))
    }

    /// Cargo, with a build folder for this kind of build.
    fn claim(&self, kind: &str) -> Result<(Command, Build)> {
        // The old side's name is as long as the new one's, since a program that reads its arguments allocates its path.
        let name = if self.is_old { &format!("old-{kind}")[..kind.len()] } else { kind };
        let mut cargo = self.cargo();
        let build = Build::claim(&mut cargo, &self.project, name)?;
        Ok((cargo, build))
    }

    /// Cargo, set to build the program as it ships, but for any counter of allocations.
    pub fn for_sampling(&self, counter: Option<Counter>) -> Result<(Command, Build)> {
        let Self { project, config, selection, .. } = self;
        let (mut cargo, build) = self.claim(if counter.is_some() { "counted" } else { "sampled" })?;
        build.prepare_for_sampling(&mut cargo, project, config, selection, counter.unwrap_or_default())?;
        Ok((cargo, build))
    }

    /// Cargo, set to build with probes. `reason` is why they are used, if that needs saying.
    pub fn for_probes(&self, selection: &Selection, reason: Option<&str>) -> Result<(Command, Build)> {
        let Self { arguments, project, config, .. } = self;
        if self.is_off {
            messages::warn("TIMEIT is set to off, so probes will record nothing");
        }
        let crates = self.crates()?;
        let sources = source::read(&crates, &project.root)?;
        let reason = reason.map(|reason| format!(", since {reason}")).unwrap_or_default();
        messages::progress(format_args!("{}; with probes{reason}", selection.check(&sources)?));

        let (mut cargo, build) = self.claim("probes")?;
        Probes { selection, crates: &crates, sources: &sources }
            .install(&mut cargo, &build, project, arguments, config)?;
        Ok((cargo, build))
    }

    pub fn run_with_probes(&self, selection: &Selection, reason: Option<&str>) -> Result<Outcome> {
        let (cargo, build) = self.for_probes(selection, reason)?;
        let recording = Recording::start(&self.project)?;
        let folder = build.folder().to_owned();
        let status = self.launch(cargo, build, &recording, None)?;
        let warnings = recording.gaps(&folder);
        let if_empty = match status.code() {
            Some(_) if warnings.is_empty() => {
                "nothing was recorded: no selected function ran. `cargo timeit list` shows them"
            }
            _ => "nothing was recorded before the program was stopped; TIMEIT_EVERY sets how often it saves",
        };
        Ok(Outcome { profile: recording.profile(), recording, status, warnings, if_empty })
    }

    /// With all but the program's arguments. It runs in the user's folder, where it finds their
    /// configuration and toolchain.
    fn cargo(&self) -> Command {
        let mut cargo = project::cargo();
        cargo.args(self.action.words());
        if self.color != clap::ColorChoice::Auto {
            cargo.arg(format!("--color={}", self.color));
        }
        if self.action == Action::Run && !self.arguments.has(&["--release", "-r", "--profile"]) {
            cargo.arg("--release");
        }
        cargo.args(self.package_flags()).args(self.arguments.split().0);
        cargo
    }

    /// `--package` and `--exclude` are Cargo's words too, and keep its meaning where they can.
    pub fn package_flags(&self) -> Vec<String> {
        let Self { arguments: cargo, selection, .. } = self;
        let (flag, is_meant): (_, fn(&Selection, &Package) -> bool) = match cargo.has(&["--workspace"]) {
            true => ("--exclude", Selection::excludes),
            false if cargo.has(&["-p"]) => return Vec::new(),
            false => ("--package", Selection::names),
        };
        let named: Vec<_> = cargo.values(&["--bin", "--example"]).collect();
        let can_run = |target: &Target| match named.is_empty() {
            true => target.is_bin(),
            false => (target.is_bin() || target.is_example()) && named.contains(&&*target.name),
        };
        let members = self.project.members.iter().filter(|member| {
            is_meant(selection, member) && (self.action != Action::Run || member.targets.iter().any(can_run))
        });
        let flags: Vec<_> = members.map(|member| format!("{flag}={}", member.name)).collect();
        if self.action == Action::Run && flags.len() > 1 { Vec::new() } else { flags }
    }

    /// Builds the program, and finds out how Cargo would start it.
    pub fn build(&self, mut cargo: Command, build: &Build) -> Result<Program> {
        // The description has the whole environment, so it is a file that only the user can read.
        let folder = tempfile::tempdir_in(self.project.make_home()?)?;
        let description = tempfile::NamedTempFile::new_in(&folder)?;
        let programs = Programs {
            action: self.action,
            build: build.folder().into(),
            times_doctests: false,
            variables: Vec::new(),
            sampler: None,
            description: Some(description.path().into()),
        };
        programs.install(&mut cargo, &self.config, folder.path())?;
        let status = launch::run(cargo.stdin(Stdio::null()))?;
        ensure!(!launch::was_told_to_stop(), "the build was interrupted");
        ensure!(status.success(), "Cargo ended with {status}");
        serde_json::from_slice(&std::fs::read(description.path())?).context("Cargo did not start a program")
    }

    /// `sampler` is the id of one that is to trace the programs.
    pub fn launch(
        &self,
        mut cargo: Command,
        build: Build,
        recording: &Recording,
        sampler: Option<u32>,
    ) -> Result<ExitStatus> {
        let (action, folder) = (self.action, build.folder().to_owned());
        let mut variables = recording.variables(&self.settings, &folder)?;
        if action != Action::Run {
            // Criterion's results under the profiler must not become the baseline of a plain run.
            variables.push(("CRITERION_HOME".into(), folder.join("criterion").into()));
        }
        let programs = Programs {
            action,
            build: folder,
            times_doctests: self.arguments.has(&["--doc"]),
            variables,
            sampler,
            description: None,
        };
        programs.install(&mut cargo, &self.config, &recording.folder)?;
        cargo.args(self.arguments.split().1);

        // A server need not keep other runs waiting. Tests start one after another, so they do.
        let mut build = Some(build);
        if let Some(build) = build.take_if(|_| action == Action::Run) {
            let run = recording.folder.clone();
            std::thread::spawn(move || {
                while !launch::has_started(&run) && run.exists() {
                    std::thread::sleep(Duration::from_millis(20));
                }
                drop(build);
            });
        }
        launch::run(&mut cargo)
    }
}
