//! The steps that `--sample` and `--counts` add to a run.

use std::io::Seek;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use itertools::Itertools;
use timeit_profile::{Profile, with_counts};
use timeit_sample::{Code, File, Function, Sampler};

use super::job::{Job, Outcome};
use crate::build::Build;
use crate::saved::Recording;
use crate::source::{self, Choice, Selection, Source};
use crate::{launch, messages};

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct Method {
    /// Sample the program as it ships, with no probes. It sees into std and dependencies, and counts no calls
    #[arg(long)]
    pub sample: bool,
    /// With --sample: run a second time, with probes, to add exact calls and allocations
    #[arg(long, requires = "sample")]
    pub counts: bool,
}

pub fn run(job: &Job, counts: bool) -> Result<Outcome> {
    let input = Input::mark();
    let mut outcome = run_sampled(job, counts)?;
    // A signal is the user's wish to stop, or a crash that would leave no counts.
    let is_repeated =
        counts && outcome.status.code().is_some() && launch::has_started(&outcome.recording.folder);
    if let (true, Ok(sampled)) = (is_repeated, &mut outcome.profile) {
        match run_counted(job, input, outcome.status, &mut outcome.warnings) {
            Ok(probed) => *sampled = with_counts(sampled, &probed),
            Err(error) => outcome.warnings.push(format!("there are no counts: {}", messages::causes(&error))),
        }
    }
    Ok(outcome)
}

fn run_sampled(job: &Job, counts: bool) -> Result<Outcome> {
    let Job { project, config, .. } = job;
    config.platforms().iter().try_for_each(|platform| timeit_sample::check_target(platform))?;
    let (selection, crates) = (job.selection.for_sampling(), job.crates()?);
    let sources = source::read(&crates, &project.root)?;
    let selected = selection.check(&sources)?;
    let sampler = Sampler::start(&selected_code(&project.root, &sources, &selection))?;
    drop(sources);
    let twice =
        if counts { "; the program runs twice: sampled, then with probes for the counts" } else { "" };
    messages::progress(selected + twice);

    let mut cargo = job.cargo();
    let build = Build::claim(&mut cargo, project, "sampled")?;
    build.keep_debug_info(&mut cargo, project, config, &job.selection)?;
    let recording = Recording::start(project)?;
    let status = job.launch(cargo, build, &recording, Some(sampler.id()))?;
    let mut warnings = Vec::new();
    let profile = sampler.finish(&mut warnings);
    let if_empty = "nothing was sampled: the program ended within about a millisecond, or only waited outside the selection";
    Ok(Outcome { recording, profile, status, warnings, if_empty })
}

/// `root` is the workspace's.
fn selected_code(root: &Path, sources: &[Source<'_>], selection: &Selection) -> Code {
    let by_file = selection.functions(sources).into_iter().chunk_by(|(source, ..)| &source.file.real);
    let files = by_file.into_iter().filter_map(|(_, functions)| {
        let functions = functions.collect_vec();
        let (source, ..) = functions.iter().find(|(.., choice)| *choice == Choice::Timed)?;
        let described = functions.iter().map(|(source, function, choice)| Function {
            name: format!("{}{}", source.module, function.path),
            bytes: function.bytes.clone(),
            is_selected: *choice == Choice::Timed,
        });
        Some(File {
            path: dunce::canonicalize(&source.path).ok()?,
            shown: source.shown.to_string_lossy().into(),
            crate_name: source.owner.name.clone(),
            text: String::from_utf8(source.file.bytes.clone()).ok()?,
            functions: described.collect(),
        })
    });
    Code { root: root.into(), files: files.collect(), depth: selection.depth }
}

/// `first` is how the sampled run ended.
fn run_counted(job: &Job, input: Input, first: ExitStatus, warnings: &mut Vec<String>) -> Result<Profile> {
    let note = if input.rewind() { "" } else { "; piped input is not repeated" };
    messages::progress(format_args!("running a second time, with probes, for the counts{note}"));
    let mut selection = job.selection.clone();
    selection.all = true;
    let second = job.run_with_probes(&selection)?;
    second.recording.remove();
    warnings.extend(second.warnings.iter().map(|warning| format!("in the counts, {warning}")));
    if second.status != first {
        warnings.push(format!("the run for the counts went differently: it ended with {}", second.status));
    }
    let probed = second.profile?;
    ensure!(!probed.is_empty(), second.if_empty);
    Ok(probed)
}

/// Standard input, and where it stood before the first run if it is a file.
struct Input(Option<(std::fs::File, Option<u64>)>);

impl Input {
    fn mark() -> Self {
        #[cfg(unix)]
        let file =
            std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned().ok().map(std::fs::File::from);
        #[cfg(not(unix))]
        let file: Option<std::fs::File> = None;
        Self(file.map(|mut file| {
            let position = file.stream_position().ok();
            (file, position)
        }))
    }

    /// Whether the next program can be given the same input.
    fn rewind(self) -> bool {
        self.0.is_none_or(|(mut file, position)| match position {
            Some(position) => file.seek(std::io::SeekFrom::Start(position)).is_ok(),
            None => std::io::IsTerminal::is_terminal(&file),
        })
    }
}
