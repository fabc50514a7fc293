//! Numbers the rows of all records, so that one call path has one number everywhere.

use super::frame::{Frame, Role};
use super::site::Site;
use crate::record::sys::{Handle, List, Map};

pub type RowId = u32;
/// The parent of the rows at the top level.
pub const ROOT: RowId = 0;

/// Threads that come and go may each take new paths. Past this many rows, those share overflow rows.
const ROW_LIMIT: RowId = 1_000_000;

pub struct Paths {
    /// In the order of their numbers, so each comes after its parent.
    all: List<Path>,
    /// The first number of each path, by its parent, its site, `is_overlay` and `is_overflow`.
    firsts: Map<(RowId, usize, bool, bool), RowId>,
    next: RowId,
}

/// A frame, whichever record it is in.
#[derive(Clone, Copy)]
pub struct Path {
    pub parent: RowId,
    pub site: &'static Site,
    /// The number of slot zero. The other slots follow.
    pub first: RowId,
    pub is_overlay: bool,
    pub is_overflow: bool,
}

impl Paths {
    pub const fn new() -> Self {
        Self { all: List::new(), firsts: Map::new(), next: ROOT + 1 }
    }

    /// Gives the frame its number, and those above it theirs. A root has its number from the start.
    pub fn number(&mut self, frame: Handle<Frame>) -> Option<()> {
        let mut unnumbered = List::new();
        let upward = std::iter::successors(Some(frame), |frame| Some(frame.parent.frame()));
        upward
            .take_while(|frame| frame.first_id.get() == Frame::NO_ID)
            .try_for_each(|it| unnumbered.push(it))?;
        for frame in unnumbered.iter().rev() {
            let parent = frame.parent.frame().first_id.get() + frame.parent.slot() as RowId;
            frame.first_id.set(self.first_id(parent, frame)?);
        }
        Some(())
    }

    fn first_id(&mut self, parent: RowId, frame: &Frame) -> Option<RowId> {
        let mut key = (parent, frame.site.address(), matches!(frame.role, Role::Overlay(_)), false);
        if frame.is_overflow || self.next >= ROW_LIMIT && !self.firsts.contains_key(&key) {
            key = (ROOT, key.1, false, true);
        }
        self.firsts.get(&key).copied().or_else(|| {
            let (first, (parent, _, is_overlay, is_overflow)) = (self.next, key);
            self.firsts.make_room()?;
            self.all.push(Path { parent, site: frame.site, first, is_overlay, is_overflow })?;
            self.next += frame.rows.len() as RowId;
            self.firsts.insert(key, first).map(|()| first)
        })
    }

    pub fn locate(&self, id: RowId) -> Option<(Path, usize)> {
        let path = *self.all.get(self.all.partition_point(|path| path.first <= id).checked_sub(1)?)?;
        let slot = (id - path.first) as usize;
        (slot < path.site.slots()).then_some((path, slot))
    }
}
