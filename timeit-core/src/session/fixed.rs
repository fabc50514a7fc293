//! Text and small files without allocating, for what happens at load and in a probe.
//!
//! `std` opens a file without allocating too, unless its path has several hundred bytes.

use std::fmt::{self, Write};
use std::fs::File;
use std::io::Read;

/// Enough for a path, and little enough for a small stack.
const CAPACITY: usize = 1024;

pub(super) struct Text {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Text {
    const EMPTY: Self = Self { bytes: [0; CAPACITY], length: 0 };

    /// `None` if it is too long.
    pub fn of(text: impl fmt::Display) -> Option<Self> {
        let mut made = Self::EMPTY;
        write!(made, "{text}").ok().map(|()| made)
    }

    /// The start of a file that is small or made by the kernel, which one read gives.
    pub fn read(path: impl fmt::Display) -> Option<Self> {
        let mut made = Self::EMPTY;
        made.length = File::open(Self::of(path)?.as_str()).ok()?.read(&mut made.bytes).ok()?;
        Some(made)
    }

    /// As far as it is Unicode.
    pub fn as_str(&self) -> &str {
        self.bytes[..self.length].utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    fn push(&mut self, bytes: &[u8]) -> fmt::Result {
        self.bytes.get_mut(self.length..self.length + bytes.len()).ok_or(fmt::Error)?.copy_from_slice(bytes);
        self.length += bytes.len();
        Ok(())
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes())
    }
}

/// Visits the start of each entry of a file, of any size, in which each ends with this byte.
pub(super) fn for_each_entry(path: impl fmt::Display, end: u8, mut visit: impl FnMut(&str)) {
    let Some(mut file) = Text::of(path).and_then(|path| File::open(path.as_str()).ok()) else { return };
    let (mut entry, mut chunk) = (Text::EMPTY, [0; 1024]);
    while let Ok(length @ 1..) = file.read(&mut chunk) {
        for &byte in &chunk[..length] {
            if byte == end {
                visit(entry.as_str());
                entry.length = 0;
            } else {
                let _ = entry.push(&[byte]);
            }
        }
    }
}
