//! The files of `TIMEIT_OUTPUT`, and that of a run.

use std::path::PathBuf;

use timeit_profile::{Format, Profile, Table, save_json};

use super::settings::Settings;
use super::{copies, environment, run};
use crate::record;

/// `cargo timeit` makes the reports of a project that does not use the library itself, so its programs only
/// save JSON, and link no other report.
pub(super) const MAKES_REPORTS: bool = option_env!("__TIMEIT_WITHOUT_REPORTS").is_none();
pub(super) const NO_REPORTS: &str = "this program was built by `cargo timeit`, so it only saves .json files";

/// The table that the settings ask for.
pub(super) fn table<'a>(settings: &Settings, profile: &'a Profile) -> Table<'a> {
    settings.sort.into_iter().fold(profile.table().view(settings.view), Table::sort_by)
}

/// Writes each file for the process with this id, and returns what went wrong.
pub(super) fn save(settings: &Settings, profile: &Profile, process: u32, is_last: bool) -> Vec<String> {
    let problems = settings.outputs().filter_map(|(name, format)| {
        let (path, is_json) = (path(name, format, process), format.is_none_or(|it| it == Format::Json));
        let saved = match is_json {
            true => save_json(profile, &path),
            false if MAKES_REPORTS => table(settings, profile).save(path),
            false => return Some(format!("cannot write {name}: {NO_REPORTS}")),
        };
        Some(saved.err()?.to_string())
    });
    let of_run = run::current().and_then(|run| run.save(profile, process, is_last).err());
    of_run.map(|error| error.to_string()).into_iter().chain(problems).collect()
}

/// Neither a forked child nor a second copy of the library overwrites the first one's file.
fn path(name: &str, format: Option<Format>, process: u32) -> PathBuf {
    let ending = if format.is_some() { "" } else { ".json" };
    let mut path = environment::folder().join(name.replace("%p", &process.to_string()) + ending);
    let child = (record::is_forked_child() && !name.contains("%p")).then(|| process.to_string());
    for part in child.into_iter().chain(copies::distinction()) {
        path.set_extension(format!("{part}.{}", path.extension().unwrap_or_default().to_string_lossy()));
    }
    path
}
