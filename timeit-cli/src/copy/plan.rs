//! Decides what stands at each path of the copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::project::folder_of;

pub enum Entry {
    Folder,
    File(Vec<u8>),
    /// A link to the original.
    Link,
    /// The original is a link to this folder, so the copy is a link to that one's copy.
    Alias(PathBuf),
    /// Neither made nor removed.
    Foreign,
}

/// By the paths of the originals, in which no folder is a link. Every entry's parent is a `Folder`,
/// so nothing is ever written through a link.
#[derive(Default)]
pub struct Plan {
    entries: BTreeMap<PathBuf, Entry>,
    /// Folders of which everything is wanted.
    wholes: BTreeSet<PathBuf>,
}

impl Plan {
    pub fn write(&mut self, path: &Path, bytes: Vec<u8>) {
        let path = self.enter_parent(path);
        self.entries.insert(path, Entry::File(bytes));
    }

    pub fn leave_out(&mut self, path: &Path) {
        let path = self.enter_parent(path);
        self.entries.insert(path, Entry::Foreign);
    }

    /// Makes a file, or a folder with all that is in it, reachable.
    pub fn include(&mut self, path: &Path) {
        let path = self.enter_parent(path);
        let folder = match dunce::canonicalize(&path) {
            Ok(real) if real.is_dir() && real != path => self.enter(&path),
            _ => path,
        };
        self.entries.entry(folder.clone()).or_insert(Entry::Link);
        self.wholes.insert(folder);
    }

    fn enter_parent(&mut self, path: &Path) -> PathBuf {
        match path.file_name() {
            Some(name) => self.enter(folder_of(path)).join(name),
            None => self.enter(path),
        }
    }

    /// Makes every folder on the way, as the system would walk it, and returns where it ends.
    fn enter(&mut self, folder: &Path) -> PathBuf {
        let mut reached = PathBuf::new();
        for part in folder.components() {
            match part {
                Component::ParentDir => _ = reached.pop(),
                Component::CurDir => {}
                _ => reached.push(part),
            }
            if reached.is_symlink()
                && let Ok(real) = dunce::canonicalize(&reached)
            {
                self.entries.insert(reached, Entry::Alias(real.clone()));
                reached = self.enter(&real);
            } else if reached.is_absolute() {
                self.entries.insert(reached.clone(), Entry::Folder);
            }
        }
        reached
    }

    /// A folder comes before what is in it.
    pub fn finish(mut self) -> Result<BTreeMap<PathBuf, Entry>> {
        let is_whole = |folder: &Path| folder.ancestors().any(|above| self.wholes.contains(above));
        let folders =
            self.entries.iter().filter(|(path, entry)| matches!(entry, Entry::Folder) && is_whole(path));
        for folder in folders.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let describe = || format!("cannot read {}", folder.display());
            for entry in folder.read_dir().with_context(describe)? {
                self.entries.entry(entry.with_context(describe)?.path()).or_insert(Entry::Link);
            }
        }
        Ok(self.entries)
    }
}
