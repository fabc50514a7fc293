//! The sources of one crate as the compiler gets them.
//!
//! Each original has its whole path repeated under one folder, so relative paths mean what they did.
//! Spliced files are written out, and what is around them is linked.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::project::folder_of;
use crate::source::Source;

/// Its files are removed when it is dropped.
pub struct Mirror {
    /// The root of the file system that holds the crate.
    pub originals: PathBuf,
    pub copies: PathBuf,
}

impl Mirror {
    pub fn new(copies: PathBuf, original: &Path) -> Self {
        Self { originals: original.ancestors().last().unwrap_or(original).into(), copies }
    }

    pub fn copy_of(&self, original: &Path) -> PathBuf {
        original.strip_prefix(&self.originals).map_or(original.into(), |rest| self.copies.join(rest))
    }

    pub fn original_of(&self, copy: &Path) -> PathBuf {
        copy.strip_prefix(&self.copies).map_or(copy.into(), |rest| self.originals.join(rest))
    }

    /// Writes the files. All that is in `workspace`, in their package, or as far up as their
    /// strings reach, is linked in.
    pub fn fill<'a>(
        &self,
        files: impl Iterator<Item = (&'a Source<'a>, Vec<u8>)>,
        workspace: &Path,
    ) -> io::Result<()> {
        let (mut layout, mut tops) = (Layout::default(), Vec::new());
        for (source, bytes) in files {
            let folder = layout.enter(folder_of(&source.path));
            tops.extend(folder.ancestors().take(source.file.scan.climb + 1).last().map(PathBuf::from));
            if source.is_root {
                let package = &source.owner.folder;
                tops.push(layout.enter(if package.starts_with(workspace) { workspace } else { package }));
            }
            layout.0.insert(source.file.real.clone(), Entry::File(bytes));
        }
        self.clear();
        for (original, entry) in layout.0.iter().filter(|(path, _)| path.starts_with(&self.originals)) {
            let copy = self.copy_of(original);
            match entry {
                Entry::File(bytes) => fs::write(copy, bytes)?,
                Entry::Alias(real) => {
                    fs::create_dir_all(self.copy_of(real))?;
                    link(&self.copy_of(real), &copy)?;
                }
                Entry::Folder => {
                    fs::create_dir_all(&copy)?;
                    let is_wanted = tops.iter().any(|top| original.starts_with(top));
                    // A folder that cannot be listed has no more to give.
                    let entries = is_wanted.then(|| original.read_dir().ok()).flatten().into_iter().flatten();
                    for entry in entries.flatten().filter(|entry| !layout.0.contains_key(&entry.path())) {
                        link(&entry.path(), &copy.join(entry.file_name()))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Links are removed, never followed.
    fn clear(&self) {
        let _ = fs::remove_dir_all(&self.copies);
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.clear();
    }
}

enum Entry {
    Folder,
    File(Vec<u8>),
    /// The original is a link to this folder, so the copy is a link to that one's copy.
    Alias(PathBuf),
}

/// By the paths of the originals. Every entry's parent is a `Folder`, and comes before it, so
/// nothing is ever written through a link.
#[derive(Default)]
struct Layout(BTreeMap<PathBuf, Entry>);

impl Layout {
    /// Adds every folder on the way, as the system would walk it, and returns where it ends.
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
                self.0.insert(reached, Entry::Alias(real.clone()));
                reached = self.enter(&real);
            } else if reached.is_absolute() {
                self.0.insert(reached.clone(), Entry::Folder);
            }
        }
        reached
    }
}

#[cfg(unix)]
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Few accounts may make symbolic links. A junction cannot lead to another machine, nor a hard link to another drive.
#[cfg(windows)]
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    match fs::metadata(target) {
        Ok(folder) if folder.is_dir() => junction::create(target, path).or_else(|error| {
            let _ = fs::remove_dir(path);
            std::os::windows::fs::symlink_dir(target, path).map_err(|_| error)
        }),
        Ok(_) => fs::hard_link(target, path).or_else(|_| fs::copy(target, path).map(drop)),
        // The compiler could not read it either.
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_linked_file_reads_as_its_original_and_leaves_that_when_it_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let [original, linked] = ["original", "linked"].map(|name| folder.path().join(name));
        std::fs::write(&original, "text").unwrap();
        super::link(&original, &linked).unwrap();
        assert_eq!(linked.is_symlink(), cfg!(unix));
        assert_eq!(std::fs::read_to_string(&linked).unwrap(), "text");
        std::fs::remove_file(linked).unwrap();
        assert!(original.exists());
    }
}
