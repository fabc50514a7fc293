//! The annotated futures that a thread is polling or dropping.

use std::cell::Cell;

use super::waits::Spares;
use crate::record::sys::{Handle, Stack};
use crate::record::tree::{Frame, Row};

pub(super) struct Tasks {
    innermost: Cell<Task>,
    /// How many visits have begun and not ended.
    open_visits: Cell<usize>,
    /// The visits to futures that are being dropped while suspended, innermost last.
    pub cancelling: Stack<Caller>,
    pub tickets: Spares,
}

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub rows: Handle<[Row]>,
    /// The address of the future's state, or zero outside any future.
    pub key: usize,
}

/// Where a thread was when it began to poll the future in `frame`.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub frame: Handle<Frame>,
    pub row: Handle<Row>,
    task: Task,
}

impl Tasks {
    pub const fn new() -> Self {
        let innermost = Cell::new(Task { rows: Handle::of_static(&[]), key: 0 });
        Self { innermost, open_visits: Cell::new(0), cancelling: Stack::new(), tickets: Spares::new() }
    }

    #[inline(always)]
    pub fn innermost(&self) -> Task {
        self.innermost.get()
    }

    pub fn set_innermost(&self, task: Task) {
        self.innermost.set(task);
    }

    pub fn has_open_visits(&self) -> bool {
        self.open_visits.get() != 0
    }

    pub fn begin_visit(&self, frame: Handle<Frame>, row: Handle<Row>) -> Caller {
        self.open_visits.set(self.open_visits.get() + 1);
        Caller { frame, row, task: self.innermost() }
    }

    #[inline]
    pub fn end_visit(&self, caller: &Caller) {
        self.innermost.set(caller.task);
        self.open_visits.set(self.open_visits.get() - 1);
    }
}
