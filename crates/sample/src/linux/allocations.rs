//! The memory into which programs count their allocations, and the reading of it while they run.
//!
//! A program may write anything there by mistake, so nothing in it is trusted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU32};

use anyhow::Result;
use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::process::{Resource, getrlimit};

use super::samples::{Allocated, MAIN, UNNAMED};
use super::stack::{Frame, Image, Images};
use crate::counter::records::{BLOCK, Call, Head, ModuleRecord, NAME, Site, ThreadRecord, UNIT};

/// Only what is written takes memory.
const CAPACITY: u64 = 64 << 30;
/// No path is longer, since it has each address at most twice.
const LONGEST_PATH: usize = 1 << 16;
/// The programs are told the functions of their sites each time that they have taken this much more memory.
const NOTABLE_GROWTH: u64 = 1 << 20;

pub struct Allocations {
    file: File,
    /// As far as it was in use when it was last read.
    memory: Memory,
    /// By their records.
    images: HashMap<u32, Option<Arc<Image>>>,
    reported: HashMap<u32, [u64; 3]>,
    /// The newest site whose function has been told, and how much memory was in use then.
    told: (u32, u64),
    /// What has been read and not taken, by its record.
    unclaimed: BTreeMap<u32, Allocated>,
    /// The ids of the processes that count.
    pub processes: HashSet<u32>,
}

struct Memory(MmapRaw);

/// # Safety
/// All bytes must be valid for it, and it must have only atomics.
unsafe trait Shared: 'static {}
// SAFETY: each has only atomic integers.
unsafe impl Shared for Head {}
// SAFETY: as above.
unsafe impl Shared for ThreadRecord {}
// SAFETY: as above.
unsafe impl Shared for Call {}
// SAFETY: as above.
unsafe impl Shared for Site {}
// SAFETY: as above.
unsafe impl Shared for ModuleRecord {}
// SAFETY: as above.
unsafe impl Shared for AtomicU8 {}

impl Memory {
    fn of(file: &File, length: u64) -> std::io::Result<Self> {
        MmapOptions::new().len(length as usize).map_raw(file).map(Self)
    }

    fn slice<T: Shared>(&self, number: u32, count: usize) -> Option<&[T]> {
        let start = number as usize * UNIT;
        // SAFETY: the bytes are mapped and aligned, the file cannot shrink, and any bytes are valid for `T`.
        let slice = || unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(start).cast(), count) };
        (start + size_of::<T>() * count <= self.0.len()).then(slice)
    }

    fn head(&self) -> &Head {
        &self.slice(0, 1).expect("the head is always mapped")[0]
    }

    /// The list that starts at `first`, each record with its number.
    fn list<'a, T: Shared>(
        &'a self,
        first: u32,
        next: fn(&T) -> &AtomicU32,
    ) -> impl Iterator<Item = (u32, &'a T)> + 'a {
        let read =
            move |number: u32| Some((number, self.slice::<T>(number, 1).filter(|_| number != 0)?.first()?));
        std::iter::successors(read(first), move |(_, record)| read(next(record).load(Acquire)))
            .take(self.0.len() / UNIT)
    }
}

impl Allocations {
    pub fn new() -> Result<Self> {
        let file = File::from(memfd_create(NAME, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        let capacity = getrlimit(Resource::Fsize).current.map_or(CAPACITY, |limit| limit.min(CAPACITY));
        anyhow::ensure!(capacity > BLOCK as u64, "the limit on the size of files is too low");
        file.set_len(capacity)?;
        fcntl_add_seals(&file, SealFlags::SHRINK)?;
        let memory = Memory::of(&file, BLOCK as u64)?;
        memory.head().capacity.store(capacity, Relaxed);
        memory.head().used.store(BLOCK as u64, Relaxed);
        let (images, reported, told, unclaimed, processes) = Default::default();
        Ok(Self { file, memory, images, reported, told, unclaimed, processes })
    }

    /// How many allocations the programs could not count.
    pub fn lost(&self) -> u64 {
        self.head().lost.load(Relaxed)
    }

    pub fn head(&self) -> &Head {
        self.memory.head()
    }

    /// Whether no program counts, or one has started with the counter but not around its allocator.
    pub fn is_bypassed(&self) -> bool {
        self.processes.is_empty() || self.head().linked.load(Relaxed) > self.head().installed.load(Relaxed)
    }

    fn map_all_in_use(&mut self) -> Result<()> {
        let used = self.head().used.load(Relaxed).clamp(BLOCK as u64, self.file.metadata()?.len());
        if used != self.memory.0.len() as u64 {
            self.memory = Memory::of(&self.file, used)?;
        }
        Ok(())
    }

    /// If the programs' paths are growing, tells them the [function](Site::function) of each new site, which ends that.
    pub fn tell_functions(&mut self, mut function_of: impl FnMut(&Frame) -> u32) {
        let (newest, used) = (self.head().newest_site.load(Acquire), self.head().used.load(Relaxed));
        if used.saturating_sub(self.told.1) < NOTABLE_GROWTH || self.map_all_in_use().is_err() {
            return;
        }
        let (last, _) = std::mem::replace(&mut self.told, (newest, used));
        let sites = self.memory.list(newest, |site: &Site| &site.older);
        for (number, site) in sites.take_while(|&(number, _)| number != last) {
            site.function.store(function_of(&frame_of(number, &self.memory, &mut self.images)), Relaxed);
        }
    }

    /// Hands over what has been read since the last call, each with the record of its path.
    pub fn take_new(&mut self) -> BTreeMap<u32, Allocated> {
        std::mem::take(&mut self.unclaimed)
    }

    /// The frames of a path, the innermost first.
    pub fn path(&mut self, record: u32) -> Vec<Frame> {
        let path = self.memory.list(record, |call: &Call| &call.caller).take(LONGEST_PATH);
        path.map(|(_, call)| frame_of(call.site.load(Relaxed), &self.memory, &mut self.images)).collect()
    }

    /// Reads what has been counted since the last call, by the moment `at_ns`. It fails if the memory cannot be mapped.
    pub fn read(&mut self, at_ns: u64) -> Result<()> {
        self.map_all_in_use()?;
        let memory = &self.memory;
        let threads: Vec<(_, &ThreadRecord)> =
            memory.list(memory.head().newest_thread.load(Acquire), |it: &ThreadRecord| &it.older).collect();
        let ids = |thread: &ThreadRecord| (thread.process.load(Relaxed), thread.id.load(Relaxed));
        let first_threads = threads
            .iter()
            .map(|(_, thread)| (ids(thread), thread))
            .filter(|((process, id), _)| process == id);
        let inherited: HashMap<_, _> =
            first_threads.map(|((process, _), thread)| (process, name_of(thread))).collect();
        for (_, thread) in threads {
            let (process, id) = ids(thread);
            self.processes.insert(process);
            let name: Arc<str> = match name_of(thread) {
                _ if id == process => MAIN.into(),
                name if inherited.get(&process) == Some(&name) => UNNAMED.into(),
                name => name.into(),
            };
            for (number, call) in memory.list(thread.newest_call.load(Acquire), |call: &Call| &call.older) {
                let totals = call.counts.each_ref().map(|count| count.load(Relaxed));
                if totals == self.reported.get(&number).copied().unwrap_or_default() {
                    continue;
                }
                let before = self.reported.insert(number, totals).unwrap_or_default();
                let allocated = self.unclaimed.entry(number).or_default();
                (allocated.thread_id, allocated.thread_name) = (id, name.clone());
                allocated
                    .counts
                    .push((at_ns, [0, 1, 2].map(|index| totals[index].wrapping_sub(before[index]))));
            }
        }
        Ok(())
    }
}

fn name_of(thread: &ThreadRecord) -> String {
    let bytes = thread.name.each_ref().map(|word| word.load(Relaxed).to_ne_bytes()).concat();
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

fn frame_of(site: u32, memory: &Memory, known: &mut HashMap<u32, Option<Arc<Image>>>) -> Frame {
    let Some([site]) = memory.slice::<Site>(site, 1) else { return Frame { image: None, address: 0 } };
    let number = site.module.load(Relaxed);
    let module = memory.slice::<ModuleRecord>(number, 1).and_then(<[_]>::first);
    let open = || {
        let path = memory
            .slice::<AtomicU8>(module?.path.load(Relaxed), module?.path_length.load(Relaxed) as usize)?;
        let path: Vec<u8> = path.iter().map(|byte| byte.load(Relaxed)).collect();
        Images::shared().of_file(Path::new(OsStr::from_bytes(&path)), module?.identity.load(Relaxed))
    };
    // A return address is after its call.
    let address = site
        .address
        .load(Relaxed)
        .wrapping_sub(module.map_or(0, |module| module.bias.load(Relaxed)))
        .wrapping_sub(1);
    Frame { image: known.entry(number).or_insert_with(open).clone(), address }
}
