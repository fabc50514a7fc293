//! The steps of a sampled run.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use timeit_profile::Profile;
use timeit_sample::{Code, File, Function, Orders, Sampler};

use super::counts;
use super::input::Input;
use super::job::{Job, Outcome};
use super::method::Flags;
use super::settings;
use crate::build::Counter;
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

/// What sampling takes, before anything is built.
pub struct Setup {
    /// [`start`] says where to save.
    pub orders: Orders,
    pub counter: Option<Counter>,
    /// A few words on the selection.
    pub selected: String,
}

pub fn set_up(job: &Job, counts_allocations: bool) -> Result<Setup> {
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
    let orders = Orders {
        code: selected_code(&project.root, &sources, &selection),
        attaches: false,
        counts_allocations: counter.is_some(),
        profile: Default::default(),
        save_period: settings::save_period(),
        log: project.home().join("sampler.log"),
    };
    Ok(Setup { orders, counter, selected })
}

pub fn start(orders: &mut Orders, recording: &Recording) -> Result<Sampler> {
    orders.profile = recording.folder.join("sampled.json");
    Sampler::start(orders)
}

pub fn finish(sampler: Sampler, warnings: &mut Vec<String>) -> Result<Profile> {
    let (profile, was_told_to_stop) = sampler.finish(warnings)?;
    if was_told_to_stop {
        launch::note_request_to_stop();
    }
    Ok(profile)
}

/// Whether the build failed because of the counter, and is to be made again without. It says so if it did.
pub fn has_clashed(sign_of_clash: &Path, has_succeeded: bool) -> bool {
    let has_clashed = std::fs::remove_file(sign_of_clash).is_ok() && !has_succeeded;
    if has_clashed {
        messages::warn("building again without counting allocations, which needs `std`");
    }
    has_clashed
}

fn run_sampled(job: &Job, flags: &Flags, counts_allocations: bool) -> Result<Outcome> {
    let Setup { mut orders, counter, selected } = set_up(job, counts_allocations)?;
    let recording = Recording::start(&job.project)?;
    let sampler = start(&mut orders, &recording)?;
    drop(orders);
    let twice = if flags.counts { ", then the program runs again with probes for the counts" } else { "" };
    messages::progress(format_args!("{selected}; sampling{twice}"));

    let (cargo, build) = job.for_sampling(counter)?;
    let sign_of_clash = build.sign_of_clash();
    let status = job.launch(cargo, build, &recording, Some(sampler.id()))?;
    let mut warnings = Vec::new();
    if counts_allocations && launch::was_killed_by_sandbox(status) {
        warnings.push("a seccomp filter killed the program. If it forbids `mremap` or `prctl`, which counting allocations needs, add `--no-allocs`".into());
    }
    let profile = finish(sampler, &mut warnings);
    if has_clashed(&sign_of_clash, status.success()) {
        recording.remove();
        return run_sampled(job, flags, false);
    }
    let if_empty = "nothing was sampled: the program ended within about a millisecond, or only waited outside the selection";
    Ok(Outcome { recording, profile, status, warnings, if_empty })
}

/// `root` is the workspace's.
pub fn selected_code(root: &Path, sources: &[Source<'_>], selection: &Selection) -> Code {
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
