//! Gives each label that is made at run time a site.

use std::hash::{Hash, Hasher};
use std::panic::Location;

use super::ON;
use super::lifecycle::started;
use super::lock::Lock;
use super::site::{Head, Source, Usage};
use super::system::{Forever, SysMap, sys_map};
use super::thread::Mode;
use crate::hash::QuickHasher;

/// Past this many labels, the new ones of a line share a site.
const LABEL_LIMIT: usize = 250_000;
const OVERFLOW_LABEL: &str = "(other labels)";

/// By the hash of a `Wanted`. A site that collides takes the next number.
pub(super) type LabelCache = SysMap<u64, &'static Head>;

pub(super) static LABELS: Lock<(LabelCache, Forever)> = Lock::new((sys_map(), Forever::new()));

#[derive(Clone, Copy)]
struct Wanted<'a> {
    text: &'a str,
    timer: Option<&'static str>,
    at: &'static Location<'static>,
    usage: Usage,
    overflow: bool,
}

impl Wanted<'_> {
    fn hash(self) -> u64 {
        let mut hasher = QuickHasher::default();
        (self.text, self.timer, self.at.line(), self.at.column()).hash(&mut hasher);
        hasher.finish()
    }

    fn is(self, site: &Head) -> bool {
        let Source::Label { text, file, line, column, usage, overflow } = site.source else { return false };
        (text, line, column, usage, overflow)
            == (self.text, self.at.line(), self.at.column(), self.usage, self.overflow)
            && site.timer == self.timer
            && (std::ptr::eq(file, self.at.file()) || file == self.at.file())
    }

    /// The site, or the key at which it belongs.
    fn find(self, sites: &LabelCache) -> Result<&'static Head, u64> {
        let mut key = self.hash();
        loop {
            match sites.get(&key) {
                Some(site) if self.is(site) => return Ok(site),
                Some(_) => key = key.wrapping_add(1),
                None => return Err(key),
            }
        }
    }

    fn intern(self) -> &'static Head {
        let (sites, memory) = &mut *LABELS.lock();
        let mut wanted = self;
        if sites.len() >= LABEL_LIMIT && self.find(sites).is_err() {
            wanted = Self { text: OVERFLOW_LABEL, overflow: true, ..self };
        }
        wanted.find(sites).unwrap_or_else(|key| {
            let Self { text, timer, at, usage, overflow } = wanted;
            let (text, file, line, column) = (memory.text(text), at.file(), at.line(), at.column());
            let source = Source::Label { text, file, line, column, usage, overflow };
            let site = memory.value(Head { drops: &[0], timer, source });
            sites.insert(key, site);
            site
        })
    }
}

/// The site of `text` as used at `at`, or `None` if nothing is ever recorded.
#[inline]
pub(crate) fn label(
    text: &str,
    timer: Option<&'static str>,
    at: &'static Location<'static>,
    usage: Usage,
) -> Option<&'static Head> {
    if ON { site_of(Wanted { text, timer, at, usage, overflow: false }) } else { None }
}

fn site_of(wanted: Wanted<'_>) -> Option<&'static Head> {
    let thread = started();
    if !thread.records() {
        // A future made here may be polled where it is recorded.
        return (thread.mode == Mode::Silent && wanted.usage == Usage::Future).then(|| wanted.intern());
    }
    let mut cache = thread.labels.try_borrow_mut().ok()?;
    Some(wanted.find(&cache).unwrap_or_else(|key| {
        let site = wanted.intern();
        if wanted.is(site) {
            cache.insert(key, site);
        }
        site
    }))
}
