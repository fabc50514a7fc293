//! The user's cache folder, which has a folder for each toolchain, and in that one for each library.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// What has not been used for this long is deleted.
const LIFETIME: Duration = DAY.saturating_mul(30);
/// A toolchain keeps this many libraries that were not used today. Each edit to a project's own library makes one.
const MOST_IDLE_LIBRARIES: usize = 8;
/// A file in each of those folders, which is written at each use.
const USED: &str = "used";

pub fn folder() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()
        .context("cannot find the user's cache folder")?
        .cache_dir()
        .join("timeit"))
}

/// A name for a value, the same in each run of this program.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Notes that this library is in use, and deletes those that are not. A cache that is read-only stays as it is.
pub fn keep_only_recent(library: &Path) {
    for folder in library.ancestors().take(2) {
        let _ = File::create(folder.join(USED)).and_then(|file| file.set_modified(SystemTime::now()));
    }
    for toolchain in library.ancestors().nth(2).map(|cache| prune(cache, usize::MAX)).unwrap_or_default() {
        prune(&toolchain, MOST_IDLE_LIBRARIES);
    }
}

/// Returns the folders that stay.
fn prune(parent: &Path, most_idle: usize) -> Vec<PathBuf> {
    let with_age = |folder: PathBuf| {
        let name = folder.file_name()?.to_str()?;
        u64::from_str_radix(name, 16).ok().filter(|_| name.len() == digest(()).len())?;
        let used = folder.join(USED).metadata().or_else(|_| folder.metadata()).ok()?.modified().ok()?;
        Some((used.elapsed().unwrap_or_default(), folder))
    };
    let mut folders: Vec<_> = parent
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| with_age(entry.path()))
        .collect();
    folders.sort();
    let younger_than = |limit| folders.partition_point(|(age, _)| *age < limit);
    let kept = younger_than(LIFETIME).min(younger_than(DAY).saturating_add(most_idle));
    for (_, folder) in folders.split_off(kept) {
        // A folder that is there under its name is whole.
        let doomed = folder.with_extension("old");
        let _ = fs::rename(folder, &doomed).and_then(|()| fs::remove_dir_all(doomed));
    }
    folders.into_iter().map(|(_, folder)| folder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_old_or_one_of_many_is_deleted() {
        let cache = tempfile::tempdir().unwrap();
        let make = |path: String, days: u32| {
            let folder = cache.path().join(path);
            fs::create_dir_all(&folder).unwrap();
            File::create(folder.join(USED)).unwrap().set_modified(SystemTime::now() - DAY * days).unwrap();
            folder
        };
        let (old_toolchain, toolchain) = (make(digest("old"), 31), digest("new"));
        let libraries: Vec<_> =
            (0..12).map(|days| make(format!("{toolchain}/{}", digest(days)), days)).collect();
        let (in_use, other) =
            (make(format!("{toolchain}/{}", digest("back")), 90), make(format!("{toolchain}/build"), 90));
        keep_only_recent(&in_use);
        assert!(!old_toolchain.exists() && in_use.exists() && other.exists());
        assert_eq!(libraries.iter().position(|library| !library.exists()), Some(1 + MOST_IDLE_LIBRARIES));
    }
}
