//! Grows a record's tree: finds or makes the frame that a call leads to.

use super::callees::Leaf;
use super::catalog;
use super::durations::{Durations, Page};
use super::frame::{Detail, FAST, Frame, Role, Row};
use super::site::{NO_SITE, Site};
use super::trial::Trial;
use crate::record::sys::{Arena, Flag, Handle, Map};

/// Past this many rows in a record, new call paths share overflow frames.
const ROW_LIMIT: usize = 250_000;
/// Likewise past this many frames on one path, since a new frame is compared with all above it.
const DEPTH_LIMIT: u16 = 1024;

#[derive(Clone, Copy)]
pub struct TreeOptions {
    /// A muted tree has one frame for each site, and its rows are fast from the start.
    pub is_muted: bool,
    /// Whether blocks have no tags, so that the allocator only counts.
    pub only_counts: bool,
}

pub struct Tree {
    /// By the addresses of the calling row and the site. The first is zero for an overflow frame. For an
    /// overlay it has one added, so that it differs from a recursive call under the same section.
    frames: Map<(usize, usize), Handle<Frame>>,
    /// Rows and leaves have their own arenas, so that probes touch few pages.
    hot: Arena,
    leaves: Arena,
    cold: Arena,
    root: Handle<Row>,
    last: Option<Handle<Frame>>,
    rows_left: usize,
    options: TreeOptions,
}

impl Tree {
    pub const fn empty() -> Self {
        Self {
            frames: Map::new(),
            hot: Arena::new(),
            leaves: Arena::new(),
            cold: Arena::new(),
            root: Row::none(),
            last: None,
            rows_left: 0,
            options: TreeOptions { is_muted: true, only_counts: false },
        }
    }

    pub fn new(options: TreeOptions) -> Option<Self> {
        let rows_left = if options.is_muted { 0 } else { ROW_LIMIT };
        let mut tree = Self { rows_left, options, ..Self::empty() };
        tree.root = tree.grow(Row::none(), &NO_SITE, Role::Root, false)?.rows.at(0);
        Some(tree)
    }

    /// About how many frames it has.
    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub const fn root(&self) -> Handle<Row> {
        self.root
    }

    /// The frame that an earlier call of `site` from `caller` had.
    #[inline]
    pub fn known_callee(&self, caller: Handle<Row>, site: &Site) -> Option<Handle<Frame>> {
        self.frames.get(&(caller.pointer().addr().get(), site.address())).copied()
    }

    /// The frame for a call of `site` from `caller`. A recursive call gets the frame that is open above it.
    pub fn callee(&mut self, caller: Handle<Row>, site: &'static Site, role: Role) -> Option<Handle<Frame>> {
        let is_overlay = matches!(role, Role::Overlay(_));
        let key = (caller.pointer().addr().get() + usize::from(is_overlay), site.address());
        if let Some(&frame) = self.frames.get(&key) {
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

    fn overflow(&mut self, site: &'static Site, role: Role) -> Option<Handle<Frame>> {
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
        parent: Handle<Row>,
        site: &'static Site,
        role: Role,
        is_overflow: bool,
    ) -> Option<Handle<Frame>> {
        let (slots, is_root) = (site.drops.len(), matches!(role, Role::Root));
        let TreeOptions { is_muted, only_counts } = self.options;
        let timer = match site.timer {
            None => None,
            name => Some(catalog::timer_named(name)?),
        };
        catalog::pin(std::ptr::from_ref(site).cast());
        let times_calls = !is_muted && !matches!(role, Role::Root | Role::Overlay(_));
        let timers = if times_calls { 1 + usize::from(timer.is_some()) } else { 0 };
        let calls = if is_muted { FAST } else { 0 };
        let details = self.cold.slice(slots, |slot| Detail::new(slot as u32, timer.is_some()))?;
        let rows = self.hot.slice(slots, |slot| Row::new(site, details.at(slot), calls))?;
        let durations = self.cold.slice(timers, |_| Durations::new())?;
        let frame = self.cold.value(Frame {
            root: if is_root { rows.at(0) } else { self.root },
            timer,
            durations,
            depth: parent.frame().depth + 1,
            is_overflow,
            times_calls: Flag::new(times_calls),
            ..Frame::new(site, rows, parent, role)
        })?;
        for (row, &is_drop) in rows.each().zip(site.drops) {
            let drop_root = parent.detail.drop_root().or((is_drop != 0).then_some(row));
            row.detail.attach(frame, drop_root, only_counts);
            row.detail.fuses().set(is_muted);
        }
        if let Some(last) = self.last.replace(frame) {
            last.next.publish(frame);
        }
        self.rows_left = self.rows_left.saturating_sub(slots);
        Some(frame)
    }

    /// From now on the calls of this function from `caller` are only counted.
    pub fn fuse(&mut self, frame: Handle<Frame>, caller: &Row) -> Option<()> {
        let leaf = frame.leaf().or_else(|| self.leaves.value(Leaf::new(frame.site)))?;
        frame.leaf.publish(leaf);
        frame.rows.at(0).detail.is_fused().set(true);
        caller.callees.remember_leaf(frame.site, leaf);
        Some(())
    }

    pub fn keep_trial(&mut self, trial: Trial) -> Option<Handle<Trial>> {
        self.cold.value(trial)
    }

    pub fn keep_page(&mut self, page: Page) -> Option<Handle<Page>> {
        self.cold.value(page)
    }
}

fn open_frame(caller: Handle<Row>, site: &'static Site) -> Option<Handle<Frame>> {
    std::iter::successors(Some(caller.frame()), |frame| Some(frame.parent.frame()))
        .take_while(|frame| !matches!(frame.role, Role::Root))
        .find(|frame| std::ptr::eq(frame.site, site) && !matches!(frame.role, Role::Overlay(_)))
}
