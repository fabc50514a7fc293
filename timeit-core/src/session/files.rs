//! The files of `TIMEIT_OUTPUT`.

use std::path::PathBuf;

use super::environment;
use super::settings::Settings;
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
    settings.outputs().filter_map(|(name, format)| table.save(path(name, format, process)).err()).collect()
}

/// A forked child never overwrites its parent's file.
fn path(name: &str, format: Option<Format>, process: u32) -> PathBuf {
    let ending = if format.is_some() { "" } else { ".json" };
    let mut path = environment::folder().join(name.replace("%p", &process.to_string()) + ending);
    if record::is_forked_child() && !name.contains("%p") {
        path.set_extension(format!("{process}.{}", path.extension().unwrap_or_default().to_string_lossy()));
    }
    path
}
