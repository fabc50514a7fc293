//! `--counts`: a second run, with probes, whose calls go on the sampled rows.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use timeit_profile::{Profile, SourceFile, relocated, source_text, with_counts};

use super::input::Input;
use super::job::{Job, Outcome};
use crate::project::Crate;
use crate::source::{self, Selection, Source, Splice};
use crate::{launch, messages};

/// Adds the counts to the outcome of a sampled run, or a warning that says why there are none.
pub fn add(job: &Job, input: Input, outcome: &mut Outcome) {
    // A signal is the user's wish to stop, or a crash that would leave no counts.
    let is_repeated = outcome.status.code().is_some() && launch::has_started(&outcome.recording.folder);
    let (true, Ok(sampled)) = (is_repeated, &mut outcome.profile) else { return };
    match run(job, input, outcome.status, &mut outcome.warnings) {
        Ok(probed) => *sampled = with_counts(sampled, &probed),
        Err(error) => outcome.warnings.push(format!("there are no counts: {}", messages::causes(&error))),
    }
}

/// `first` is how the sampled run ended.
fn run(job: &Job, input: Input, first: ExitStatus, warnings: &mut Vec<String>) -> Result<Profile> {
    ensure!(!launch::was_told_to_stop(), "the program was told to stop, so it is not started again");
    let note = if input.rewind() { "" } else { "; piped input is not repeated" };
    messages::progress(format_args!("running a second time, with probes, for the counts{note}"));
    let selection = job.selection.for_counts();
    let second = job.run_with_probes(&selection, None)?;
    second.recording.remove();
    warnings.extend(second.warnings.iter().map(|warning| format!("in the counts, {warning}")));
    if second.status != first {
        warnings.push(format!("the run for the counts went differently: it ended with {}", second.status));
    }
    let probed = second.profile?;
    ensure!(!probed.is_empty(), second.if_empty);
    in_the_originals(job, &job.crates()?, &selection, &probed)
}

/// Gives the rows the places that samples have. The compiler saw the files with attributes spliced in, and
/// under the names that `--remap-path-prefix` gave them.
pub fn in_the_originals(
    job: &Job,
    crates: &[Crate],
    selection: &Selection,
    probed: &Profile,
) -> Result<Profile> {
    let sources = source::read(crates, &job.project.root)?;
    let mut originals = HashMap::new();
    Ok(relocated(probed, |place| {
        let crate_name = place.function.split("::").next()?;
        let original = originals.entry((place.file.clone(), crate_name.to_owned())).or_insert_with(|| {
            let source = source_of(Path::new(&*place.file), crate_name, &sources)?;
            let text = str::from_utf8(&source.file.bytes).ok()?;
            let file = SourceFile {
                path: source.shown.to_string_lossy().into(),
                root: Some(job.project.root.to_string_lossy().into()),
                hash: Some(source_text::hash(text)),
            };
            Some((file, Splice::new(source, selection).original_columns(text)))
        });
        original.as_ref().map(|(file, column)| (file.clone(), column(place.line, place.column)))
    }))
}

/// The file of that crate whose path ends most like `path`.
fn source_of<'a>(path: &Path, crate_name: &str, sources: &'a [Source<'a>]) -> Option<&'a Source<'a>> {
    let likeness = |source: &Source<'_>| {
        path.iter().rev().zip(source.path.iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let of_crate = sources.iter().filter(|source| source.owner.name == crate_name && likeness(source) > 0);
    let nearest = of_crate
        .max_by_key(|source| (source.shown == path, likeness(source), Reverse(source.shown.iter().count())));
    nearest.or_else(|| sources.iter().find(|source| source.shown == path))
}
