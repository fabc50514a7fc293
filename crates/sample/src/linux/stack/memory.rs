//! Another process's memory.

use std::fs::File;
use std::io::{self, IoSliceMut, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use crate::linux::files;

const PAGE: usize = 4096;
/// Most stacks fit in the first read. Each further one is twice as long.
const FIRST_READ: usize = 2 * PAGE;
const LONGEST_READ: usize = 64 * PAGE;

/// A process's memory and map in `/proc`. The kernel checks access when they are opened, so they can still
/// be read if the program then forbids dumps.
pub struct OpenFiles {
    memory: Option<File>,
    map: Option<File>,
}

impl OpenFiles {
    pub fn of(process: Pid) -> Self {
        let open = |name| File::open(format!("/proc/{process}/{name}")).ok().filter(files::may_keep);
        Self { memory: open("mem"), map: open("maps") }
    }
}

/// Reads words, and fetches ahead towards the root of a stack. It never fetches a word twice in a row,
/// so it serves one look at a thread.
pub struct Memory {
    pub thread: Pid,
    files: Arc<OpenFiles>,
    start: u64,
    fetched: Vec<u8>,
}

impl Memory {
    pub fn new(thread: Pid, files: Arc<OpenFiles>) -> Self {
        Self { thread, files, start: 0, fetched: Vec::new() }
    }

    #[cfg(all(test, target_env = "gnu"))]
    pub fn of(process: Pid) -> Self {
        Self::new(process, Arc::new(OpenFiles::of(process)))
    }

    /// With these bytes as they are now.
    pub fn with_copy(self, range: Range<u64>) -> Self {
        Self {
            start: range.start,
            fetched: self.bytes(range.start, (range.end - range.start) as usize),
            ..self
        }
    }

    /// As many of these bytes as are mapped.
    pub fn bytes(&self, start: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let read = self.read(start, &mut bytes);
        bytes.truncate(read.unwrap_or(0));
        bytes
    }

    fn read(&self, start: u64, bytes: &mut [u8]) -> io::Result<usize> {
        let remote = [RemoteIoVec { base: start as usize, len: bytes.len() }];
        match process_vm_readv(self.thread, &mut [IoSliceMut::new(bytes)], &remote) {
            Ok(length) => Ok(length),
            Err(Errno::EFAULT | Errno::ESRCH) => Ok(0),
            // The file is slower, but sandboxes that deny the call allow it.
            Err(_) => match &self.files.memory {
                Some(file) => Ok(file.read_at(bytes, start).unwrap_or(0)),
                None => {
                    Ok(File::open(format!("/proc/{}/mem", self.thread))?.read_at(bytes, start).unwrap_or(0))
                }
            },
        }
    }

    /// Why no memory of the process can be read, if that is so.
    pub fn denial(&self, address: u64) -> Option<io::Error> {
        self.read(address, &mut [0]).err()
    }

    /// The text of `/proc/PID/maps`.
    pub fn map(&self) -> io::Result<Vec<u8>> {
        std::fs::read(format!("/proc/{}/maps", self.thread)).or_else(|error| {
            let (mut file, mut text) = (self.files.map.as_ref().ok_or(error)?, Vec::new());
            file.rewind()?;
            file.read_to_end(&mut text).map(|_| text)
        })
    }

    pub fn word(&mut self, address: u64) -> Option<u64> {
        self.fetched_word(address).or_else(|| {
            // A frame's saved registers are just below its return address, and may be read after it.
            self.start = address.saturating_sub(64).max(address & !(PAGE as u64 - 1));
            self.fetched = self.bytes(self.start, (2 * self.fetched.len()).clamp(FIRST_READ, LONGEST_READ));
            self.fetched_word(address)
        })
    }

    fn fetched_word(&self, address: u64) -> Option<u64> {
        let rest = self.fetched.get(address.checked_sub(self.start)? as usize..)?;
        rest.first_chunk().map(|word| u64::from_ne_bytes(*word))
    }
}
