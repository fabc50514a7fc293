//! What has one identity in the whole process: call paths, labels and timers.

use std::ffi::c_void;

use super::frame::{Frame, Row};
use super::labels::{Label, LabelCache};
use super::paths::{Path, Paths, RowId};
use super::site::Site;
use super::timer::TimerState;
use crate::record::sys::{Flag, Forever, Handle, Lock, Map, Rank, RawLock, os};

struct Catalog {
    entries: Lock<Entries>,
    /// Only if the recorder is in a shared library can sites be in another, which might be unloaded.
    pins_sites: Flag,
}

struct Entries {
    paths: Paths,
    labels: LabelCache,
    timers: Map<&'static str, &'static TimerState>,
    pinned: Map<usize, ()>,
    memory: Forever,
}

static CATALOG: Catalog = Catalog {
    entries: Lock::new(
        Rank::Catalog,
        Entries {
            paths: Paths::new(),
            labels: LabelCache::new(),
            timers: Map::new(),
            pinned: Map::new(),
            memory: Forever::new(),
        },
    ),
    pins_sites: Flag::new(false),
};

pub fn raw_lock() -> &'static RawLock {
    CATALOG.entries.raw()
}

/// The number that this row's call path has in every record. Any thread may call this, while the row's record lasts.
#[inline]
pub fn row_id(row: &Row) -> Option<RowId> {
    #[cold]
    fn number(frame: Handle<Frame>) -> Option<()> {
        CATALOG.entries.lock()?.paths.number(frame)
    }

    let frame = row.frame();
    if frame.first_id.get() == Frame::NO_ID {
        if !row.is_real() {
            return None;
        }
        number(frame)?;
    }
    Some(frame.first_id.get() + row.slot() as RowId)
}

/// Puts a new record's rows under the row with this number.
pub fn number_root(root: &Row, id: RowId) {
    root.frame().first_id.set(id);
}

/// The path that a row is in, and its slot there.
pub fn locate(id: RowId) -> Option<(Path, usize)> {
    CATALOG.entries.lock()?.paths.locate(id)
}

/// `None` names the default timer.
pub fn timer_named(name: Option<&str>) -> Option<&'static TimerState> {
    let Some(name) = name else { return Some(TimerState::default()) };
    let Entries { timers, memory, .. } = &mut *CATALOG.entries.lock()?;
    timers.get(name).copied().or_else(|| {
        let state = memory.value(TimerState::new(timers.len() as u32 + 1))?;
        timers.insert(memory.text(name)?, state).map(|()| state)
    })
}

impl Label<'_> {
    /// The label's site, which is made if this is its first use in the process.
    pub fn intern(label: Label<'_>) -> Option<&'static Site> {
        pin(std::ptr::from_ref(label.at).cast());
        let Entries { labels, memory, .. } = &mut *CATALOG.entries.lock()?;
        labels.intern(label, memory)
    }
}

pub fn pin_sites_from_now() {
    CATALOG.pins_sites.set(true);
}

/// Keeps the library with this address loaded, since the catalog is about to refer to it.
pub(super) fn pin(address: *const c_void) {
    if CATALOG.pins_sites.get()
        && let Some(mut entries) = CATALOG.entries.lock()
        && !entries.pinned.contains_key(&address.addr())
    {
        entries.pinned.insert(address.addr(), ());
        drop(entries);
        os::keep_loaded(address);
    }
}
