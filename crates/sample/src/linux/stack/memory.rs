//! Another process's memory.

use std::io::IoSliceMut;
use std::ops::Range;

use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

const PAGE: usize = 4096;
/// Most stacks fit in the first read. Each further one is twice as long.
const FIRST_READ: usize = 2 * PAGE;
const LONGEST_READ: usize = 64 * PAGE;

/// Reads words, and fetches ahead towards the root of a stack. It never fetches a word twice in a row,
/// so it serves one look at a thread.
pub struct Memory {
    pub thread: Pid,
    start: u64,
    fetched: Vec<u8>,
}

impl Memory {
    pub fn of(thread: Pid) -> Self {
        Self { thread, start: 0, fetched: Vec::new() }
    }

    /// With these bytes as they are now.
    pub fn copied(thread: Pid, range: Range<u64>) -> Self {
        let fetched = Self::of(thread).bytes(range.start, (range.end - range.start) as usize);
        Self { thread, start: range.start, fetched }
    }

    /// As many of these bytes as are mapped.
    pub fn bytes(&self, start: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let remote = [RemoteIoVec { base: start as usize, len: length }];
        let read = process_vm_readv(self.thread, &mut [IoSliceMut::new(&mut bytes)], &remote);
        bytes.truncate(read.unwrap_or(0));
        bytes
    }

    /// The text of `/proc/PID/maps`.
    pub fn map(&self) -> std::io::Result<Vec<u8>> {
        std::fs::read(format!("/proc/{}/maps", self.thread))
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
