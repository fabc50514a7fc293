//! The bytes of a file, mapped or copied, and parts of them.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use object::{Object, ObjectSection};

/// Clones and parts share the whole.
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

    /// The contents of a section of `elf`, which was parsed from these bytes. Empty if it has no such section.
    pub fn section(&self, elf: &object::File<'_>, name: &str) -> Self {
        match elf.section_by_name(name).and_then(|section| section.uncompressed_data().ok()) {
            Some(Cow::Borrowed(part)) => self.part(part),
            other => Self::new(other.unwrap_or_default().into_owned()),
        }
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
