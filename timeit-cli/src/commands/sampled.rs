//! The steps that `--sample` and `--counts` add to a run.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use timeit_sample::{Code, File, Function, Orders, Sampler};

use super::counts::{self, Input};
use super::job::{Job, Outcome};
use super::settings;
use crate::build::Build;
use crate::messages;
use crate::saved::Recording;
use crate::source::{self, Choice, Selection, Source};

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
    if counts {
        counts::add(job, input, &mut outcome);
    }
    Ok(outcome)
}

fn run_sampled(job: &Job, counts: bool) -> Result<Outcome> {
    let Job { project, config, .. } = job;
    config.platforms().iter().try_for_each(|platform| timeit_sample::check_target(platform))?;
    let (selection, crates) = (job.selection.for_sampling(), job.crates()?);
    let sources = source::read(&crates, &project.root)?;
    let selected = selection.check(&sources)?;
    let recording = Recording::start(project)?;
    let sampler = Sampler::start(&Orders {
        code: selected_code(&project.root, &sources, &selection),
        profile: recording.folder.join("sampled.json"),
        save_period: settings::save_period(),
        log: project.home().join("sampler.log"),
    })?;
    drop(sources);
    let twice =
        if counts { "; the program runs twice: sampled, then with probes for the counts" } else { "" };
    messages::progress(selected + twice);

    let mut cargo = job.cargo();
    let build = Build::claim(&mut cargo, project, "sampled")?;
    build.keep_debug_info(&mut cargo, project, config, &job.selection)?;
    let status = job.launch(cargo, build, &recording, Some(sampler.id()))?;
    let mut warnings = Vec::new();
    let profile = sampler.finish(&mut warnings);
    let if_empty = "nothing was sampled: the program ended within about a millisecond, or only waited outside the selection";
    Ok(Outcome { recording, profile, status, warnings, if_empty })
}

/// `root` is the workspace's.
fn selected_code(root: &Path, sources: &[Source<'_>], selection: &Selection) -> Code {
    let mut functions =
        selection.functions(sources).into_iter().into_group_map_by(|(source, ..)| &source.file.real);
    let by_file = sources.iter().into_group_map_by(|source| &source.file.real);
    let files = by_file.into_iter().sorted_by_key(|(real, _)| *real).filter_map(|(real, users)| {
        let functions = functions.remove(real).unwrap_or_default();
        let selected =
            functions.iter().find(|(.., choice)| *choice == Choice::Timed).map(|(source, ..)| *source);
        let described =
            functions.iter().filter(|_| selected.is_some()).map(|(source, function, choice)| Function {
                name: format!("{}{}", source.module, function.path),
                bytes: function.bytes.clone(),
                brace: function.brace,
                is_selected: *choice == Choice::Timed,
            });
        let source = selected.unwrap_or(users[0]);
        Some(File {
            path: dunce::canonicalize(&source.path).ok()?,
            shown: source.shown.to_string_lossy().into(),
            crates: users.iter().map(|source| source.owner.name.clone()).collect(),
            text: selected
                .map_or(Ok(String::new()), |source| String::from_utf8(source.file.bytes.clone()))
                .ok()?,
            functions: described.collect(),
        })
    });
    Code { root: root.into(), files: files.collect(), depth: selection.depth }
}
