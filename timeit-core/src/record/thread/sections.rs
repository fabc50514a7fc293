//! Labelled sections: opening and closing them, and where probes go while a guard is open.
//!
//! A body's probes name fixed rows. While a guard is open they are routed to an overlay, a second
//! frame of the same site under the section. Guards may close in any order, or never.

use super::open::{NEARBY, Newest, Open, OpenSections, SectionKey};
use super::record::{Mode, Record};
use crate::record::sys::Handle;
use crate::record::tree::{Count, Frame, Role, Row, Site, TimerState, Usage};

impl OpenSections {
    /// The innermost guard that takes this body's statements under its label.
    fn guard_of(&self, body: Handle<Frame>) -> Option<u32> {
        let covers = |open: &Open| open.covered() == Some(body);
        body.has_open_sections().then(|| self.nearby().find(|(_, open)| covers(open)))?.map(|guard| guard.0)
    }

    /// The row that stands for `row`, given the sections that are open now.
    fn route(&mut self, record: &Record, mut row: Handle<Row>) -> Handle<Row> {
        loop {
            let frame = row.frame();
            match frame.role {
                Role::Section if !frame.has_open_sections() => row = frame.parent,
                Role::Overlay(body) => row = body.rows.at(row.slot()),
                Role::Function | Role::Future => {
                    let Some(guard) = self.guard_of(frame).map(|index| &mut self[index]) else { return row };
                    if guard.overlay.is_none()
                        && let Ok(mut tree) = record.tree.try_borrow_mut()
                    {
                        guard.overlay = tree.callee(guard.row, frame.site, Role::Overlay(frame));
                    }
                    return guard.overlay.map_or(row, |overlay| overlay.rows.at(row.slot()));
                }
                _ => return row,
            }
        }
    }

    /// Puts a section that is off the stack back on it, under `outer`, and returns its new row.
    fn reopen(&mut self, record: &Record, index: u32, outer: Handle<Row>) -> Handle<Row> {
        let open = self[index];
        let frame = record.callee(outer, open.row.frame().site, Role::Section);
        let row = frame.map_or(open.row, |frame| frame.rows.at(0));
        self[index] = Open { row, outer, body: self.body_at(outer), overlay: None, ..open };
        self.link(index);
        row
    }

    /// Moves the sections inside this one out of it. Returns it, and where the current row now is.
    #[cold]
    fn close_out_of_order(&mut self, record: &Record, index: u32) -> (Open, Handle<Row>) {
        let (mut inner, mut count, mut current) = ([0; NEARBY], 0, record.current());
        for (other, _) in self.nearby().take_while(|&(other, _)| other != index) {
            (inner[count], count) = (other, count + 1);
        }
        let above = self.above(index);
        let closed = *self.remove(index);
        // When there are this many, they belong to other tasks. They stay where they are, or each close would move them all.
        if count == NEARBY {
            if let Some(above) = above.filter(|&above| self[above].outer == closed.row) {
                self[above].outer = closed.outer;
            }
            return (closed, current);
        }
        inner[..count].iter().for_each(|&index| self.unlink(index));
        let (mut former, mut moved) = (closed.row, self.route(record, closed.outer));
        for &index in inner[..count].iter().rev() {
            let open = self[index];
            let outer = if open.outer == former { moved } else { self.route(record, open.outer) };
            (former, moved) = (open.row, self.reopen(record, index, outer));
            if current == former {
                current = moved;
                // In `guard = section(next)` the new one opens first, but never ran inside the old.
                if record.mark.tick() == open.started && record.current() == former && former.calls() > 0 {
                    former.add_calls(1u64.wrapping_neg());
                    moved.add_calls(1);
                    record.set_current(moved);
                }
            }
        }
        (closed, current)
    }
}

impl Record {
    #[inline]
    pub fn routed(&self, row: Handle<Row>) -> Handle<Row> {
        if row.frame().is_routed() { self.route(row) } else { row }
    }

    #[inline(never)]
    fn route(&self, row: Handle<Row>) -> Handle<Row> {
        self.sections.stack().map_or(row, |mut sections| sections.route(self, row))
    }

    #[inline]
    pub(super) fn body_is_called(&self, frame: Handle<Frame>) {
        if frame.has_open_sections()
            && let Some(mut sections) = self.sections.stack()
            && let Some(guard) = sections.guard_of(frame)
        {
            sections[guard].inner_calls += 1;
        }
    }

    /// Ends the sections whose guards outlive the body that opened them.
    #[inline]
    pub(super) fn body_returns(&self) {
        if self.current().frame().is_routed()
            && let Some(mut sections) = self.sections.stack()
            && let Some(body) = sections.body_at(self.current())
        {
            while let Some(guard) = sections.guard_of(body) {
                if let Some(fewer) = sections[guard].inner_calls.checked_sub(1) {
                    sections[guard].inner_calls = fewer;
                    break;
                }
                let Open { row, started, .. } = *sections.remove(guard);
                self.add_duration(row.frame(), started, self.clock().now().saturating_sub(started));
            }
        }
    }

    /// The row of a label under the current row, unless its timer is disabled.
    #[inline(always)]
    fn label_row(&self, site: &'static Site) -> Option<Handle<Row>> {
        let row = match self.current().callees.get(site, site.hint()) {
            Some(row) => row,
            None if self.records() => self.callee(self.current(), site, Role::Section)?.rows.at(0),
            None => return None,
        };
        let timer = if site.timer().is_some() { row.frame().own_timer() } else { TimerState::default() };
        (timer.is_enabled() || self.mode == Mode::Measuring).then_some(row)
    }

    /// Opens a section in the commonest case, with no function call. In any other it opens nothing.
    #[inline(always)]
    pub fn try_quick_open(&self, site: &'static Site) -> Option<SectionKey> {
        let outer = self.current();
        let row = outer.callees.get(site, site.hint())?;
        if !site.is_plain_label() || !TimerState::default().is_enabled() {
            return None;
        }
        let key = self.sections.spare_key()?;
        let started = self.try_quick_border(row)?;
        row.add_calls(1);
        self.sections.set_newest(key, Newest { row, outer, task: self.tasks.innermost().key, started });
        Some(key)
    }

    pub fn open_section(&self, site: &'static Site) -> Option<SectionKey> {
        let (outer, row, task) = (self.current(), self.label_row(site)?, self.tasks.innermost().key);
        let mut sections = self.sections.stack()?;
        let key = sections.next_key()?;
        let started = self.switch_at_border(row);
        row.add_calls(1);
        if site.usage() == Some(Usage::Guard) {
            let body = sections.body_at(outer);
            sections.push(key, Open { row, outer, body, task, started, is_guard: true, ..Open::VACANT });
        } else {
            self.sections.set_newest(key, Newest { row, outer, task, started });
        }
        Some(key)
    }

    /// Closes a section in the commonest case, with no function call. In any other it changes nothing.
    #[inline(always)]
    pub fn try_quick_close(&self, key: SectionKey) -> Option<()> {
        let Newest { row, outer, started, .. } =
            self.sections.newest(key).filter(|it| it.row == self.current())?;
        let durations = row.frame().durations;
        let [durations] = &*durations else { return None };
        let now = self.try_quick_border(outer)?;
        self.sections.close_newest();
        self.add_for_timer(durations, TimerState::default(), started, now.saturating_sub(started));
        Some(())
    }

    pub fn close_section(&self, key: SectionKey) {
        let Some(mut sections) = self.sections.stack() else { return };
        let Some(index) = sections.find_to_close(key) else { return };
        let (row, started, mut next) = if sections.is_top(index) {
            let Open { row, outer, started, .. } = *sections.remove(index);
            (row, started, if self.current() == row { outer } else { self.current() })
        } else {
            let (closed, next) = sections.close_out_of_order(self, index);
            (closed.row, closed.started, next)
        };
        if next.frame().is_routed() {
            next = sections.route(self, next);
        }
        self.add_duration(row.frame(), started, self.switch_at_border(next).saturating_sub(started));
    }

    /// Adds one call that was timed elsewhere to a label under the current row.
    pub fn add_measurement(&self, site: &'static Site, nanos: u64, bytes: u64) {
        let Some(row) = self.label_row(site) else { return };
        let (detail, now) = (row.detail, self.clock().now());
        row.note_first_run(now, self.mode == Mode::Recording);
        row.add_calls(1);
        for (count, amount) in [(Count::Ticks, nanos), (Count::AllocBytes, bytes)] {
            detail.add(count, amount.min(u64::MAX - detail.get(count)));
        }
        self.add_duration(row.frame(), now, nanos);
    }

    /// Opens a future's sections again, in `frame`, where it now runs. Returns the innermost's row.
    #[cold]
    pub fn unpark(&self, task: usize, frame: Handle<Frame>) -> Option<Handle<Row>> {
        let mut sections = self.sections.stack()?;
        let mut innermost = None;
        while let Some(index) = sections.unpark(task) {
            let Open { outer, started: has_run, .. } = sections[index];
            let outer = match (outer.frame().role, innermost) {
                (Role::Section, Some(section)) => section,
                _ => sections.route(self, frame.rows.try_at(outer.slot()).unwrap_or(frame.rows.at(0))),
            };
            sections[index].started = self.clock().now().saturating_sub(has_run);
            innermost = Some(sections.reopen(self, index, outer));
        }
        innermost
    }

    /// The slot of the row that `frame`'s body has reached, and whether a section has begun since.
    #[inline]
    pub fn slot_reached(&self, frame: Handle<Frame>) -> (usize, bool) {
        let (mut row, mut in_section) = (self.current(), false);
        if row.frame().is_routed()
            && let Some(sections) = self.sections.stack()
        {
            for (_, open) in sections.nearby() {
                if open.row == row {
                    (row, in_section) = (open.outer, true);
                }
            }
        }
        (if row.is_of(frame.site) { row.slot() } else { 0 }, in_section)
    }
}
