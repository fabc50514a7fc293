//! Numbers the rows of all threads, so that one call path has one number everywhere.

use std::sync::atomic::Ordering::Relaxed;

use super::frame::{Frame, Role, Row};
use super::lock::Lock;
use super::site::Head;
use super::system::{SysMap, SysVec, sys_map, sys_vec};

pub(super) type RowId = u32;
/// Above the top level.
pub(super) const ROOT: RowId = 0;

/// Threads that come and go may each take new paths. Past this many rows, those share overflow rows.
const ROW_LIMIT: RowId = 1_000_000;

pub(super) static PATHS: Lock<Paths> = Lock::new(Paths { all: sys_vec(), firsts: sys_map(), next: ROOT + 1 });

pub(super) struct Paths {
    /// In the order of their numbers, so each comes after its parent.
    all: SysVec<Path>,
    firsts: SysMap<(RowId, usize, bool, bool), RowId>,
    next: RowId,
}

/// A frame, whichever thread it is on.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub parent: RowId,
    pub site: &'static Head,
    /// The number of slot zero. The other slots follow.
    pub first: RowId,
    pub is_overlay: bool,
    pub is_overflow: bool,
}

impl Paths {
    fn number(&mut self, parent: RowId, frame: &Frame) -> RowId {
        let is_overlay = matches!(frame.role, Role::Overlay(_));
        let mut key = (parent, frame.site.address(), is_overlay, false);
        if frame.is_overflow || self.next >= ROW_LIMIT && !self.firsts.contains_key(&key) {
            key = (ROOT, key.1, false, true);
        }
        *self.firsts.entry(key).or_insert_with(|| {
            let (first, (parent, _, is_overlay, is_overflow)) = (self.next, key);
            self.all.push(Path { parent, site: frame.site, first, is_overlay, is_overflow });
            self.next += frame.rows.len() as RowId;
            first
        })
    }
}

/// Any thread may call this, while the row's record lasts.
#[inline]
pub(super) fn id(row: &Row) -> RowId {
    let frame = row.frame();
    if frame.first_id.load(Relaxed) == Frame::NO_ID {
        number(frame);
    }
    frame.first_id.load(Relaxed) + row.detail.slot
}

#[cold]
fn number(frame: &'static Frame) {
    let mut unnumbered = sys_vec();
    let upward = std::iter::successors(Some(frame), |frame| Some(frame.parent.frame()));
    // A root has its number from the start.
    unnumbered.extend(upward.take_while(|frame| frame.first_id.load(Relaxed) == Frame::NO_ID));
    let mut paths = PATHS.lock();
    for frame in unnumbered.iter().rev() {
        let parent = frame.parent.frame().first_id.load(Relaxed) + frame.parent.detail.slot;
        frame.first_id.store(paths.number(parent, frame), Relaxed);
    }
}

/// The path that a row is in, and its slot there.
pub(super) fn locate(id: RowId) -> Option<(Path, usize)> {
    let paths = PATHS.lock();
    let path = *paths.all.get(paths.all.partition_point(|path| path.first <= id).checked_sub(1)?)?;
    let slot = (id - path.first) as usize;
    (slot < path.site.drops.len()).then_some((path, slot))
}
