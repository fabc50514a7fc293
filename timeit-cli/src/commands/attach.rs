//! `cargo timeit attach`: samples a process that runs already.

use std::fs;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use timeit_profile::{Kind, View, column_of, needs_probes, units};
use timeit_sample::{Code, Impossible, Orders, Sampler};

use super::job::Outcome;
use super::{profile, sampled, settings};
use crate::messages;
use crate::project::{CargoArguments, Config, Location, Project};
use crate::saved::{self, Recording, Report, Stream};
use crate::source::{self, Selection};

/// How often it looks whether it is to stop.
const PATIENCE: Duration = Duration::from_millis(20);
const MOST_NAMED: usize = 3;

#[derive(clap::Args)]
pub struct Attach {
    /// The id of the process
    #[arg(value_name = "PID", value_parser = clap::value_parser!(u32).range(1..=i64::from(i32::MAX)))]
    process: u32,
    /// Stop after this time, such as 10s [default: at Ctrl-C, or when the process ends]
    #[arg(long = "for", value_name = "TIME", value_parser = saved::time)]
    length: Option<Duration>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    location: Location,
}

impl Attach {
    pub fn execute(mut self) -> Result<ExitCode> {
        settings::apply_to(&mut self.report)?;
        self.check()?;
        let (project, why_native) = match self.location.load(&CargoArguments::default()) {
            Ok(project) => (Some(project), NO_DEBUG_INFO.into()),
            Err(error) if self.location.is_given() => return Err(error),
            Err(error) => (None, format!("{NO_PROJECT} ({})", messages::causes(&error))),
        };
        let mut warnings = Vec::new();
        let code = match &project {
            Some(project) => self.unchanged_code(project, &mut warnings)?,
            None => Code { root: Default::default(), files: Vec::new(), depth: None },
        };
        let project = project.filter(|project| is_own(&project.root));
        let recording = project.as_ref().map(Recording::start).transpose()?;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let orders = Orders {
            code,
            attaches: true,
            counts_allocations: false,
            profile: recording.as_ref().map_or(scratch.path(), |it| &it.folder).join("sampled.json"),
            save_period: settings::save_period(),
            log: project.as_ref().map_or(scratch.path().into(), Project::home).join("sampler.log"),
        };
        let profile = match self.sample(&orders, &mut warnings) {
            Ok(profile) => profile,
            Err(error) => {
                recording.into_iter().for_each(Recording::remove);
                return Err(error);
            }
        };
        if profile.is_empty() {
            warnings.push("nothing was sampled: the process is stopped, or ended at once".into());
        } else if profile.rows().all(|row| row.kind() == Kind::Native) {
            warnings.push(format!("there are only native rows. {why_native}"));
        }
        if let Some((project, recording)) = project.zip(recording) {
            let outcome = Outcome {
                recording,
                profile: Ok(profile),
                status: ExitStatus::default(),
                warnings,
                if_empty: "",
            };
            profile::conclude(outcome, &project, &self.report)?;
        } else {
            self.report.deliver(&profile, Stream::Stderr)?;
            warnings.iter().for_each(messages::warn);
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Refuses what only probes could answer, before anything is sampled.
    fn check(&self) -> Result<()> {
        let Report { view, sort, columns, window, .. } = &self.report;
        let view = view
            .filter(|view| matches!(view, View::Drops | View::Awaits))
            .map(|view| format!("the view `{view}`"));
        let column =
            sort.and_then(column_of).into_iter().chain(columns.iter().copied()).find(|&it| needs_probes(it));
        if let Some(question) = view.or(column.map(|column| format!("the column `{column}`"))) {
            anyhow::bail!(
                "{question} needs probes, which a running program cannot be given; use `cargo timeit run`"
            );
        }
        ensure!(self.length != Some(Duration::ZERO), "--for needs a time over 0");
        window.check()
    }

    /// A file that is newer than the program gets no rows, since its lines may have moved.
    fn unchanged_code(&self, project: &Project, warnings: &mut Vec<String>) -> Result<Code> {
        let (selection, arguments) = (self.selection.for_sampling(), CargoArguments::default());
        let crates =
            selection.crates(project, || project.dependencies(&arguments, &Config::load(&arguments)?))?;
        let sources = source::read(&crates, &project.root)?;
        selection.check(&sources)?;
        let mut code = sampled::selected_code(&project.root, &sources, &selection);
        let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let Some(built) = modified(format!("/proc/{}/exe", self.process).as_ref()) else { return Ok(code) };
        let mut changed = Vec::new();
        for file in code
            .files
            .iter_mut()
            .filter(|file| !file.functions.is_empty() && modified(&file.path) > Some(built))
        {
            (file.text, file.functions) = Default::default();
            changed.push(file.shown.clone());
        }
        if !changed.is_empty() {
            let others = changed.len().saturating_sub(MOST_NAMED) as u64;
            let rest = (others > 0).then(|| format!("and {}", units::counted(others, "other")));
            let names = changed.into_iter().take(MOST_NAMED).chain(rest).join(", ");
            warnings.push(format!(
                "source that has changed since the program was built has native rows only: {names}"
            ));
        }
        Ok(code)
    }

    fn sample(&self, orders: &Orders, warnings: &mut Vec<String>) -> Result<timeit_profile::Profile> {
        // A second signal ends this process at once, and the sampler then lets go by itself.
        let is_over = Arc::new(AtomicBool::new(false));
        for &signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register_conditional_default(signal, is_over.clone())?;
            signal_hook::flag::register(signal, is_over.clone())?;
        }
        let attached =
            Sampler::start(orders).and_then(|sampler| sampler.attach(self.process).map(|()| sampler));
        let sampler = attached.map_err(|error| match error.downcast() {
            Ok(Impossible(cause)) => anyhow!("cannot attach to process {}: {cause}", self.process),
            Err(other) => other,
        })?;
        let (start, length) = (Instant::now(), self.length.unwrap_or(Duration::MAX));
        let until = self
            .length
            .map_or("until Ctrl-C".into(), |it| format!("for {}", units::time(it.as_nanos() as f64)));
        messages::progress(format_args!("sampling process {} {until}", self.process));
        while !is_over.load(Ordering::Relaxed) && start.elapsed() < length && has_threads(self.process) {
            std::thread::sleep(PATIENCE.min(length.saturating_sub(start.elapsed())));
        }
        is_over.store(true, Ordering::Relaxed);
        Ok(sampler.finish(warnings)?.0)
    }
}

const NO_PROJECT: &str = "For statements, attach from the program's project, or name it with --manifest-path";
const NO_DEBUG_INFO: &str = "Statements need a program that was built from this project's present source, \
                             with `debug = true` in its Cargo profile, and that runs that code";

/// A process that has ended stays listed until its parent asks for it, but has no program.
fn has_threads(process: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.into_iter().any(|thread| thread.path().join("exe").read_link().is_ok())
}

/// What root saved in another user's project would keep that user from saving runs.
fn is_own(folder: &Path) -> bool {
    #[cfg(unix)]
    // SAFETY: the call has no arguments, and cannot fail.
    return fs::metadata(folder)
        .is_ok_and(|it| std::os::unix::fs::MetadataExt::uid(&it) == unsafe { libc::geteuid() });
    #[cfg(not(unix))]
    return folder.exists();
}
