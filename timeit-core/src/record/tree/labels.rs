//! Finds the site of a label that is made at run time.

use std::hash::{Hash, Hasher};
use std::panic::Location;

use timeit_profile::QuickHasher;

use super::site::{Site, Source, Usage};
use crate::record::sys::{Forever, Map};

/// Past this many labels, the new ones of a line share a site.
const LABEL_LIMIT: usize = 250_000;
const OVERFLOW_LABEL: &str = "(other labels)";

/// A text, as it is used at one place.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    text: &'a str,
    timer: Option<&'static str>,
    pub(super) at: &'static Location<'static>,
    usage: Usage,
    overflow: bool,
}

impl<'a> Label<'a> {
    #[inline]
    pub fn new(
        text: &'a str,
        timer: Option<&'static str>,
        at: &'static Location<'static>,
        usage: Usage,
    ) -> Self {
        Self { text, timer, at, usage, overflow: false }
    }

    fn hash(self) -> u64 {
        let mut hasher = QuickHasher::default();
        (self.text, self.timer, self.at.line(), self.at.column()).hash(&mut hasher);
        hasher.finish()
    }

    fn is(self, site: &Site) -> bool {
        let Source::Label { text, file, line, column, usage, overflow } = site.source else { return false };
        (text, line, column, usage, overflow)
            == (self.text, self.at.line(), self.at.column(), self.usage, self.overflow)
            && site.timer == self.timer
            && (std::ptr::eq(file, self.at.file()) || file == self.at.file())
    }
}

/// Sites by the hash of their label. One that collides takes the next number.
pub struct LabelCache(Map<u64, &'static Site>);

impl LabelCache {
    pub const fn new() -> Self {
        Self(Map::new())
    }

    /// The site, or the key at which it belongs.
    fn find(&self, label: Label<'_>) -> Result<&'static Site, u64> {
        let mut key = label.hash();
        loop {
            match self.0.get(&key) {
                Some(site) if label.is(site) => return Ok(site),
                Some(_) => key = key.wrapping_add(1),
                None => return Err(key),
            }
        }
    }

    /// For a record's cache, which holds some of the sites that `shared` gives.
    pub fn get(
        &mut self,
        label: Label<'_>,
        shared: fn(Label<'_>) -> Option<&'static Site>,
    ) -> Option<&'static Site> {
        let key = match self.find(label) {
            Ok(site) => return Some(site),
            Err(key) => key,
        };
        let site = shared(label)?;
        // The site that labels past the limit share is not this label's own.
        if label.is(site) {
            self.0.insert(key, site);
        }
        Some(site)
    }

    /// For the one cache that holds them all.
    pub(super) fn intern(&mut self, mut label: Label<'_>, memory: &mut Forever) -> Option<&'static Site> {
        if self.0.len() >= LABEL_LIMIT && self.find(label).is_err() {
            label = Label { text: OVERFLOW_LABEL, overflow: true, ..label };
        }
        let key = match self.find(label) {
            Ok(site) => return Some(site),
            Err(key) => key,
        };
        self.0.make_room()?;
        let Label { text, timer, at, usage, overflow } = label;
        let (text, file, line, column) = (memory.text(text)?, at.file(), at.line(), at.column());
        let timer = timer.map_or(Some(None), |name| memory.text(name).map(Some))?;
        let source = Source::Label { text, file, line, column, usage, overflow };
        let site = memory.value(Site::label(timer, source, || ()))?;
        self.0.insert(key, site).map(|()| site)
    }
}
