//! The steps of a sampled run.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use timeit_sample::{Code, File, Function, Orders, Sampler};

use super::counts::{self, Input};
use super::job::{Job, Outcome};
use super::method::Flags;
use super::settings;
use crate::build::{Build, Counter};
use crate::saved::Recording;
use crate::source::{self, Choice, Selection, Source};
use crate::{launch, messages};

/// Where sampling is impossible, it fails before anything is built.
pub fn run(job: &Job, flags: &Flags) -> Result<Outcome> {
    let input = Input::mark();
    let mut outcome = run_sampled(job, flags, !flags.no_allocs)?;
    if flags.counts {
        counts::add(job, input, &mut outcome);
    }
    Ok(outcome)
}

fn run_sampled(job: &Job, flags: &Flags, counts_allocations: bool) -> Result<Outcome> {
    let Job { project, config, .. } = job;
    config.platforms().iter().try_for_each(|platform| timeit_sample::check_target(platform))?;
    let (selection, crates) = (job.selection.for_sampling(), job.crates()?);
    let sources = source::read(&crates, &project.root)?;
    let selected = selection.check(&sources)?;
    let counter = counts_allocations.then(|| Counter::built(config)).and_then(|built| {
        built
            .inspect_err(|error| {
                messages::warn(format_args!("sampling without allocations: {}", messages::causes(error)))
            })
            .ok()
    });
    let recording = Recording::start(project)?;
    let sampler = Sampler::start(&Orders {
        code: selected_code(&project.root, &sources, &selection),
        counts_allocations: counter.is_some(),
        profile: recording.folder.join("sampled.json"),
        save_period: settings::save_period(),
        log: project.home().join("sampler.log"),
    })?;
    drop(sources);
    let twice = if flags.counts { ", then the program runs again with probes for the counts" } else { "" };
    messages::progress(format_args!("{selected}; sampling{twice}"));

    let mut cargo = job.cargo();
    let build = Build::claim(&mut cargo, project, if counter.is_some() { "counted" } else { "sampled" })?;
    build.prepare_for_sampling(&mut cargo, project, config, &job.selection, counter.unwrap_or_default())?;
    let sign_of_clash = build.sign_of_clash();
    let status = job.launch(cargo, build, &recording, Some(sampler.id()))?;
    let mut warnings = Vec::new();
    if counts_allocations && launch::was_killed_by_sandbox(status) {
        warnings.push("a seccomp filter killed the program. If it forbids `mremap` or `prctl`, which counting allocations needs, add `--no-allocs`".into());
    }
    let profile = sampler.finish(&mut warnings).map(|(profile, was_told_to_stop)| {
        if was_told_to_stop {
            launch::note_request_to_stop();
        }
        profile
    });
    if std::fs::remove_file(sign_of_clash).is_ok() && !status.success() {
        recording.remove();
        messages::warn("building again without counting allocations, which needs `std`");
        return run_sampled(job, flags, false);
    }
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
