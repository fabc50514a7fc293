//! Makes the copy agree with its plan. What is right already is not touched, so Cargo does not rebuild it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::Mirror;
use super::plan::Entry;
use crate::project::folder_of;

/// `ledger` lists what earlier runs wrote. Other files are a build script's, and stay.
pub fn carry_out(entries: &BTreeMap<PathBuf, Entry>, mirror: &Mirror, ledger: &Path) -> Result<()> {
    let mut written: BTreeSet<String> =
        fs::read(ledger).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let is_written = |entry: &Entry| matches!(entry, Entry::Folder | Entry::File(_));
    let writing =
        entries.iter().filter(|(_, entry)| is_written(entry)).map(|(path, _)| path.to_string_lossy());
    let writing: BTreeSet<String> = writing.map(String::from).collect();
    // A run that is cut short must not leave files that no ledger knows.
    written.extend(writing.iter().cloned());
    if_changed(ledger, &serde_json::to_vec(&written)?)?;

    for (original, entry) in entries.iter().filter(|(original, _)| original.starts_with(&mirror.originals)) {
        let copy = mirror.copy_of(original);
        let is_stale = |name: &Path, is_link: bool| {
            let path = original.join(name);
            !entries.contains_key(&path) && (is_link || written.contains(&*path.to_string_lossy()))
        };
        match entry {
            Entry::Folder => folder(&copy, is_stale),
            Entry::File(bytes) => file(&copy, bytes),
            Entry::Link => link(&copy, original, original.is_dir()),
            Entry::Alias(real) => link(&copy, &mirror.copy_of(real), true),
            Entry::Foreign if copy.is_symlink() => remove(&copy),
            Entry::Foreign => Ok(()),
        }
        .with_context(|| format!("cannot write {}", copy.display()))?;
    }
    if_changed(ledger, &serde_json::to_vec(&writing)?)
}

pub fn if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    let result = fs::create_dir_all(folder_of(path)).and_then(|()| file(path, bytes));
    result.with_context(|| format!("cannot write {}", path.display()))
}

fn folder(path: &Path, is_stale: impl Fn(&Path, bool) -> bool) -> io::Result<()> {
    if path.is_symlink() || !path.is_dir() {
        remove(path)?;
        fs::create_dir_all(path)?;
    }
    for entry in path.read_dir()? {
        let entry = entry?;
        if is_stale(entry.file_name().as_ref(), entry.file_type()?.is_symlink()) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

fn file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.is_symlink() || !fs::read(path).is_ok_and(|former| former == bytes) {
        remove(path)?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

fn link(path: &Path, target: &Path, is_folder: bool) -> io::Result<()> {
    if fs::read_link(path).is_ok_and(|former| former == target) {
        return Ok(());
    }
    remove(path)?;
    #[cfg(unix)]
    let (to_folder, to_file) = (std::os::unix::fs::symlink, std::os::unix::fs::symlink);
    #[cfg(windows)]
    let (to_folder, to_file) = (std::os::windows::fs::symlink_dir, std::os::windows::fs::symlink_file);
    if is_folder { to_folder(target, path) } else { to_file(target, path) }
}

/// Removes a link itself, never what it leads to.
fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_file() => fs::remove_file(path),
        _ => fs::remove_dir_all(path),
    }
}
