//! An executable or shared library, opened once however many processes run it.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::ops::{Deref, Range};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Module, Unwinder, UnwinderNative};
use memmap2::Mmap;
use object::{Object, ObjectSection, ObjectSegment};

pub type Tables = UnwinderNative<Bytes, MayAllocateDuringUnwind>;

/// The code at an entry point has made its calls within this many bytes. It often has no unwind table.
const ENTRY_LENGTH: u64 = 64;

/// Its addresses are those that the file states, not those of any process.
pub struct Image {
    /// Counts from 0.
    pub number: usize,
    pub name: String,
    pub tables: Tables,
    bytes: Bytes,
    /// Kept open, since the path may be gone by the time that its symbols are read.
    file: Option<(File, Version)>,
    /// The bytes of the file that are loaded, each range with its address.
    segments: Vec<(Range<u64>, u64)>,
    entry: u64,
}

/// Device, inode, length and time of the last change.
type Version = (u64, u64, u64, i64, i64);

fn version(file: &Metadata) -> Version {
    (file.dev(), file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}

/// A part of an image.
#[derive(Clone)]
pub struct Bytes(Arc<dyn Deref<Target = [u8]> + Send + Sync>, Range<usize>);

impl Bytes {
    pub fn new(whole: impl Deref<Target = [u8]> + Send + Sync + 'static) -> Self {
        let length = whole.len();
        Self(Arc::new(whole), 0..length)
    }

    /// `slice` is a part of these bytes, or empty.
    pub fn part(&self, slice: &[u8]) -> Self {
        let start = if slice.is_empty() { 0 } else { slice.as_ptr().addr() - self.0.as_ptr().addr() };
        Self(self.0.clone(), start..start + slice.len())
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl std::fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.1.fmt(formatter)
    }
}

// SAFETY: the bytes are behind an `Arc`, which nothing changes and which clones share.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: as above.
unsafe impl gimli::CloneStableDeref for Bytes {}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl Image {
    fn parse(number: usize, name: String, bytes: Bytes, file: Option<(File, Version)>) -> Option<Self> {
        let elf = object::File::parse(&*bytes).ok()?;
        let loaded = elf.segments().map(|segment| {
            let (offset, length) = segment.file_range();
            (offset..offset.saturating_add(length), segment.address())
        });
        let segments = loaded.collect();
        let addresses = |name| elf.section_by_name(name).map(|one| one.address()..one.address() + one.size());
        let contents = |name| Some(bytes.part(elf.section_by_name(name)?.data().ok()?));
        let sections = ExplicitModuleSectionInfo {
            text_svma: addresses(".text"),
            got_svma: addresses(".got"),
            eh_frame_svma: addresses(".eh_frame"),
            eh_frame: contents(".eh_frame"),
            eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
            eh_frame_hdr: contents(".eh_frame_hdr"),
            debug_frame: contents(".debug_frame"),
            ..ExplicitModuleSectionInfo::default()
        };
        let (mut tables, entry) = (Tables::new(), elf.entry());
        tables.add_module(Module::new(name.clone(), 0..u64::MAX, 0, sections));
        Some(Self { number, name, tables, bytes, file, segments, entry })
    }

    pub fn map(file: &File) -> Option<Mmap> {
        // SAFETY: linkers and package managers replace a file, and do not write to it. One that is
        // written to after it ran is caught by `contents`.
        unsafe { Mmap::map(file) }.ok()
    }

    /// The whole file, unless it has been overwritten since it ran.
    pub fn contents(&self) -> Option<&Bytes> {
        let is_same = |(file, was): &(File, Version)| file.metadata().is_ok_and(|now| version(&now) == *was);
        self.file.as_ref().is_none_or(is_same).then_some(&self.bytes)
    }

    /// The address of the byte at `offset` in the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (range, address) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        Some(address + (offset - range.start))
    }

    pub fn has_code(&self, address: u64, code: &[u8]) -> bool {
        self.segments.iter().any(|(range, start)| {
            let offset = address.checked_sub(*start).map(|within| range.start + within);
            let rest = offset.filter(|at| range.contains(at)).and_then(|at| self.bytes.get(at as usize..));
            rest.is_some_and(|rest| rest.starts_with(code))
        })
    }

    pub fn is_entry(&self, address: u64) -> bool {
        self.entry != 0 && address.wrapping_sub(self.entry) < ENTRY_LENGTH
    }
}

#[derive(Default)]
pub struct Images {
    /// The kernel's own library has no file, and is under `None`.
    known: HashMap<Option<Version>, Option<Arc<Image>>>,
}

impl Images {
    pub fn open(&mut self, path: &Path, name: &str) -> Option<Arc<Image>> {
        let file = File::open(path).ok()?;
        let version = version(&file.metadata().ok()?);
        self.get(Some(version), |number| {
            Image::parse(number, name.into(), Bytes::new(Image::map(&file)?), Some((file, version)))
        })
    }

    pub fn vdso(&mut self, read: impl FnOnce() -> Vec<u8>) -> Option<Arc<Image>> {
        self.get(None, |number| Image::parse(number, "vdso".into(), Bytes::new(read()), None))
    }

    fn get(&mut self, key: Option<Version>, load: impl FnOnce(usize) -> Option<Image>) -> Option<Arc<Image>> {
        let number = self.known.len();
        self.known.entry(key).or_insert_with(|| load(number).map(Arc::new)).clone()
    }
}
