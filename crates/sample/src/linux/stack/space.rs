//! Which code a process has at which address.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use procfs_core::FromBufRead;
use procfs_core::process::{MMPermissions, MMapPath, MemoryMap, MemoryMaps};

use super::image::{Image, Images};
use super::memory::Memory;

/// One library may take another's place, which no address shows.
const LIFETIME: Duration = Duration::from_millis(50);
/// The map is read again for at most one part in this many of the time.
const THRIFT: u32 = 100;

#[derive(Default)]
pub struct AddressSpace {
    /// The executable ones, in order.
    mappings: Vec<Mapping>,
    /// When they were read, and how long that took.
    read: Option<(Instant, Duration)>,
    /// Whether they were last read in vain, for an address that is in none of them.
    has_strays: bool,
}

struct Mapping {
    addresses: Range<u64>,
    offset: u64,
    inode: u64,
    path: MMapPath,
    /// Opened at its first sample.
    image: Option<Option<Arc<Image>>>,
}

/// What is at an address.
pub enum Code<'a> {
    /// With the address that the image has for it.
    Image(&'a Arc<Image>, u64),
    /// Made at run time, or in a file that cannot be read.
    Unknown,
}

impl AddressSpace {
    /// Reads the map again if it is old.
    pub fn refresh(&mut self, memory: &Memory) {
        if self.is_affordable() && self.read.is_none_or(|(at, _)| at.elapsed() > LIFETIME) {
            self.read_map(memory);
        }
    }

    fn is_affordable(&self) -> bool {
        self.read.is_none_or(|(at, took)| at.elapsed() > took * THRIFT)
    }

    /// `None` if there is no code there.
    pub fn code_at(&mut self, address: u64, memory: &Memory, images: &mut Images) -> Option<Code<'_>> {
        let mut index = self.index_of(address);
        if index.is_none() && (!self.has_strays || self.is_affordable()) {
            self.read_map(memory);
            index = self.index_of(address);
            self.has_strays = index.is_none();
        }
        let mapping = &mut self.mappings[index?];
        if mapping.image.is_none() {
            mapping.image = Some(mapping.open(memory, images));
        }
        let offset = address - mapping.addresses.start + mapping.offset;
        let image = mapping.image.as_ref().and_then(Option::as_ref);
        Some(
            image
                .and_then(|image| Some(Code::Image(image, image.address_of(offset)?)))
                .unwrap_or(Code::Unknown),
        )
    }

    /// Whether the map, as it was last read, has code there.
    pub fn has(&self, address: u64) -> bool {
        self.index_of(address).is_some()
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let index = self.mappings.partition_point(|mapping| mapping.addresses.end <= address);
        self.mappings.get(index)?.addresses.contains(&address).then_some(index)
    }

    fn read_map(&mut self, memory: &Memory) {
        let start = Instant::now();
        let text = memory.map().unwrap_or_default();
        let Ok(maps) = MemoryMaps::from_buf_read(String::from_utf8_lossy(&text).as_bytes()) else { return };
        let executable = maps.into_iter().filter(|map| map.perms.contains(MMPermissions::EXECUTE));
        let mappings =
            executable.map(|MemoryMap { address: (start, end), offset, inode, pathname, .. }| {
                let old = self.index_of(start).map(|index| &self.mappings[index]);
                let image = old.filter(|old| old.inode == inode).and_then(|old| old.image.clone());
                Mapping { addresses: start..end, offset, inode, path: pathname, image }
            });
        self.mappings = mappings.collect();
        self.read = Some((start, start.elapsed()));
    }
}

impl Mapping {
    fn open(&self, memory: &Memory, images: &mut Images) -> Option<Arc<Image>> {
        match &self.path {
            MMapPath::Vdso => {
                let Range { start, end } = self.addresses;
                images.vdso(|| memory.bytes(start, (end - start) as usize))
            }
            MMapPath::Path(path) => {
                // This link reaches the program even after its file is deleted.
                let program = PathBuf::from(format!("/proc/{}/exe", memory.thread));
                let is_program = program.read_link().is_ok_and(|target| *target.to_string_lossy() == *path);
                let source: &Path = if is_program { &program } else { path };
                images.open(source, &path.file_name()?.to_string_lossy())
            }
            _ => None,
        }
    }
}
