//! Takes memory from the sampler's, so that the program's heap stays as it is and no exit can lose the counts.
//!
//! Nothing is ever freed or unmapped, so all of it is `'static`.

use std::ffi::CStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::records::{BLOCK, Head, NAME, UNIT};
use super::system::{self, mapped};

const LARGEST_BLOCK: usize = 4 << 20;
/// The sampler opens its memory file before most others.
const MOST_DESCRIPTORS: u32 = 64;

/// One process's part of the memory.
pub struct Arena {
    pub head: &'static Head,
    /// It is null in a forked child, which must not go on with its parent's.
    pub block: &'static AtomicPtr<Block>,
}

/// At the start of a part that one process has taken.
pub struct Block {
    offset: usize,
    size: usize,
    used: AtomicUsize,
}

/// Maps the head of the memory of the sampler that traces this process, if one does. The environment may have
/// been cleared, but the kernel still names the tracer.
pub fn find_head() -> Option<&'static Head> {
    let mut status = [0; 1024];
    let length = File::open("/proc/self/status").ok()?.read(&mut status).ok()?;
    let mut lines = status[..length].split(|&byte| byte == b'\n');
    let tracer = str::from_utf8(lines.find_map(|line| line.strip_prefix(b"TracerPid:"))?).ok()?.trim();
    let file = (3..MOST_DESCRIPTORS).take_while(|_| tracer != "0").find_map(|descriptor| {
        let (mut path, mut target) = ([0; 64], [0; 64]);
        write!(&mut path[..], "/proc/{tracer}/fd/{descriptor}").ok()?;
        let path = CStr::from_bytes_until_nul(&path).ok()?;
        let name = system::link_target(path, &mut target)?.strip_prefix(b"/memfd:")?;
        name.starts_with(NAME.to_bytes())
            .then(|| File::options().read(true).write(true).open(path.to_str().ok()?).ok())?
    })?;
    // SAFETY: this makes a new mapping. The sampler has made the file larger than that, and begun it with a head.
    unsafe {
        let start =
            system::mmap(ptr::null_mut(), BLOCK, system::READ_WRITE, system::MAP_SHARED, file.as_raw_fd(), 0);
        system::madvise(mapped(start)?, BLOCK, system::MADV_DONTDUMP);
        Some(&*start.cast())
    }
}

impl Arena {
    pub fn note_loss(&self) {
        self.head.lost.fetch_add(1, Relaxed);
    }

    /// Room for a value, which `make` gives when it is told the record's number.
    pub fn place<T>(&self, make: impl FnOnce(u32) -> T) -> Option<&'static mut T> {
        let (start, number) = self.take(size_of::<T>())?;
        // SAFETY: the room is large enough, aligned to more than any type here needs, and nobody else's.
        unsafe {
            start.cast::<T>().write(make(number));
            Some(&mut *start.cast())
        }
    }

    /// This many default values, and their number as a record.
    pub fn slice<T: Default>(&self, count: usize) -> Option<(&'static mut [T], u32)> {
        let (start, number) = self.take(size_of::<T>().checked_mul(count)?)?;
        // SAFETY: as in `place`, and each element is written before the slice is made.
        unsafe {
            (0..count).for_each(|index| start.cast::<T>().add(index).write(T::default()));
            Some((std::slice::from_raw_parts_mut(start.cast(), count), number))
        }
    }

    fn take(&self, size: usize) -> Option<(*mut u8, u32)> {
        let size = size.checked_next_multiple_of(UNIT)?;
        let mut start = self.block.load(Acquire);
        loop {
            // SAFETY: a block is whole before it is published.
            let block = unsafe { start.as_ref() };
            if let Some(block) = block {
                let at = block.used.fetch_add(size, Relaxed);
                if at + size <= block.size {
                    return Some((start.cast::<u8>().wrapping_add(at), ((block.offset + at) / UNIT) as u32));
                }
            }
            let doubled = block.map_or(BLOCK, |block| (2 * block.size).min(LARGEST_BLOCK));
            start = self.new_block(doubled.max((size + UNIT).next_multiple_of(BLOCK)))?;
            self.block.store(start, Release);
        }
    }

    /// The file is closed, and by now the program may not be allowed to open it. But `mremap` with no old size
    /// maps the same file again, as far as one likes.
    fn new_block(&self, size: usize) -> Option<*mut Block> {
        let fits =
            |used: u64| Some(used + size as u64).filter(|end| *end <= self.head.capacity.load(Relaxed));
        let offset = self.head.used.fetch_update(Relaxed, Relaxed, fits).ok()? as usize;
        // SAFETY: the mapping is new and inside the file, and only its part before this block is unmapped. No
        // other thread or process has taken these bytes.
        unsafe {
            let head = ptr::from_ref(self.head).cast_mut().cast();
            let whole = mapped(system::mremap(head, 0, offset + size, system::MREMAP_MAYMOVE))?;
            system::munmap(whole, offset);
            let block = whole.byte_add(offset).cast::<Block>();
            block.write(Block { offset, size, used: AtomicUsize::new(UNIT) });
            Some(block)
        }
    }
}
