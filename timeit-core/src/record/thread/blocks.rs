//! Counts a thread's allocations and frees. A block is a temporary if it is freed before the next is allocated.

use std::cell::Cell;

use crate::record::sys::Handle;
use crate::record::tree::{Count, Detail};

pub struct Blocks {
    /// The address of the latest block unless that is freed, and the row that allocated it.
    latest: Cell<usize>,
    latest_row: Cell<Handle<Detail>>,
}

impl Blocks {
    pub(super) const fn new() -> Self {
        Self { latest: Cell::new(0), latest_row: Cell::new(Detail::none()) }
    }

    #[inline(always)]
    pub fn count_alloc(&self, row: Handle<Detail>, block: *const u8, size: usize) {
        row.add(Count::Allocs, 1);
        row.add(Count::AllocBytes, size as u64);
        self.latest.set(block.addr());
        self.latest_row.set(row);
    }

    #[inline(always)]
    pub fn count_free(&self, row: Handle<Detail>, block: *const u8, size: usize) {
        row.add(Count::Frees, 1);
        row.add(Count::FreedBytes, size as u64);
        if block.addr() == self.latest.get() {
            self.latest.set(0);
            self.latest_row.get().add(Count::Temporaries, 1);
        }
    }
}
