//! The saved runs of a workspace, numbered from 1.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use timeit_core::{Format, Profile};

use crate::project::Project;

fn folder(project: &Project) -> PathBuf {
    project.home().join("runs")
}

fn file(project: &Project, number: u64) -> PathBuf {
    folder(project).join(format!("{number}.json"))
}

fn last_number(project: &Project) -> Option<u64> {
    let entries = folder(project).read_dir().ok()?.flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()).max()
}

pub fn last(project: &Project) -> Result<PathBuf> {
    let problem = || {
        format!("no run is saved in {}; name a file, or try `cargo timeit run`", folder(project).display())
    };
    Ok(file(project, last_number(project).with_context(problem)?))
}

pub fn save(project: &Project, profile: &Profile) -> Result<PathBuf> {
    let attempt = || {
        fs::create_dir_all(folder(project))?;
        let mut draft =
            tempfile::Builder::new().make_in(folder(project), |path| fs::File::create_new(path))?;
        profile.table().write(Format::Json, &mut draft)?;
        // Another run may take a number first.
        loop {
            let path =
                file(project, last_number(project).unwrap_or(0).checked_add(1).context("no number is left")?);
            match draft.persist_noclobber(&path) {
                Err(taken) if taken.error.kind() == std::io::ErrorKind::AlreadyExists => draft = taken.file,
                result => return anyhow::Ok(result.map(|_| path)?),
            }
        }
    };
    attempt().with_context(|| format!("cannot save the run in {}", folder(project).display()))
}
