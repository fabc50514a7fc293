//! Grows a thread's tree: finds or makes the frame that a call leads to.

use std::sync::atomic::{Ordering, fence};

use super::allocator;
use super::frame::{CALLEES, Detail, FAST, Frame, NO_FRAME, NO_ROW, Role, Row};
use super::lock::Lock;
use super::site::{Head, NO_SITE, Usage};
use super::spread::Durations;
use super::system::{Arena, Forever, SysMap, sys_map};
use super::timers::TimerState;

/// Past this many rows on a thread, new call paths share overflow frames.
const ROW_LIMIT: usize = 250_000;
/// Likewise past this many frames on one path, since a new frame is compared with all above it.
const DEPTH_LIMIT: u32 = 1024;

pub(super) struct Tree {
    /// By the addresses of the calling row and the site. An overflow frame has no calling row.
    frames: SysMap<(usize, usize, bool), &'static Frame>,
    /// Rows have their own arena, so that probes touch few pages.
    hot: Arena,
    cold: Arena,
    root: &'static Row,
    last: &'static Frame,
    rows_left: usize,
    /// The `calls` of a new row.
    initial_calls: u64,
}

impl Tree {
    pub const fn unplanted() -> Self {
        Self {
            frames: sys_map(),
            hot: Arena::new(),
            cold: Arena::new(),
            root: &NO_ROW,
            last: &NO_FRAME,
            rows_left: 0,
            initial_calls: 0,
        }
    }

    /// A muted tree has one frame for each site, and its rows are fast from the start.
    ///
    /// # Safety
    /// The tree's rows and frames must not be used after it is dropped.
    pub unsafe fn new(is_muted: bool) -> (Self, &'static Row) {
        let (rows_left, initial_calls) = if is_muted { (0, FAST) } else { (ROW_LIMIT, 0) };
        let mut tree = Self { rows_left, initial_calls, ..Self::unplanted() };
        let root = &tree.grow(&NO_ROW, &NO_SITE, Role::Root, false).rows[0];
        tree.root = root;
        (tree, root)
    }

    /// The frame for a call of `site` from `caller`. A site that is already open above it folds.
    pub fn callee(&mut self, caller: &'static Row, site: &'static Head) -> &'static Frame {
        let role = match site.usage() {
            None | Some(Usage::Future) => Role::Body,
            Some(_) => Role::Section,
        };
        let frame = self.find(caller, site, role);
        let cached = |offset: usize| &caller.callees[(site.hint() + offset) % CALLEES];
        let vacant = (0..CALLEES).map(cached).find(|callee| !callee.get().first().is_real());
        vacant.unwrap_or_else(|| cached(0)).set(frame);
        frame
    }

    /// The frame for `body`'s statements while the guard of `section` is open.
    pub fn overlay(&mut self, section: &'static Row, body: &'static Frame) -> &'static Frame {
        self.find(section, body.site, Role::Overlay(body))
    }

    fn find(&mut self, caller: &'static Row, site: &'static Head, role: Role) -> &'static Frame {
        let is_overlay = matches!(role, Role::Overlay(_));
        let key = (std::ptr::from_ref(caller).addr(), site.address(), is_overlay);
        if let Some(frame) = self.frames.get(&key) {
            return frame;
        }
        let has_room = self.rows_left > 0 && caller.frame().depth < DEPTH_LIMIT;
        let frame = match open_frame(caller, site) {
            Some(open) if !is_overlay => {
                open.is_recursive.set(true);
                open
            }
            _ if has_room => self.grow(caller, site, role, false),
            _ => self.overflow(site, role),
        };
        // Labels made at run time could otherwise fill the map with edges to overflow frames.
        if self.frames.len() < ROW_LIMIT * 3 / 2 {
            self.frames.insert(key, frame);
        }
        frame
    }

    fn overflow(&mut self, site: &'static Head, role: Role) -> &'static Frame {
        if let Role::Overlay(body) = role {
            return body;
        }
        let key = (0, site.address(), false);
        self.frames.get(&key).copied().unwrap_or_else(|| {
            let frame = self.grow(self.root, site, role, true);
            self.frames.insert(key, frame);
            frame
        })
    }

    fn grow(
        &mut self,
        parent: &'static Row,
        site: &'static Head,
        role: Role,
        is_overflow: bool,
    ) -> &'static Frame {
        let slots = site.drops.len();
        let timer = site.timer.map(|name| TimerState::named(Some(name)));
        let lenses = if matches!(role, Role::Section) { 1 + usize::from(timer.is_some()) } else { 0 };
        // SAFETY: whoever called `new` uses none of these after the tree, and so the arenas, are dropped.
        let frame: &Frame = unsafe {
            let details: &[Detail] = self.cold.slice(slots, |slot| Detail::new(slot as u32));
            let rows = self.hot.slice(slots, |slot| Row::new(site, &details[slot], self.initial_calls));
            let durations = self.cold.slice(lenses, |_| Durations::default());
            let depth = parent.frame().depth + 1;
            self.cold.value(Frame {
                timer,
                depth,
                is_overflow,
                durations,
                ..Frame::new(site, rows, parent, role)
            })
        };
        let outer_drop = parent.detail.drop_root.get();
        let only_counts = allocator::only_counts();
        for (row, &is_drop) in frame.rows.iter().zip(site.drops) {
            row.detail.frame.set(frame);
            row.detail.drop_root.set(if is_drop != 0 && outer_drop.is(&NO_ROW) { row } else { outer_drop });
            row.detail.only_counts_allocs.set(only_counts);
            row.detail.only_counts_frees.set(only_counts && row.detail.drop_root.get().is(&NO_ROW));
        }
        // Snapshots reach the frame through `next` and through the thread's current row.
        fence(Ordering::Release);
        if !matches!(role, Role::Root) {
            self.last.next.set(frame);
        }
        self.last = frame;
        self.rows_left = self.rows_left.saturating_sub(slots);
        frame
    }
}

fn open_frame(caller: &'static Row, site: &'static Head) -> Option<&'static Frame> {
    std::iter::successors(Some(caller.frame()), |frame| Some(frame.parent.frame()))
        .take_while(|frame| !matches!(frame.role, Role::Root))
        .find(|frame| std::ptr::eq(frame.site, site) && !matches!(frame.role, Role::Overlay(_)))
}

pub(super) static SPARE_ROWS: Lock<(&[Row], Forever)> = Lock::new((&[], Forever::new()));

/// At least `count` rows that are never `FAST`, for the probes of a body that is not recorded.
pub(super) fn spare_rows(count: usize) -> &'static [Row] {
    static FEW: [Row; 32] = [const { Row::spare() }; 32];
    if count <= FEW.len() {
        return &FEW;
    }
    let (rows, memory) = &mut *SPARE_ROWS.lock();
    if rows.len() < count {
        *rows = memory.slice(count * 2, |_| Row::spare());
    }
    rows
}
