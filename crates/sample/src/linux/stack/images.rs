//! Finds the image that a process has mapped, and opens it once however many processes run it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use once_cell::sync::Lazy;

use super::bytes::Bytes;
use super::image::{self, Image, Source, Version};
use super::loaded::{self, Mapped};
use super::memory::Memory;
use crate::counter::records::file_identity;

/// A program may write a new plug-in over one that it has unloaded, before the samples have their names.
/// So libraries are copied, as long as each is at most this long and all together are within the second figure.
const LONGEST_COPY: u64 = 64 << 20;
const MOST_COPIED: usize = 512 << 20;
/// Those in these folders are not, since package managers never write over a file.
const SYSTEM: [&str; 4] = ["/usr", "/lib", "/lib64", "/nix/store"];

#[derive(Default)]
pub struct Images {
    files: HashMap<Version, Arc<Image>>,
    /// A library that is unpacked or loaded again and again is one image.
    copies: Vec<Arc<Image>>,
    count: usize,
}

impl Images {
    /// Samples and counted allocations, which are read on different threads, have the same images.
    pub fn shared() -> MutexGuard<'static, Self> {
        static IMAGES: Lazy<Mutex<Images>> = Lazy::new(Mutex::default);
        IMAGES.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The image of a file that a process loaded some time ago, unless it is gone. An identity of 0 is any.
    pub fn of_file(&mut self, path: &Path, identity: u64) -> Option<Arc<Image>> {
        let is_meant =
            |&(_, inode, length, _, nanos): &Version| file_identity(inode, length, nanos) == identity;
        let known = self.files.iter().find(|(version, _)| is_meant(version)).map(|(_, image)| image.clone());
        known.or_else(|| {
            path.metadata().ok().filter(|file| identity == 0 || is_meant(&image::version(file)))?;
            self.open(path, path, &[], false)
        })
    }

    /// The program's own file, if that is the one mapped. Its link reaches it even after it is deleted.
    pub fn program(&mut self, mapped: &Mapped, memory: &Memory) -> Option<Arc<Image>> {
        let link = PathBuf::from(format!("/proc/{}/exe", memory.thread));
        link.read_link().ok().filter(|target| *target.to_string_lossy() == *mapped.path)?;
        self.open(&link, &mapped.path, &[], false)
    }

    /// `head` is how the image begins in memory, which tells whether a file is still the one that was loaded.
    /// It is empty if it could not be read.
    pub fn library(&mut self, mapped: &Mapped, head: &[u8], memory: &Memory) -> Option<Arc<Image>> {
        let Mapped { addresses, path, inode, .. } = mapped;
        let process = PathBuf::from(format!("/proc/{}", memory.thread));
        let paths = path.strip_prefix("/").ok().map(|relative| {
            // It may have a root of its own. Only a privileged user can follow the last link.
            let by_address = process.join(format!("map_files/{:x}-{:x}", addresses.start, addresses.end));
            let known = [path.clone(), process.join("root").join(relative), by_address];
            let open = std::iter::once_with(|| process.join("fd").read_dir()).flatten().flatten().flatten();
            let is_same = |link: &PathBuf| link.metadata().is_ok_and(|file| file.ino() == *inode);
            known.into_iter().chain(open.map(|entry| entry.path()).filter(is_same))
        });
        let may_change = !SYSTEM.iter().any(|folder| path.starts_with(folder));
        let from_file =
            paths.into_iter().flatten().find_map(|path| self.open(&path, &mapped.path, head, may_change));
        from_file.or_else(|| {
            let (bytes, exports) = loaded::copy(mapped, head, memory)?;
            self.add_copy(path, bytes, Source::Memory(exports))
        })
    }

    fn open(&mut self, path: &Path, name: &Path, head: &[u8], may_change: bool) -> Option<Arc<Image>> {
        // Opening a device or a pipe would have effects.
        path.metadata().ok().filter(|file| file.is_file())?;
        let mut file = File::open(path).ok()?;
        let (metadata, mut start) = (file.metadata().ok()?, vec![0; head.len()]);
        // Like the file's last page in memory, `start` has zeros after the file's end.
        file.read_at(&mut start, 0).ok().filter(|_| start == head)?;
        let version = image::version(&metadata);
        // The time of a change is too coarse to show each one.
        let is_same = |image: &&Arc<Image>| image.bytes.iter().zip(head).all(|(a, b)| a == b);
        if let Some(known) = self.files.get(&version).filter(is_same) {
            return Some(known.clone());
        }
        let image = if may_change && metadata.len() <= LONGEST_COPY && self.has_room() {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).ok()?;
            self.add_copy(name, bytes, Source::Copied)?
        } else {
            self.add(name, Bytes::new(image::map(&file)?), Source::Mapped(file, version))?
        };
        self.files.insert(version, image.clone());
        Some(image)
    }

    fn has_room(&self) -> bool {
        self.copies.iter().map(|image| image.bytes.len()).sum::<usize>() < MOST_COPIED
    }

    fn add_copy(&mut self, name: &Path, bytes: Vec<u8>, source: Source) -> Option<Arc<Image>> {
        if let Some(known) = self.copies.iter().find(|image| *image.bytes == *bytes) {
            return Some(known.clone());
        }
        let image = self.has_room().then(|| self.add(name, Bytes::new(bytes), source))??;
        self.copies.push(image.clone());
        Some(image)
    }

    fn add(&mut self, name: &Path, bytes: Bytes, source: Source) -> Option<Arc<Image>> {
        let name = name.file_name()?.to_string_lossy();
        let image = Image::parse(self.count, name.trim_end_matches(" (deleted)"), bytes, source)?;
        self.count += 1;
        Some(Arc::new(image))
    }
}
