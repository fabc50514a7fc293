//! Labelled sections: the stack of open ones, and where probes go while a guard is open.
//!
//! A body's probes name fixed rows. While a guard is open they are routed to an overlay, a second
//! frame of the same site under the section. Guards may close in any order, or never.

use std::marker::PhantomData;
use std::time::Duration;

use super::frame::{Frame, Role, Row};
use super::lifecycle::{own, started};
use super::site::{Head, Usage};
use super::system::{SysVec, sys_vec};
use super::thread::{Mode, Thread, active};
use super::{ON, clock, timers};

/// Only leaked guards get this deep. The older half is then forgotten.
const OPEN_LIMIT: usize = 1 << 17;

/// A record's serial number, and a count within it. Serial zero is no section.
type SectionId = (u64, u64);

pub(super) struct Sections {
    /// Innermost last.
    open: SysVec<Open>,
    /// Those of suspended futures. `started` holds how long each has run.
    parked: SysVec<Open>,
    opened: u64,
}

#[derive(Clone, Copy)]
struct Open {
    number: u64,
    row: &'static Row,
    /// The row that was current before.
    outer: &'static Row,
    /// The annotated body that was running.
    body: Option<&'static Frame>,
    is_guard: bool,
    overlay: Option<&'static Frame>,
    /// Recursive calls of `body` that began since, and are still running.
    inner_calls: u32,
    /// The key of the future that was being polled.
    task: usize,
    started: u64,
}

impl Open {
    fn covers(&self, frame: &Frame) -> bool {
        self.is_guard && self.body.is_some_and(|body| std::ptr::eq(body, frame))
    }
}

impl Sections {
    pub const fn new() -> Self {
        Self { open: sys_vec(), parked: sys_vec(), opened: 0 }
    }

    /// The annotated body that is running while `row` is current.
    #[inline]
    fn body_at(&self, row: &'static Row) -> Option<&'static Frame> {
        match row.frame().role {
            Role::Root => None,
            Role::Body => Some(row.frame()),
            Role::Overlay(body) => Some(body),
            Role::Section => self.open.iter().rfind(|open| open.row.is(row))?.body,
        }
    }

    /// The row that stands for `row`, given the sections that are open now.
    fn route(&mut self, thread: &Thread, mut row: &'static Row) -> &'static Row {
        loop {
            let (frame, slot) = (row.frame(), row.detail.slot as usize);
            match frame.role {
                Role::Section if !self.open.iter().rev().any(|open| open.row.is(row)) => row = frame.parent,
                Role::Overlay(body) => row = &body.rows[slot],
                Role::Body if frame.is_routed.get() => {
                    let Some(guard) = self.open.iter_mut().rfind(|open| open.covers(frame)) else {
                        return row;
                    };
                    if guard.overlay.is_none() {
                        guard.overlay =
                            thread.tree.try_borrow_mut().ok().map(|mut tree| tree.overlay(guard.row, frame));
                    }
                    return guard.overlay.map_or(row, |overlay| &overlay.rows[slot]);
                }
                _ => return row,
            }
        }
    }

    /// Puts a section that was open elsewhere under `outer`, and returns its new row.
    fn reopen(&mut self, thread: &Thread, open: Open, outer: &'static Row) -> &'static Row {
        let row = thread.callee(outer, open.row.site).map_or(open.row, |frame| &frame.rows[0]);
        self.push(Open { row, outer, body: self.body_at(outer), overlay: None, ..open });
        row
    }

    #[inline(always)]
    fn push(&mut self, open: Open) {
        if let (true, Some(body)) = (open.is_guard, open.body) {
            body.route();
        }
        if self.open.len() == OPEN_LIMIT {
            self.open.drain(..OPEN_LIMIT / 2);
        }
        self.open.push(open);
    }

    /// Moves the sections inside this one out of it. Returns it, and where the current row now is.
    #[cold]
    fn close_out_of_order(&mut self, thread: &Thread, number: u64) -> Option<(Open, &'static Row)> {
        let Some(index) = self.open.iter().rposition(|open| open.number == number) else {
            self.parked.retain(|parked| parked.number != number);
            return None;
        };
        let (closed, mut current) = (self.open.remove(index), thread.current.get());
        let mut inner = sys_vec();
        inner.extend(self.open.drain(index..));
        let (mut former, mut moved) = (closed.row, self.route(thread, closed.outer));
        for open in inner {
            let outer = if open.outer.is(former) { moved } else { self.route(thread, open.outer) };
            (former, moved) = (open.row, self.reopen(thread, open, outer));
            if current.is(former) {
                current = moved;
                // In `guard = section(next)` the new one opens first, but never ran inside the old.
                if thread.mark.get() == open.started && thread.current.get().is(former) {
                    former.calls.set(former.calls.get().saturating_sub(1));
                    moved.calls.add(1);
                    thread.current.set(moved);
                }
            }
        }
        Some((closed, current))
    }
}

impl Thread {
    #[inline]
    pub fn routed(&self, row: &'static Row) -> &'static Row {
        if row.frame().is_routed.get() { self.route(row) } else { row }
    }

    #[inline(never)]
    fn route(&self, row: &'static Row) -> &'static Row {
        self.sections.try_borrow_mut().map_or(row, |mut sections| sections.route(self, row))
    }

    /// Whether an annotated body is running. Sections that were left open do not count.
    pub fn is_in_body(&self) -> bool {
        self.sections.try_borrow().map_or(true, |sections| sections.body_at(self.current.get()).is_some())
    }

    #[inline]
    pub fn body_is_called(&self, frame: &Frame) {
        if frame.is_routed.get()
            && let Ok(mut sections) = self.sections.try_borrow_mut()
            && let Some(guard) = sections.open.iter_mut().rfind(|open| open.covers(frame))
        {
            guard.inner_calls += 1;
        }
    }

    /// Ends the sections whose guards outlive the body that opened them.
    #[inline]
    pub fn body_returns(&self) {
        if self.current.get().frame().is_routed.get()
            && let Ok(mut sections) = self.sections.try_borrow_mut()
            && let Some(body) = sections.body_at(self.current.get())
        {
            while let Some(index) = sections.open.iter().rposition(|open| open.covers(body)) {
                if let Some(fewer) = sections.open[index].inner_calls.checked_sub(1) {
                    sections.open[index].inner_calls = fewer;
                    break;
                }
                let open = sections.open.remove(index);
                self.add_duration(open.row, open.started, clock::now().saturating_sub(open.started));
            }
        }
    }

    /// The frame of a label under the current row, unless its timer is disabled.
    #[inline]
    fn label_frame(&self, site: &'static Head) -> Option<&'static Frame> {
        let frame = self.records().then(|| self.callee(self.current.get(), site))??;
        (self.mode == Mode::Measuring || frame.timer.unwrap_or(&timers::DEFAULT).is_enabled.get())
            .then_some(frame)
    }

    fn open(&self, site: &'static Head) -> Option<SectionId> {
        let (outer, row) = (self.current.get(), &self.label_frame(site)?.rows[0]);
        let mut sections = self.sections.try_borrow_mut().ok()?;
        sections.opened += 1;
        let (number, body, task) = (sections.opened, sections.body_at(outer), self.task.get().key);
        let is_guard = site.usage() == Some(Usage::Guard);
        let started = self.switch_precisely(row);
        row.calls.add(1);
        sections.push(Open {
            number,
            row,
            outer,
            body,
            is_guard,
            overlay: None,
            inner_calls: 0,
            task,
            started,
        });
        Some((self.serial, number))
    }

    fn close(&self, number: u64) {
        let Ok(mut sections) = self.sections.try_borrow_mut() else { return };
        let (row, started, mut next) = match sections.open.last() {
            Some(&Open { number: last, row, outer, started, .. }) if last == number => {
                sections.open.pop();
                (row, started, if self.current.get().is(row) { outer } else { self.current.get() })
            }
            _ => match sections.close_out_of_order(self, number) {
                Some((closed, next)) => (closed.row, closed.started, next),
                None => return,
            },
        };
        if next.frame().is_routed.get() {
            next = sections.route(self, next);
        }
        let now = self.switch_precisely(next);
        self.add_duration(row, started, now.saturating_sub(started));
    }

    #[inline(always)]
    fn add_duration(&self, row: &Row, began: u64, duration: u64) {
        for (durations, timer) in row.frame().durations.iter().zip(row.frame().timers()) {
            if self.mode == Mode::Measuring {
                durations.add(began, duration, 0);
            } else if timer.is_enabled.get() {
                durations.add(began, duration, timer.since());
            }
        }
    }

    /// Takes a future's sections off the stack as it stops running, and tells whether it had any.
    /// They are kept for [`unpark`](Self::unpark) if it `is_suspended`.
    pub fn park(&self, task: usize, is_suspended: bool) -> bool {
        let Ok(mut sections) = self.sections.try_borrow_mut() else { return false };
        let Sections { open, parked, .. } = &mut *sections;
        let first = open.iter().rposition(|open| open.task != task).map_or(0, |index| index + 1);
        let had_any = first < open.len();
        if parked.len() >= OPEN_LIMIT {
            parked.drain(..OPEN_LIMIT / 2);
        }
        let stop = |open: Open| Open { started: clock::now().saturating_sub(open.started), ..open };
        parked.extend(open.drain(first..).filter(|_| is_suspended).map(stop));
        had_any
    }

    /// Opens a future's sections again, in `frame`, where it now runs. Returns the innermost's row.
    #[cold]
    pub fn unpark(&self, task: usize, frame: &'static Frame) -> Option<&'static Row> {
        let mut sections = self.sections.try_borrow_mut().ok()?;
        let mut innermost = None;
        while let Some(index) = sections.parked.iter().position(|open| open.task == task) {
            let open = sections.parked.remove(index);
            let outer = match (open.outer.frame().role, innermost) {
                (Role::Section, Some(section)) => section,
                _ => sections.route(self, frame.rows.get(open.outer.detail.slot as usize)?),
            };
            let started = clock::now().saturating_sub(open.started);
            innermost = Some(sections.reopen(self, Open { started, ..open }, outer));
        }
        innermost
    }

    /// The slot of the row that `frame`'s body has reached, and whether a section has begun since.
    pub fn slot_reached(&self, frame: &Frame) -> (u32, bool) {
        let (mut row, mut in_section) = (self.current.get(), false);
        if row.frame().is_routed.get()
            && let Ok(sections) = self.sections.try_borrow()
        {
            for open in sections.open.iter().rev() {
                if open.row.is(row) {
                    (row, in_section) = (open.outer, true);
                }
            }
        }
        (if std::ptr::eq(row.site, frame.site) { row.detail.slot } else { 0 }, in_section)
    }
}

/// An open section, which ends when this is dropped.
pub struct Scope(SectionId, PhantomData<*const ToSpanAnAwaitUseTimedInstead>);

/// The compiler names this type when a guard keeps a future from being `Send`.
enum ToSpanAnAwaitUseTimedInstead {}

impl Scope {
    /// Opens nothing if there is no site.
    #[inline]
    pub fn open(site: Option<&'static Head>) -> Self {
        Self(site.filter(|_| ON).and_then(open).unwrap_or_default(), PhantomData)
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if ON && self.0.0 != 0 {
            close(self.0);
        }
    }
}

fn open(site: &'static Head) -> Option<SectionId> {
    started().open(site)
}

fn close((serial, number): SectionId) {
    if active().serial == serial {
        active().close(number);
    } else if let Some(paused) = own().and_then(|own| own.with_hosts().find(|thread| thread.serial == serial))
    {
        paused.close(number);
    }
}

/// Adds one call that was timed elsewhere to a label under the current row.
pub(crate) fn add_measurement(site: &'static Head, time: Duration, bytes: u64) {
    let thread = active();
    let Some(row) = thread.label_frame(site).map(|frame| &frame.rows[0]) else { return };
    let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    row.stamp(thread.mode == Mode::Recording);
    row.calls.add(1);
    row.detail.ticks.set(row.detail.ticks.get().saturating_add(nanos));
    row.detail.alloc_bytes.set(row.detail.alloc_bytes.get().saturating_add(bytes));
    thread.add_duration(row, clock::now(), nanos);
}
