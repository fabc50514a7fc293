//! An executable or shared library.

use std::fs::{File, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use memmap2::Mmap;
use object::{Object, ObjectSegment};

use super::bytes::Bytes;
use super::tables::Tables;

/// The code at an entry point has made its calls within this many bytes. It often has no unwind table.
const ENTRY_LENGTH: u64 = 64;

/// A function's addresses, and its name, still mangled.
pub type Symbol = (Range<u64>, String);

/// Its addresses are those that the file states, not those of any process.
pub struct Image {
    /// Counts from 0.
    pub number: usize,
    pub name: String,
    pub(super) tables: Tables,
    pub(super) source: Source,
    pub(super) bytes: Bytes,
    /// The bytes of the file that are loaded, each range with its address.
    segments: Vec<(Range<u64>, u64)>,
    entry: u64,
}

/// Where an image's bytes are from.
pub enum Source {
    /// The file is kept open, since its path may be gone by the time that its symbols are read.
    Mapped(File, Version),
    Copied,
    /// A process's memory, which has no symbol table but that of the exported functions.
    Memory(Vec<Symbol>),
}

/// Device, inode, length and time of the last change.
pub type Version = (u64, u64, u64, i64, i64);

pub fn version(file: &Metadata) -> Version {
    (file.dev(), file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}

pub fn map(file: &File) -> Option<Mmap> {
    // SAFETY: linkers and package managers replace a file, and do not write to it. One that is
    // written to after it ran is caught by `Image::contents`.
    unsafe { Mmap::map(file) }.ok()
}

impl Image {
    pub(super) fn parse(number: usize, name: &str, bytes: Bytes, source: Source) -> Option<Self> {
        let elf = object::File::parse(&*bytes).ok()?;
        let loaded = elf.segments().map(|segment| {
            let (offset, length) = segment.file_range();
            (offset..offset.saturating_add(length), segment.address())
        });
        let (segments, tables, entry) = (loaded.collect(), Tables::of(&elf, &bytes), elf.entry());
        Some(Self { number, name: name.into(), tables, source, bytes, segments, entry })
    }

    /// The whole file, unless it has been overwritten since it ran.
    pub fn contents(&self) -> Option<&Bytes> {
        let Source::Mapped(file, was) = &self.source else { return Some(&self.bytes) };
        file.metadata().is_ok_and(|now| version(&now) == *was).then_some(&self.bytes)
    }

    /// The address of the byte at `offset` in the file.
    pub(super) fn address_of(&self, offset: u64) -> Option<u64> {
        let (range, address) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        Some(address + (offset - range.start))
    }

    pub(super) fn has_code(&self, address: u64, code: &[u8]) -> bool {
        self.segments.iter().any(|(range, start)| {
            let offset = address.checked_sub(*start).map(|within| range.start + within);
            let rest = offset.filter(|at| range.contains(at)).and_then(|at| self.bytes.get(at as usize..));
            rest.is_some_and(|rest| rest.starts_with(code))
        })
    }

    pub(super) fn is_entry(&self, address: u64) -> bool {
        self.entry != 0 && address.wrapping_sub(self.entry) < ENTRY_LENGTH
    }
}
