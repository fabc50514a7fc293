//! Grows a record's tree: finds or makes the frame that a call leads to.

use std::ops::Range;

use super::callees::Leaf;
use super::catalog;
use super::durations::{Durations, Page};
use super::frame::{Detail, FAST, Frame, NO_FRAME, NO_ROW, Role, Row};
use super::site::{NO_SITE, Site};
use super::trial::Trial;
use crate::record::sys::{Arena, Flag, Map};

/// Past this many rows in a record, new call paths share overflow frames.
const ROW_LIMIT: usize = 250_000;
/// Likewise past this many frames on one path, since a new frame is compared with all above it.
const DEPTH_LIMIT: u16 = 1024;

/// What kind of tree to grow.
#[derive(Clone, Copy)]
pub struct Planting {
    /// A muted tree has one frame for each site, and its rows are fast from the start.
    pub is_muted: bool,
    /// Whether blocks have no tags, so that the allocator only counts.
    pub only_counts: bool,
}

pub struct Tree {
    /// By the addresses of the calling row and the site. An overflow frame has no calling row, and
    /// an overlay's is one more than its section's.
    frames: Map<(usize, usize), &'static Frame>,
    /// Rows and leaves have their own arenas, so that probes touch few pages.
    hot: Arena,
    leaves: Arena,
    cold: Arena,
    root: &'static Row,
    last: &'static Frame,
    rows_left: usize,
    planting: Planting,
}

impl Tree {
    pub const fn unplanted() -> Self {
        Self {
            frames: Map::new(),
            hot: Arena::new(),
            leaves: Arena::new(),
            cold: Arena::new(),
            root: &NO_ROW,
            last: &NO_FRAME,
            rows_left: 0,
            planting: Planting { is_muted: true, only_counts: false },
        }
    }

    /// # Safety
    /// The tree's rows and frames must not be used after it is dropped.
    pub unsafe fn new(planting: Planting) -> Option<Self> {
        let rows_left = if planting.is_muted { 0 } else { ROW_LIMIT };
        let mut tree = Self { rows_left, planting, ..Self::unplanted() };
        tree.root = &tree.grow(&NO_ROW, &NO_SITE, Role::Root, false)?.rows[0];
        Some(tree)
    }

    /// About how many frames it has.
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub const fn root(&self) -> &'static Row {
        self.root
    }

    /// The frame that an earlier call of `site` from `caller` had.
    #[inline]
    pub fn known_callee(&self, caller: &Row, site: &Site) -> Option<&'static Frame> {
        self.frames.get(&(std::ptr::from_ref(caller).addr(), site.address())).copied()
    }

    /// The frame for a call of `site` from `caller`. A site that is already open above it folds.
    pub fn callee(
        &mut self,
        caller: &'static Row,
        site: &'static Site,
        role: Role,
    ) -> Option<&'static Frame> {
        let is_overlay = matches!(role, Role::Overlay(_));
        let key = (std::ptr::from_ref(caller).addr() + usize::from(is_overlay), site.address());
        if let Some(frame) = self.frames.get(&key) {
            return Some(frame);
        }
        // Labels made at run time could otherwise fill the map with edges to overflow frames.
        let is_remembered = self.frames.len() < ROW_LIMIT * 3 / 2;
        if is_remembered {
            self.frames.make_room()?;
        }
        let has_room = is_remembered && self.rows_left > 0 && caller.frame().depth < DEPTH_LIMIT;
        let frame = match open_frame(caller, site) {
            Some(open) if !is_overlay => {
                open.is_recursive.set(true);
                open
            }
            _ if has_room => self.grow(caller, site, role, false)?,
            _ => self.overflow(site, role)?,
        };
        if is_remembered {
            self.frames.insert(key, frame);
        }
        Some(frame)
    }

    fn overflow(&mut self, site: &'static Site, role: Role) -> Option<&'static Frame> {
        if let Role::Overlay(body) = role {
            return Some(body);
        }
        let key = (0, site.address());
        self.frames.get(&key).copied().or_else(|| {
            self.frames.make_room()?;
            let frame = self.grow(self.root, site, role, true)?;
            self.frames.insert(key, frame).map(|()| frame)
        })
    }

    fn grow(
        &mut self,
        parent: &'static Row,
        site: &'static Site,
        role: Role,
        is_overflow: bool,
    ) -> Option<&'static Frame> {
        let (slots, is_root) = (site.drops.len(), matches!(role, Role::Root));
        let Planting { is_muted, only_counts } = self.planting;
        let timer = match site.timer {
            None => None,
            name => Some(catalog::timer_named(name)?),
        };
        catalog::pin(std::ptr::from_ref(site).cast());
        let times_calls = !is_muted && !matches!(role, Role::Root | Role::Overlay(_));
        let timers = if times_calls { 1 + usize::from(timer.is_some()) } else { 0 };
        let calls = if is_muted { FAST } else { 0 };
        // SAFETY: whoever called `new` uses none of these after the tree, and so the arenas, are dropped.
        let frame = unsafe {
            let details = self.cold.slice(slots, |slot| Detail::new(slot as u32, timer.is_some()))?;
            let rows = self.hot.slice(slots, |slot| Row::new(site, &details[slot], calls))?;
            let durations = self.cold.slice(timers, |_| Durations::new())?;
            self.cold.value(Frame {
                root: if is_root { &rows[0] } else { self.root },
                timer,
                durations,
                depth: parent.frame().depth + 1,
                is_overflow,
                times_calls: Flag::new(times_calls),
                ..Frame::new(site, rows, parent, role)
            })?
        };
        for (row, &is_drop) in frame.rows.iter().zip(site.drops) {
            let (detail, drop_root) =
                (row.detail(), parent.detail().drop_root().or((is_drop != 0).then_some(row)));
            detail.frame.set(frame);
            detail.drop_root.set(drop_root.unwrap_or(&NO_ROW));
            detail.fuses().set(is_muted);
            detail.only_counts_allocs.set(only_counts);
            detail.only_counts_frees.set(only_counts && drop_root.is_none());
        }
        if !is_root {
            self.last.next.publish(frame);
        }
        self.last = frame;
        self.rows_left = self.rows_left.saturating_sub(slots);
        Some(frame)
    }

    /// From now on the calls of this function from `caller` are only counted.
    pub fn fuse(&mut self, frame: &'static Frame, caller: &Row) -> Option<()> {
        // SAFETY: as in `grow`.
        let leaf = frame.leaf().or_else(|| unsafe { self.leaves.value(Leaf::new(frame.site)) })?;
        frame.leaf.publish(leaf);
        frame.rows[0].detail().is_fused().set(true);
        caller.callees().remember_leaf(frame.site, leaf);
        Some(())
    }

    /// For a nest with these slots.
    pub fn new_trial(&mut self, slots: Range<usize>) -> Option<&'static Trial> {
        // SAFETY: as in `grow`.
        unsafe {
            let rows = self.cold.slice(slots.len(), |_| Default::default())?;
            self.cold.value(Trial::new(slots.start, rows))
        }
    }

    pub fn keep_page(&mut self, page: Page) -> Option<&'static Page> {
        // SAFETY: as in `grow`.
        unsafe { self.cold.value(page) }
    }
}

fn open_frame(caller: &'static Row, site: &'static Site) -> Option<&'static Frame> {
    std::iter::successors(Some(caller.frame()), |frame| Some(frame.parent.frame()))
        .take_while(|frame| !matches!(frame.role, Role::Root))
        .find(|frame| std::ptr::eq(frame.site, site) && !matches!(frame.role, Role::Overlay(_)))
}
