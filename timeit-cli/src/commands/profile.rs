//! `cargo timeit run`, `test`, `bench` and `nextest`: select, build, launch, save and report.

use std::process::{Command, ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::Result;
use cargo_metadata::{Package, Target};
use timeit_core::Profile;

use super::settings;
use crate::build::{Build, Probes};
use crate::launch::{self, Programs};
use crate::messages;
use crate::project::{self, Action, CargoArguments, Config, Location, Project};
use crate::saved::{Recording, Report, Stream, history};
use crate::source::{self, Selection};

#[derive(clap::Args)]
#[command(
    override_usage = "cargo timeit <run|test|bench|nextest> [OPTIONS] [CARGO'S ARGUMENTS] [-- PROGRAM'S ARGUMENTS]"
)]
pub struct Run {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    cargo: CargoArguments,
}

/// A command, with the project that it is for.
struct Job {
    run: Run,
    action: Action,
    project: Project,
    config: Config,
    /// For the library in the programs.
    settings: Vec<(String, String)>,
}

/// How Cargo ended, and what is to be said about that.
struct Ending {
    status: ExitStatus,
    warnings: Vec<String>,
}

impl Run {
    pub fn execute(mut self, action: Action) -> Result<ExitCode> {
        settings::apply_to(&mut self.report)?;
        let settings = settings::for_programs()?;
        let (project, config) = (self.location.load(&self.cargo)?, Config::load(&self.cargo)?);
        Job { run: self, action, project, config, settings }.execute()
    }
}

impl Job {
    fn execute(&self) -> Result<ExitCode> {
        self.hint_at_workspace();
        history::rescue(&self.project);
        let (recording, Ending { status, warnings }) = self.run_with_probes(&self.run.selection)?;
        let reported =
            recording.profile().and_then(|profile| self.report(recording, &profile, status, &warnings));
        match reported.map_err(super::fail) {
            Err(code) if status.success() => Ok(code),
            _ => Ok(launch::end_like(status)),
        }
    }

    fn hint_at_workspace(&self) {
        let is_chosen = self.run.cargo.has(&["--workspace", "-p"]) || !self.package_flags().is_empty();
        if self.run.selection.all && self.action != Action::Run && !self.project.defaults_to_all && !is_chosen
        {
            messages::say(
                "note",
                "here --all means short functions too; to build and run all members, add --workspace",
            );
        }
    }

    fn run_with_probes(&self, selection: &Selection) -> Result<(Recording, Ending)> {
        let Self { run, project, config, .. } = self;
        let crates = selection.crates(project, || project.dependencies(&run.cargo, config))?;
        let sources = source::read(&crates, &project.root)?;
        messages::progress(selection.check(&sources)?);

        let mut cargo = self.cargo();
        let build = Build::claim(&mut cargo, project, "probes")?;
        Probes { selection, crates: &crates, sources: &sources }
            .install(&mut cargo, &build, project, &run.cargo, config)?;
        drop(sources);
        let recording = Recording::start(project)?;
        let ending = self.launch(cargo, build, &recording)?;
        Ok((recording, ending))
    }

    /// With all but the program's arguments. It runs in the user's folder, where it finds their
    /// configuration and toolchain.
    fn cargo(&self) -> Command {
        let mut cargo = project::cargo();
        cargo.args(self.action.words());
        if self.run.report.color != clap::ColorChoice::Auto {
            cargo.arg(format!("--color={}", self.run.report.color));
        }
        if self.action == Action::Run && !self.run.cargo.has(&["--release", "-r", "--profile"]) {
            cargo.arg("--release");
        }
        cargo.args(self.package_flags()).args(self.run.cargo.split().0);
        cargo
    }

    /// `--package` and `--exclude` are Cargo's words too, and keep its meaning where they can.
    fn package_flags(&self) -> Vec<String> {
        let Run { cargo, selection, .. } = &self.run;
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

    fn launch(&self, mut cargo: Command, build: Build, recording: &Recording) -> Result<Ending> {
        let (action, folder) = (self.action, build.folder().to_owned());
        let mut variables = recording.variables(&self.settings)?;
        if action != Action::Run {
            // Criterion's results under the profiler must not become the baseline of a plain run.
            variables.push(("CRITERION_HOME".into(), folder.join("criterion").into()));
        }
        let programs = Programs {
            action,
            build: folder.clone(),
            times_doctests: self.run.cargo.has(&["--doc"]),
            variables,
        };
        programs.install(&mut cargo, &self.config, &recording.folder)?;
        cargo.args(self.run.cargo.split().1);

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
        let status = launch::run(&mut cargo)?;
        Ok(Ending { status, warnings: recording.gaps(&folder) })
    }

    /// Saving and showing each go ahead if the other fails.
    fn report(
        &self,
        recording: Recording,
        profile: &Profile,
        status: ExitStatus,
        warnings: &[String],
    ) -> Result<()> {
        if profile.is_empty() {
            warnings.iter().for_each(messages::warn);
            if launch::has_started(&recording.folder) {
                messages::warn(match status.code() {
                    Some(_) if warnings.is_empty() => {
                        "nothing was recorded: no selected function ran. `cargo timeit list` shows them"
                    }
                    _ => {
                        "nothing was recorded before the program was stopped; TIMEIT_EVERY sets how often it saves"
                    }
                });
            }
            recording.remove();
            return Ok(());
        }
        let saved = history::save(&self.project, profile).inspect(|_| recording.remove());
        let shown = self.run.report.deliver(profile, Stream::Stderr);
        warnings.iter().for_each(messages::warn);
        history::tidy(&self.project);
        let (file, current) = (saved?, std::env::current_dir().unwrap_or_default());
        let file = file.strip_prefix(current).unwrap_or(&file).to_string_lossy();
        let quoted = shlex::try_quote(&file).unwrap_or(file.clone());
        messages::progress(format_args!("saved. To see every row: cargo timeit show {quoted}"));
        shown
    }
}
