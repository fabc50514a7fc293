//! The files of `TIMEIT_OUTPUT`, and that of a run.

use std::path::PathBuf;

use super::settings::Settings;
use super::{copies, environment, run};
use crate::error::Error;
use crate::profile::Profile;
use crate::record;
use crate::report::{Format, Table};

/// The table that the settings ask for.
pub(super) fn table<'a>(settings: &Settings, profile: &'a Profile) -> Table<'a> {
    settings.sort.into_iter().fold(profile.table().view(settings.view), Table::sort_by)
}

/// Writes each file for the process with this id, and returns what went wrong.
pub(super) fn save(settings: &Settings, profile: &Profile, process: u32) -> Vec<Error> {
    let table = table(settings, profile);
    let own = settings.outputs().map(|(name, format)| table.save(path(name, format, process)));
    run::current()
        .map(|run| run.save(profile, process))
        .into_iter()
        .chain(own)
        .filter_map(Result::err)
        .collect()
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
