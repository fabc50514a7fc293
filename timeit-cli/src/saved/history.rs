//! The saved runs of a workspace, numbered from 1. The latest is `N.json`, and the others are compressed.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use timeit_profile::units::bytes;
use timeit_profile::{Format, Profile};

use super::recording::Recording;
use crate::project::Project;
use crate::{launch, messages};

const COMPRESSED: &str = "gz";
/// The size of all runs past which the user is told.
const MUCH: u64 = 1 << 30;

fn folder(project: &Project) -> PathBuf {
    project.home().join("runs")
}

/// Each with its number.
fn runs(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> {
    folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let number = name.strip_suffix(".json").or(name.strip_suffix(&format!(".json.{COMPRESSED}")))?;
        Some((number.parse().ok()?, entry.path()))
    })
}

/// The numbers and files of the runs that have ended, the latest first.
pub fn newest_first(project: &Project) -> Vec<(u64, PathBuf)> {
    let mut all: Vec<_> = runs(&folder(project)).collect();
    all.sort_by(|a, b| b.cmp(a));
    // A run has two files while it is being compressed.
    all.dedup_by_key(|(number, _)| *number);
    all
}

/// Opens any profile. A run goes on answering to the name that it had before it was compressed.
pub fn load(file: &Path) -> Result<Profile> {
    let packed =
        Some(file.with_added_extension(COMPRESSED)).filter(|packed| !file.exists() && packed.exists());
    let file = packed.as_deref().unwrap_or(file);
    if file.extension().is_none_or(|extension| extension != COMPRESSED) {
        return Ok(Profile::load(file)?);
    }
    let attempt = || anyhow::Ok(Profile::from_reader(GzDecoder::new(File::open(file)?))?);
    attempt().with_context(|| format!("cannot read {}", file.display()))
}

/// The latest save of a run that is going on, or else the last run.
pub fn latest(project: &Project) -> Result<Profile> {
    for recording in rescue(project).iter().rev() {
        match recording.profile() {
            Ok(profile) if !profile.is_empty() => {
                messages::progress("this is the latest save of a run that is still going");
                return Ok(profile);
            }
            Ok(_) => messages::warn("a run is going on, but has saved nothing yet; this is an earlier one"),
            // It has just ended.
            Err(_) if !recording.folder.exists() => {}
            Err(error) => return Err(error),
        }
    }
    let folder = folder(project);
    let problem =
        || format!("no run is saved in {}; name a file, or try `cargo timeit run`", folder.display());
    load(&runs(&folder).max().with_context(problem)?.1)
}

/// Saves the runs whose `cargo timeit` was killed, and returns those that are going on.
pub fn rescue(project: &Project) -> Vec<Recording> {
    let (going, abandoned): (Vec<_>, Vec<_>) =
        Recording::all(project).into_iter().partition(Recording::is_going);
    for recording in abandoned {
        let attempt = || {
            let profile = recording.profile()?;
            if !profile.is_empty() {
                let file = save(project, &profile)?;
                messages::progress(format_args!(
                    "the last save of a run that was cut short is now {}",
                    file.display()
                ));
            } else if launch::has_started(&recording.folder) {
                messages::warn("a run was cut short before its first save, and is lost");
            }
            anyhow::Ok(())
        };
        match attempt() {
            Ok(()) => recording.remove(),
            Err(error) => messages::warn(format_args!("a run was cut short: {}", messages::causes(&error))),
        }
    }
    going
}

pub fn save(project: &Project, profile: &Profile) -> Result<PathBuf> {
    let folder = folder(project);
    let attempt = || {
        fs::create_dir_all(&folder)?;
        let _turn = take_turn(&folder)?;
        let last = runs(&folder).max().map_or(0, |(number, _)| number);
        let path = folder.join(format!("{}.json", last.checked_add(1).context("no number is left")?));
        write_whole(&path, |draft| profile.table().write(Format::Json, draft))?;
        anyhow::Ok(path)
    };
    attempt().with_context(|| format!("cannot save the run in {}", folder.display()))
}

/// As a shell in the current folder would take it.
pub fn as_typed(file: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    let file = file.strip_prefix(current).unwrap_or(file).to_string_lossy();
    shlex::try_quote(&file).unwrap_or(file.clone()).into()
}

/// Keeps other runs from writing to the folder while the file is open.
fn take_turn(folder: &Path) -> io::Result<File> {
    let turn = File::create(folder.with_extension("lock"))?;
    turn.lock()?;
    Ok(turn)
}

/// There is one draft, so the next save takes away what a killed one left.
fn write_whole(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_file_name(".draft");
    let written = write(&File::create(&draft)?).and_then(|()| fs::rename(&draft, path));
    written.inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Compresses all runs but the latest, and says if they still take much room.
pub fn tidy(project: &Project) {
    let folder = folder(project);
    let mut all: Vec<_> = runs(&folder).collect();
    all.sort();
    all.pop();
    for (_, file) in
        all.iter().filter(|(_, file)| file.extension().is_some_and(|extension| extension == "json"))
    {
        // Another run may have been quicker.
        if let Some(error) = compress(file, &folder).err().filter(|_| file.exists()) {
            messages::warn(format_args!("cannot compress {}: {error}", file.display()));
        }
    }
    let size: u64 = runs(&folder).filter_map(|(_, file)| Some(file.metadata().ok()?.len())).sum();
    if size > MUCH {
        let (size, folder) = (bytes(size as f64), folder.display());
        messages::warn(format_args!(
            "the saved runs take {size}, more than 1 GiB; delete those that you do not need from {folder}"
        ));
    }
}

fn compress(file: &Path, folder: &Path) -> io::Result<()> {
    let _turn = take_turn(folder)?;
    let mut original = BufReader::with_capacity(1 << 20, File::open(file)?);
    write_whole(&file.with_added_extension(COMPRESSED), |draft| {
        let mut encoder = GzEncoder::new(draft, Compression::default());
        io::copy(&mut original, &mut encoder)?;
        encoder.finish()?.sync_all()
    })?;
    fs::remove_file(file)
}
