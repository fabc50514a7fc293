//! Labelled sections: opening and closing them, and where probes go while a guard is open.
//!
//! A body's probes name fixed rows. While a guard is open they are routed to an overlay, a second
//! frame of the same site under the section. Guards may close in any order, or never.

use std::cell::{Cell, RefMut};

use super::open::{NEARBY, Open, OpenSections, SectionKey};
use super::record::{Mode, Record, Unstacked};
use crate::record::tree::{Count, Frame, Role, Row, Site, TimerState, Usage};

impl OpenSections {
    /// The annotated body that is running while `row` is current.
    #[inline]
    fn body_at(&self, row: &'static Row) -> Option<&'static Frame> {
        match row.frame().role() {
            Role::Root => None,
            Role::Function | Role::Future => Some(row.frame()),
            Role::Overlay(body) => Some(body),
            Role::Section => self.nearby().find(|(_, open)| open.row.is(row))?.1.body,
        }
    }

    /// The innermost guard that takes this body's statements under its label.
    fn guard_of(&self, body: &Frame) -> Option<u32> {
        let covers = |open: &Open| open.covered().is_some_and(|covered| covered.is(body));
        body.has_open_sections().then(|| self.nearby().find(|(_, open)| covers(open)))?.map(|guard| guard.0)
    }

    /// The row that stands for `row`, given the sections that are open now.
    fn route(&mut self, record: &Record, mut row: &'static Row) -> &'static Row {
        loop {
            let frame = row.frame();
            match frame.role() {
                Role::Section if !frame.has_open_sections() => row = frame.parent(),
                Role::Overlay(body) => row = &body.rows()[row.slot()],
                Role::Function | Role::Future => {
                    let Some(guard) = self.guard_of(frame).map(|index| &mut self[index]) else { return row };
                    if guard.overlay.is_none()
                        && let Ok(mut tree) = record.tree.try_borrow_mut()
                    {
                        guard.overlay = tree.callee(guard.row, frame.site(), Role::Overlay(frame));
                    }
                    return guard.overlay.map_or(row, |overlay| &overlay.rows()[row.slot()]);
                }
                _ => return row,
            }
        }
    }

    /// Puts a section that is off the stack back on it, under `outer`, and returns its new row.
    fn reopen(&mut self, record: &Record, index: u32, outer: &'static Row) -> &'static Row {
        let open = self[index];
        let frame = record.callee(outer, open.row.frame().site(), Role::Section);
        let row = frame.map_or(open.row, |frame| &frame.rows()[0]);
        self[index] = Open { row, outer, body: self.body_at(outer), overlay: None, ..open };
        self.link(index);
        row
    }

    /// Moves the sections inside this one out of it. Returns it, and where the current row now is.
    #[cold]
    fn close_out_of_order(&mut self, record: &Record, index: u32) -> (Open, &'static Row) {
        let (mut inner, mut count, mut current) = ([0; NEARBY], 0, record.current());
        for (other, _) in self.nearby().take_while(|&(other, _)| other != index) {
            (inner[count], count) = (other, count + 1);
        }
        let above = self.above(index);
        let closed = *self.remove(index);
        // So many are those of other tasks. They stay where they are, or each close would move them all.
        if count == NEARBY {
            if let Some(above) = above.filter(|&above| self[above].outer.is(closed.row)) {
                self[above].outer = closed.outer;
            }
            return (closed, current);
        }
        inner[..count].iter().for_each(|&index| self.unlink(index));
        let (mut former, mut moved) = (closed.row, self.route(record, closed.outer));
        for &index in inner[..count].iter().rev() {
            let open = self[index];
            let outer = if open.outer.is(former) { moved } else { self.route(record, open.outer) };
            (former, moved) = (open.row, self.reopen(record, index, outer));
            if current.is(former) {
                current = moved;
                // In `guard = section(next)` the new one opens first, but never ran inside the old.
                if record.mark.get() == open.started && record.current().is(former) && former.calls() > 0 {
                    former.marked_calls().add(1u64.wrapping_neg());
                    moved.marked_calls().add(1);
                    record.current.set(moved);
                }
            }
        }
        (closed, current)
    }
}

impl Unstacked {
    #[inline(always)]
    fn set(&self, key: SectionKey, [row, outer]: [&'static Row; 2], task: usize, started: u64) {
        self.rows[0].set(row);
        self.rows[1].set(outer);
        self.task.set(task);
        self.started.set(started);
        self.key.set(Some(key));
    }
}

impl Record {
    #[inline]
    pub fn routed(&self, row: &'static Row) -> &'static Row {
        if row.frame().is_routed() { self.route(row) } else { row }
    }

    #[inline(never)]
    fn route(&self, row: &'static Row) -> &'static Row {
        self.stack().map_or(row, |mut sections| sections.route(self, row))
    }

    #[inline]
    pub(super) fn body_is_called(&self, frame: &Frame) {
        if frame.has_open_sections()
            && let Some(mut sections) = self.stack()
            && let Some(guard) = sections.guard_of(frame)
        {
            sections[guard].inner_calls += 1;
        }
    }

    /// Ends the sections whose guards outlive the body that opened them.
    #[inline]
    pub(super) fn body_returns(&self) {
        if self.current().frame().is_routed()
            && let Some(mut sections) = self.stack()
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
    fn label_row(&self, site: &'static Site) -> Option<&'static Row> {
        let row = match self.current().callees().get(site, site.hint()) {
            Some((_, row)) => row,
            None => {
                self.records().then(|| self.callee(self.current(), site, Role::Section))??.rows().first()?
            }
        };
        let timer = if site.timer().is_some() { row.frame().own_timer() } else { TimerState::default() };
        (timer.is_enabled() || self.mode == Mode::Measuring).then_some(row)
    }

    /// The commonest case of [`open_section`](Self::open_section), which calls nothing. In any other it opens nothing.
    #[inline(always)]
    pub fn open_section_plainly(&self, site: &'static Site) -> Option<SectionKey> {
        let outer = self.current();
        let (_, row) = outer.callees().get(site, site.hint())?;
        let is_plain = site.usage() == Some(Usage::Expression) && site.timer().is_none();
        if !is_plain || !TimerState::default().is_enabled() || self.unstacked.key.get().is_some() {
            return None;
        }
        let key = self.sections.try_borrow_mut().ok()?.spare_key()?;
        let started = self.cross_border_plainly(row)?;
        row.marked_calls().add(1);
        self.unstacked.set(key, [row, outer], self.task.get().1, started);
        Some(key)
    }

    pub fn open_section(&self, site: &'static Site) -> Option<SectionKey> {
        let (outer, row, task) = (self.current(), self.label_row(site)?, self.task.get().1);
        let mut sections = self.stack()?;
        let key = sections.next_key()?;
        let started = self.switch_at_border(row);
        row.marked_calls().add(1);
        if site.usage() == Some(Usage::Guard) {
            let body = sections.body_at(outer);
            sections.push(key, Open { row, outer, body, task, started, is_guard: true, ..Open::VACANT });
        } else {
            self.unstacked.set(key, [row, outer], task, started);
        }
        Some(key)
    }

    /// All the open sections.
    #[inline(always)]
    pub(super) fn stack(&self) -> Option<RefMut<'_, OpenSections>> {
        let mut sections = self.sections.try_borrow_mut().ok()?;
        if let Some(key) = self.unstacked.key.get() {
            self.push_unstacked(&mut sections, key);
        }
        Some(sections)
    }

    #[inline(never)]
    fn push_unstacked(&self, sections: &mut OpenSections, key: SectionKey) {
        let Unstacked { rows, task, started, .. } = &self.unstacked;
        let ([row, outer], task, started) = (rows.each_ref().map(Cell::get), task.get(), started.get());
        let body = sections.body_at(outer);
        sections.push(key, Open { row, outer, body, task, started, ..Open::VACANT });
        self.unstacked.key.set(None);
    }

    /// Likewise for [`close_section`](Self::close_section).
    #[inline(always)]
    pub fn close_section_plainly(&self, key: SectionKey) -> Option<()> {
        let Unstacked { key: unstacked, rows: [row, outer], started, .. } = &self.unstacked;
        if unstacked.get() != Some(key) || !self.current().is(row.get()) {
            return None;
        }
        let frame = row.get().frame();
        let [durations] = frame.durations() else { return None };
        let now = self.cross_border_plainly(outer.get())?;
        unstacked.set(None);
        self.add_for_timer(
            durations,
            TimerState::default(),
            started.get(),
            now.saturating_sub(started.get()),
        );
        Some(())
    }

    pub fn close_section(&self, key: SectionKey) {
        let Some(mut sections) = self.stack() else { return };
        let Some(index) = sections.find_to_close(key) else { return };
        let (row, started, mut next) = if sections.is_top(index) {
            let Open { row, outer, started, .. } = *sections.remove(index);
            (row, started, if self.current().is(row) { outer } else { self.current() })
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
        let (detail, now) = (row.detail(), self.clock().now());
        row.stamp(now, self.mode == Mode::Recording);
        row.marked_calls().add(1);
        for (count, amount) in [(Count::Ticks, nanos), (Count::AllocBytes, bytes)] {
            detail.add(count, amount.min(u64::MAX - detail.get(count)));
        }
        self.add_duration(row.frame(), now, nanos);
    }

    /// Opens a future's sections again, in `frame`, where it now runs. Returns the innermost's row.
    #[cold]
    pub fn unpark(&self, task: usize, frame: &'static Frame) -> Option<&'static Row> {
        let mut sections = self.stack()?;
        let mut innermost = None;
        while let Some(index) = sections.unpark(task) {
            let Open { outer, started: has_run, .. } = sections[index];
            let outer = match (outer.frame().role(), innermost) {
                (Role::Section, Some(section)) => section,
                _ => sections.route(self, frame.rows().get(outer.slot()).unwrap_or(&frame.rows()[0])),
            };
            sections[index].started = self.clock().now().saturating_sub(has_run);
            innermost = Some(sections.reopen(self, index, outer));
        }
        innermost
    }

    /// The slot of the row that `frame`'s body has reached, and whether a section has begun since.
    pub fn slot_reached(&self, frame: &Frame) -> (usize, bool) {
        let (mut row, mut in_section) = (self.current(), false);
        if row.frame().is_routed()
            && let Some(sections) = self.stack()
        {
            for (_, open) in sections.nearby() {
                if open.row.is(row) {
                    (row, in_section) = (open.outer, true);
                }
            }
        }
        (if row.is_of(frame.site()) { row.slot() } else { 0 }, in_section)
    }
}
