//! The instrumented copy of a workspace, which Cargo builds in place of the original.
//!
//! Each original has its whole path repeated under one folder, so relative paths mean what they did.
//! Sources and manifests are written out, and what is around them is linked.

mod manifests;
mod plan;
mod write;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::messages;
use crate::project::{Project, folder_of};
use crate::source::{self, Selection, Source, Sources};
use plan::Plan;

/// The files of the library, by their paths.
const LIBRARY_FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// Turns the paths of originals into those of their copies, and back.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Mirror {
    /// The root of the file system that holds the workspace.
    pub originals: PathBuf,
    pub copies: PathBuf,
}

impl Mirror {
    pub fn copy_of(&self, original: &Path) -> PathBuf {
        original.strip_prefix(&self.originals).map_or(original.into(), |rest| self.copies.join(rest))
    }

    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(self.originals.join(copy.strip_prefix(&self.copies).ok()?))
    }
}

/// Brings the copy up to date. No other run changes it while the returned file is open.
pub fn update(project: &Project, sources: &Sources<'_>, selection: &Selection) -> Result<(Mirror, File)> {
    let (home, lock) = claim(&project.home())?;
    let library = home.join("library");
    for (path, bytes) in LIBRARY_FILES {
        write::if_changed(&library.join(path), bytes)?;
    }

    // Workspaces may share a target folder.
    let mut hasher = DefaultHasher::new();
    project.root.hash(&mut hasher);
    let folder = home.join(format!("copy-{:08x}", hasher.finish() as u32));
    let originals = project.root.ancestors().last().unwrap_or(&project.root).to_owned();
    let mirror = Mirror { originals, copies: folder.join("root") };

    let mut plan = Plan::default();
    plan.leave_out(&project.target);
    plan.leave_out(&project.root.join("Cargo.lock"));
    let is_repository = |folder: &&Path| [".git", ".hg", ".jj"].iter().any(|name| folder.join(name).exists());
    plan.include(project.root.ancestors().find(is_repository).unwrap_or(&project.root));
    manifests::add(&mut plan, project, &mirror, &library)?;
    for (path, source) in sources {
        plan.write(path, source::instrumented(source, selection));
        add_references(&mut plan, path, source);
    }
    write::carry_out(&plan.finish()?, &mirror, &folder.join("written.json"))?;
    copy_lock_file(&project.root.join("Cargo.lock"), &mirror, &folder.join("original.lock"))?;
    Ok((mirror, lock))
}

fn claim(home: &Path) -> Result<(PathBuf, File)> {
    let attempt = || {
        fs::create_dir_all(home)?;
        let lock = File::create(home.join("lock"))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            messages::progress("waiting for another `cargo timeit` to finish");
            lock.lock()?;
        }
        std::io::Result::Ok((dunce::canonicalize(home)?, lock))
    };
    attempt().with_context(|| format!("cannot write to {}", home.display()))
}

/// Makes what a file names reachable from its copy, even outside the repository.
fn add_references(plan: &mut Plan, path: &Path, source: &Source<'_>) {
    for module in source.scan.modules.iter().filter(|module| module.file.is_file()) {
        plan.include(&module.file);
    }
    for relative in source.scan.paths.iter().map(|text| Path::new(text.trim_start_matches('/'))) {
        let beside = folder_of(path).join(relative);
        if beside.is_file() {
            plan.include(&beside);
        }
        // A build script runs in its package's folder, and may read whole folders.
        for script in source.uses.iter().filter(|place| place.target.is_custom_build()) {
            let named = folder_of(script.package.manifest_path.as_ref()).join(relative);
            if named.exists() {
                plan.include(&named);
            }
        }
    }
}

/// Cargo adds the library to the copy, which is therefore replaced only when the original changes.
fn copy_lock_file(original: &Path, mirror: &Mirror, last_seen: &Path) -> Result<()> {
    let Ok(bytes) = fs::read(original) else { return Ok(()) };
    let copy = mirror.copy_of(original);
    if !copy.exists() || fs::read(last_seen).ok().as_ref() != Some(&bytes) {
        write::if_changed(&copy, &bytes)?;
        write::if_changed(last_seen, &bytes)?;
    }
    Ok(())
}
