//! `cargo timeit run`, `test` and `bench`: copy, build, run and report.

mod arguments;
pub mod history;
pub mod shim;
mod supervise;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use timeit_core::Profile;

use crate::copy::{self, Mirror};
use crate::project::{Location, Project};
use crate::saved::{self, Report, Stream};
use crate::source::{self, Selection};
use crate::{ERROR, messages};
use arguments::CargoArguments;
pub use arguments::{Action, ours_first};
use shim::Shim;

#[derive(clap::Args)]
#[command(
    override_usage = "cargo timeit <run|test|bench> [OPTIONS] [CARGO'S ARGUMENTS] [-- PROGRAM'S ARGUMENTS]"
)]
pub struct Run {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    location: Location,
    /// Cargo's arguments, then the program's with their `--`.
    #[arg(last = true, hide = true)]
    rest: Vec<OsString>,
}

impl Run {
    pub fn execute(mut self, action: Action) -> Result<ExitCode> {
        self.take_settings()?;
        let project = self.location.load()?;
        let sources = source::read(&project)?;
        messages::progress(self.selection.check(&sources)?);
        let (mirror, lock) = copy::update(&project, &sources, &self.selection)?;
        drop(sources);

        let scratch =
            tempfile::Builder::new().prefix("timeit-").tempdir().context("cannot make a temporary folder")?;
        let mut cargo = self.cargo(action, &project, mirror, scratch.path())?;
        // A server need not keep other runs waiting. Tests start one after another, so they do.
        let mut lock = Some(lock);
        let status = supervise::run(&mut cargo, || {
            lock.take_if(|_| action == Action::Run && shim::has_started(scratch.path()));
        })?;
        drop(lock);

        let reported = match recorded(scratch.path()) {
            Ok(profile) if profile.is_empty() => {
                if shim::has_started(scratch.path()) {
                    messages::warn(supervise::why_nothing(status));
                }
                Ok(())
            }
            profile => profile.and_then(|profile| self.report(&project, &profile)),
        };
        drop(scratch);
        if let Err(error) = reported {
            messages::say("error", format_args!("{error:#}"));
            if status.success() {
                return Ok(ERROR.into());
            }
        }
        Ok(supervise::end_like(status))
    }

    /// The library's settings for its report at exit govern this one, unless a flag does.
    fn take_settings(&mut self) -> Result<()> {
        fn setting<T: FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Vec<T>> {
            let list = std::env::var(name).unwrap_or_default();
            let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
            words.map(|word| word.parse().map_err(|error| anyhow!("{name}: {error}"))).collect()
        }
        let report = &mut self.report;
        report.view = report.view.or(setting("TIMEIT_VIEW")?.pop());
        report.sort = report.sort.or(setting("TIMEIT_SORT")?.pop());
        if report.output.is_empty() {
            report.output = setting("TIMEIT_OUTPUT")?;
            for output in &mut report.output {
                output.path =
                    output.path.to_string_lossy().replace("%p", &std::process::id().to_string()).into();
            }
        }
        Ok(())
    }

    /// It runs in the user's folder, where it finds their configuration and toolchain.
    fn cargo(&self, action: Action, project: &Project, mirror: Mirror, scratch: &Path) -> Result<Command> {
        let arguments = CargoArguments::new(&self.rest);
        let build = project.home().join("build");
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.arg(action.word()).arg("--manifest-path").arg(mirror.copy_of(&project.manifest));
        cargo.arg("--target-dir").arg(&build).env("CARGO_BUILD_BUILD_DIR", &build);
        // Unoptimised, the recorder would be much of what a debug build measures.
        cargo.arg(format!("--config=profile.dev.package.{}.opt-level=1", source::LIBRARY));
        if self.report.color != clap::ColorChoice::Auto {
            cargo.arg(format!("--color={}", self.report.color));
        }
        Shim::install(&mut cargo, project, mirror, scratch, &arguments)?;
        cargo.args(arguments.completed(action, project, &self.selection));
        Ok(cargo)
    }

    /// Saving and showing each go ahead if the other fails.
    fn report(&self, project: &Project, profile: &Profile) -> Result<()> {
        let saved = history::save(project, profile);
        let shown = self.report.deliver(profile, Stream::Stderr);
        let (file, current) = (saved?, std::env::current_dir().unwrap_or_default());
        let file = file.strip_prefix(current).unwrap_or(&file).to_string_lossy();
        let quoted = shlex::try_quote(&file).unwrap_or(file.clone());
        messages::progress(format_args!("saved. To see every row: cargo timeit show {quoted}"));
        shown
    }
}

/// The sum of what each process wrote.
fn recorded(folder: &Path) -> Result<Profile> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    saved::merged(&files, |_| "one of the processes".into())
}
