//! The labelled sections that are open on a thread: a stack that any of them can leave at once.

use std::cell::{Cell, RefCell, RefMut};
use std::num::NonZero;
use std::ops::{Index, IndexMut};

use crate::record::sys::{Handle, List, Map};
use crate::record::tree::{Frame, Role, Row};

/// Only a program that leaks guards has this many open sections. The oldest is then forgotten for each new one.
const LIMIT: usize = 500_000;
/// A search stops this far down the stack, which tasks that hold guards can make very deep.
pub(super) const NEARBY: usize = 32;
const NONE: u32 = u32::MAX;

/// Names an open section, and nothing once that is closed.
/// It is one word, so that it is passed in a register: a number that is never zero, then an index.
#[derive(Clone, Copy, PartialEq)]
pub struct SectionKey(NonZero<u64>);

impl SectionKey {
    pub const NONE: Self = Self(NonZero::<u64>::MAX);

    #[inline(always)]
    fn index(self) -> u32 {
        self.0.get() as u32
    }

    #[inline(always)]
    fn number(self) -> u32 {
        (self.0.get() >> 32) as u32
    }
}

#[derive(Clone, Copy)]
pub(super) struct Open {
    pub row: Handle<Row>,
    /// The row that was current before.
    pub outer: Handle<Row>,
    /// The annotated body that was running.
    pub body: Option<Handle<Frame>>,
    pub overlay: Option<Handle<Frame>>,
    /// The key of the future that was being polled.
    pub task: usize,
    /// The tick at which it opened. While its future is suspended, the ticks that it had run by then.
    pub started: u64,
    /// Recursive calls of `body` that began since, and are still running.
    pub inner_calls: u32,
    pub is_guard: bool,
}

impl Open {
    pub const VACANT: Self = Self {
        row: Row::none(),
        outer: Row::none(),
        body: None,
        overlay: None,
        task: 0,
        started: 0,
        inner_calls: 0,
        is_guard: false,
    };

    /// The body whose statements go under its label.
    #[inline]
    pub fn covered(&self) -> Option<Handle<Frame>> {
        self.body.filter(|_| self.is_guard)
    }
}

/// All the open sections of a record.
pub(super) struct Sections {
    /// The innermost is kept here until something needs the stack, since most close before anything does.
    newest: Cell<Newest>,
    newest_key: Cell<Option<SectionKey>>,
    /// The key of the last one that closed without having been on the stack. The next can use it again.
    spare_key: Cell<Option<SectionKey>>,
    stack: RefCell<OpenSections>,
}

/// The fields of [`Open`] that a `timeit!` needs.
#[derive(Clone, Copy)]
pub(super) struct Newest {
    pub row: Handle<Row>,
    pub outer: Handle<Row>,
    pub task: usize,
    pub started: u64,
}

impl Sections {
    pub const fn new() -> Self {
        let newest = Cell::new(Newest { row: Row::none(), outer: Row::none(), task: 0, started: 0 });
        Self {
            newest,
            newest_key: Cell::new(None),
            spare_key: Cell::new(None),
            stack: RefCell::new(OpenSections::new()),
        }
    }

    /// The stack, with every open section on it. `None` in a signal handler that has interrupted its use.
    #[inline(always)]
    pub fn stack(&self) -> Option<RefMut<'_, OpenSections>> {
        let mut stack = self.stack.try_borrow_mut().ok()?;
        self.spare_key.set(None);
        if let Some(key) = self.newest_key.get() {
            self.push_newest(&mut stack, key);
        }
        Some(stack)
    }

    #[inline(never)]
    fn push_newest(&self, stack: &mut OpenSections, key: SectionKey) {
        let Newest { row, outer, task, started } = self.newest.get();
        stack.push(key, Open { row, outer, body: stack.body_at(outer), task, started, ..Open::VACANT });
        self.newest_key.set(None);
    }

    /// The key for a new section, if it can be kept off the stack with no further work.
    #[inline(always)]
    pub fn spare_key(&self) -> Option<SectionKey> {
        self.spare_key.get()
    }

    #[inline(always)]
    pub fn set_newest(&self, key: SectionKey, section: Newest) {
        self.spare_key.set(None);
        self.newest.set(section);
        self.newest_key.set(Some(key));
    }

    /// The section with this key, unless it is on the stack or closed.
    #[inline(always)]
    pub fn newest(&self, key: SectionKey) -> Option<Newest> {
        (self.newest_key.get() == Some(key)).then(|| self.newest.get())
    }

    #[inline(always)]
    pub fn close_newest(&self) {
        self.spare_key.set(self.newest_key.take());
    }
}

struct Entry {
    open: Open,
    /// Zero once it is closed.
    number: u32,
    below: u32,
    /// For an entry that is vacant or parked, this is the next of its list.
    above: u32,
    is_parked: bool,
}

pub(super) struct OpenSections {
    entries: List<Entry>,
    bottom: u32,
    top: u32,
    vacant: u32,
    opened: u32,
    /// The sections of a suspended future are parked off the stack. This has the outermost, by the future's key.
    parked: Map<usize, u32>,
}

impl Index<u32> for OpenSections {
    type Output = Open;

    #[inline]
    fn index(&self, index: u32) -> &Open {
        &self.entries[index as usize].open
    }
}

impl IndexMut<u32> for OpenSections {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut Open {
        &mut self.entries[index as usize].open
    }
}

impl OpenSections {
    const fn new() -> Self {
        Self { entries: List::new(), bottom: NONE, top: NONE, vacant: NONE, opened: 0, parked: Map::new() }
    }

    #[inline]
    fn entry(&mut self, index: u32) -> Option<&mut Entry> {
        self.entries.get_mut(index as usize)
    }

    /// The top few, innermost first.
    #[inline]
    pub fn nearby(&self) -> impl Iterator<Item = (u32, &Open)> {
        let at = |index: u32| self.entries.get(index as usize).map(|entry| (index, entry));
        let downward = std::iter::successors(at(self.top), move |(_, entry)| at(entry.below));
        downward.take(NEARBY).map(|(index, entry)| (index, &entry.open))
    }

    /// The annotated body that is running while `row` is current.
    #[inline]
    pub fn body_at(&self, row: Handle<Row>) -> Option<Handle<Frame>> {
        match row.frame().role {
            Role::Root => None,
            Role::Function | Role::Future => Some(row.frame()),
            Role::Overlay(body) => Some(body),
            Role::Section => self.nearby().find(|(_, open)| open.row == row)?.1.body,
        }
    }

    pub fn above(&self, index: u32) -> Option<u32> {
        Some(self.entries[index as usize].above).filter(|&above| above != NONE)
    }

    #[inline]
    pub fn is_top(&self, index: u32) -> bool {
        self.top == index
    }

    /// The key of the next section, which must be pushed before anything else changes, or not at all.
    #[inline(always)]
    pub fn next_key(&mut self) -> Option<SectionKey> {
        if self.vacant == NONE {
            self.make_room()?;
        }
        self.opened = self.opened.checked_add(1).unwrap_or(1);
        NonZero::new(u64::from(self.opened) << 32 | u64::from(self.vacant)).map(SectionKey)
    }

    #[inline(always)]
    pub fn push(&mut self, key: SectionKey, open: Open) {
        let entry = &mut self.entries[key.index() as usize];
        self.vacant = entry.above;
        (entry.open, entry.number) = (open, key.number());
        self.link(key.index());
    }

    #[cold]
    fn make_room(&mut self) -> Option<()> {
        if self.entries.len() < LIMIT {
            self.entries.push(Entry {
                open: Open::VACANT,
                number: 0,
                below: NONE,
                above: NONE,
                is_parked: false,
            })?;
            self.vacant = self.entries.len() as u32 - 1;
            return Some(());
        }
        (self.bottom != NONE).then(|| _ = self.remove(self.bottom))
    }

    /// Puts an entry that is not on the stack on its top.
    #[inline(always)]
    pub fn link(&mut self, index: u32) {
        let below = std::mem::replace(&mut self.top, index);
        match self.entry(below) {
            Some(below) => below.above = index,
            None => self.bottom = index,
        }
        let entry = &mut self.entries[index as usize];
        (entry.below, entry.above, entry.is_parked) = (below, NONE, false);
        entry.open.row.frame().add_open_sections(1);
        if let Some(body) = entry.open.covered() {
            body.add_open_sections(1);
            body.route();
        }
    }

    #[inline(always)]
    pub fn unlink(&mut self, index: u32) {
        let Entry { ref open, below, above, .. } = self.entries[index as usize];
        open.row.frame().add_open_sections(-1);
        if let Some(body) = open.covered() {
            body.add_open_sections(-1);
        }
        match self.entry(below) {
            Some(below) => below.above = above,
            None => self.bottom = above,
        }
        match self.entry(above) {
            Some(above) => above.below = below,
            None => self.top = below,
        }
    }

    #[inline(always)]
    fn vacate(&mut self, index: u32) {
        let entry = &mut self.entries[index as usize];
        (entry.number, entry.above) = (0, std::mem::replace(&mut self.vacant, index));
    }

    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> &Open {
        self.unlink(index);
        self.vacate(index);
        &self[index]
    }

    /// Where the section is, if it is on the stack. A parked one is forgotten.
    #[inline]
    pub fn find_to_close(&mut self, key: SectionKey) -> Option<u32> {
        let entry = self.entry(key.index()).filter(|entry| entry.number == key.number())?;
        if entry.is_parked {
            entry.number = 0;
            return None;
        }
        Some(key.index())
    }

    /// Whether the innermost section is this future's.
    #[inline]
    pub fn has_on_top(&self, task: usize) -> bool {
        self.top != NONE && self[self.top].task == task
    }

    /// Takes a future's sections off the top of the stack, and tells whether it had any. They are
    /// kept for [`unpark`](Self::unpark) if it was suspended, at the tick that `suspended_at` gives.
    pub fn park(&mut self, task: usize, suspended_at: Option<u64>) -> bool {
        let mut outermost = NONE;
        while self.has_on_top(task) {
            let index = self.top;
            self.unlink(index);
            let entry = &mut self.entries[index as usize];
            entry.open.started = suspended_at.unwrap_or(0).saturating_sub(entry.open.started);
            (entry.above, entry.is_parked, outermost) = (outermost, true, index);
        }
        if outermost != NONE {
            // A future that was leaked may have had the same address.
            while let Some(stale) = self.unpark(task) {
                self.vacate(stale);
            }
            if suspended_at.is_none() || self.parked.insert(task, outermost).is_none() {
                self.vacate_list(outermost);
            }
        }
        outermost != NONE
    }

    fn vacate_list(&mut self, mut index: u32) {
        while let Some(next) = self.entry(index).map(|entry| entry.above) {
            self.vacate(index);
            index = next;
        }
    }

    /// The outermost of a future's parked sections, which the caller must [`link`](Self::link).
    pub fn unpark(&mut self, task: usize) -> Option<u32> {
        loop {
            let outermost = self.parked.get_mut(&task)?;
            let index = *outermost;
            let entry = &self.entries[index as usize];
            *outermost = entry.above;
            if entry.above == NONE {
                self.parked.remove(&task);
            }
            if entry.number != 0 {
                return Some(index);
            }
            self.vacate(index);
        }
    }
}
