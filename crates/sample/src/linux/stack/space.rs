//! Which code a process has at which address.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use procfs_core::FromBufRead;
use procfs_core::process::{MMPermissions, MMapPath, MemoryMap, MemoryMaps};

use super::image::Image;
use super::images::Images;
use super::loaded::Mapped;
use super::memory::Memory;

/// A library may take the place of code that was made at run time, which nothing but the map shows.
const LIFETIME: Duration = Duration::from_millis(50);
/// Without a sign that it has changed, the map is read again for at most one part in this many of the time.
const THRIFT: u32 = 100;

/// An instruction that is running, or a call that has not returned.
#[derive(Clone)]
pub struct Frame {
    /// `None` for code that was made at run time, or cannot be read.
    pub image: Option<Arc<Image>>,
    /// As the image has it.
    pub address: u64,
}

#[derive(Default)]
pub struct AddressSpace {
    /// The executable ones, in order.
    mappings: Vec<Mapping>,
    /// When they were read, and how long that took.
    read: Option<(Instant, Duration)>,
    /// Counts the stacks that were read. What was found out for the present one is not checked again.
    look: u64,
    read_in_look: u64,
    /// Whether they were last read in vain, for an address that is in none of them.
    has_strays: bool,
    has_unloaded: bool,
}

struct Mapping {
    mapped: Mapped,
    /// Opened at its first sample.
    opened: Option<Opened>,
}

struct Opened {
    image: Option<Arc<Image>>,
    /// How a library began in memory. Another that is loaded in its place begins differently.
    head: Vec<u8>,
    checked_in_look: u64,
}

impl AddressSpace {
    /// Whether the process has been seen to unload code. Its stacks then have a meaning only while it is stopped.
    pub fn has_unloaded(&self) -> bool {
        self.has_unloaded
    }

    /// Call it before the frames of each stack.
    pub(super) fn begin_look(&mut self, memory: &Memory) {
        self.look += 1;
        if self.is_affordable() && self.read.is_none_or(|(at, _)| at.elapsed() > LIFETIME) {
            self.read_map(memory);
        }
    }

    fn is_affordable(&self) -> bool {
        self.read.is_none_or(|(at, took)| at.elapsed() > took * THRIFT)
    }

    /// `None` if there is no code there.
    pub(super) fn frame_at(&mut self, address: u64, memory: &Memory) -> Option<Frame> {
        let is_in_doubt = match self.index_of(address) {
            Some(index) => !self.check(index, memory),
            None => !self.has_strays || self.is_affordable(),
        };
        if is_in_doubt && self.read_in_look != self.look {
            self.read_map(memory);
            self.has_strays = !self.has(address);
        }
        let index = self.index_of(address)?;
        let Mapping { mapped, opened } = &mut self.mappings[index];
        let Opened { image, .. } = opened.get_or_insert_with(|| Opened::new(mapped, self.look, memory));
        let offset = address - mapped.addresses.start + mapped.offset;
        Some(match image.as_ref().and_then(|image| image.address_of(offset)) {
            Some(address) => Frame { image: image.clone(), address },
            None => Frame { image: None, address },
        })
    }

    /// Whether the mapping is known to hold what it held when it was opened.
    fn check(&mut self, index: usize, memory: &Memory) -> bool {
        let mapping = &mut self.mappings[index];
        let Some(opened) = &mut mapping.opened else { return mapping.mapped.head_address.is_none() };
        if opened.head.is_empty() || std::mem::replace(&mut opened.checked_in_look, self.look) == self.look {
            return true;
        }
        let head = mapping.mapped.head(memory);
        if head == opened.head {
            return true;
        }
        // If nothing can be read, the process may only have ended, which its map will show.
        if !head.is_empty() {
            (mapping.opened, self.has_unloaded) = (None, true);
        }
        false
    }

    /// Whether the map, as it was last read, has code there.
    pub(super) fn has(&self, address: u64) -> bool {
        self.index_of(address).is_some()
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let index = self.mappings.partition_point(|mapping| mapping.mapped.addresses.end <= address);
        self.mappings.get(index)?.mapped.addresses.contains(&address).then_some(index)
    }

    /// A process that has ended keeps the map that it had.
    fn read_map(&mut self, memory: &Memory) {
        let start = Instant::now();
        let code = code_in(&memory.map().unwrap_or_default());
        if !code.is_empty() {
            let mappings = code.into_iter().map(|mapped| {
                let old = self.index_of(mapped.addresses.start).map(|index| &mut self.mappings[index]);
                Mapping {
                    opened: old.filter(|old| old.mapped == mapped).and_then(|old| old.opened.take()),
                    mapped,
                }
            });
            let mappings = mappings.collect();
            let mut gone = self.mappings.iter().filter_map(|old| old.opened.as_ref());
            self.has_unloaded |= gone.any(|opened| opened.image.is_some());
            self.mappings = mappings;
        }
        (self.read, self.read_in_look) = (Some((start, start.elapsed())), self.look);
    }
}

/// The executable parts of the text of a map.
fn code_in(map: &[u8]) -> Vec<Mapped> {
    let maps = MemoryMaps::from_buf_read(String::from_utf8_lossy(map).as_bytes());
    let (mut code, mut last_head) = (Vec::new(), None);
    for MemoryMap { address: (start, end), perms, offset, inode, pathname, .. } in maps.into_iter().flatten()
    {
        let path = match pathname {
            MMapPath::Path(path) => path,
            MMapPath::Vdso => "vdso".into(),
            _ => PathBuf::new(),
        };
        let is_image = !path.as_os_str().is_empty();
        if is_image && offset == 0 {
            last_head = Some((inode, start));
        }
        if perms.contains(MMPermissions::EXECUTE) {
            let head_address =
                last_head.filter(|&(of, _)| is_image && of == inode).map(|(_, address)| address);
            code.push(Mapped { addresses: start..end, offset, inode, path, head_address });
        }
    }
    code
}

impl Opened {
    fn new(mapped: &Mapped, look: u64, memory: &Memory) -> Self {
        // Nothing takes the place of the program.
        if let Some(program) = Images::shared().program(mapped, memory) {
            return Self { image: Some(program), head: Vec::new(), checked_in_look: look };
        }
        let head = mapped.head(memory);
        Self { image: Images::shared().library(mapped, &head, memory), head, checked_in_look: look }
    }
}

#[cfg(all(test, target_env = "gnu"))]
mod tests {
    use nix::unistd::Pid;

    use super::super::symbols::Symbols;
    use super::super::{bytes::Bytes, image::Source, loaded};
    use super::{Image, Memory, code_in};

    #[test]
    fn a_library_read_from_memory_has_its_names_and_unwind_tables() {
        let (memory, function) = (Memory::of(Pid::this()), nix::libc::qsort as *const () as u64);
        let code = code_in(&memory.map().unwrap());
        let mapped = code.iter().find(|mapped| mapped.addresses.contains(&function)).unwrap();
        let (bytes, exports) = loaded::copy(mapped, &mapped.head(&memory), &memory).unwrap();
        let image = Image::parse(0, "libc", Bytes::new(bytes), Source::Memory(exports)).unwrap();

        let address = image.address_of(function - mapped.addresses.start + mapped.offset).unwrap();
        let (extent, name) = Symbols::of(&image).at(address + 1).unwrap().clone();
        assert_eq!((extent.start, &*name), (address, "qsort"));
        assert!(image.tables.rule_at(address, &mut gimli::UnwindContext::new()).is_some());
    }
}
