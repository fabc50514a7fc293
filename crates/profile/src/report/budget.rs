//! Assertions on allocations, for tests.

use super::summary::NO_ALLOCATOR;
use super::table::View;
use crate::base::units;
use crate::data::{Column, Metric, Profile, SortBy};

impl Profile {
    /// Asserts that nothing was allocated.
    ///
    /// # Panics
    /// With a list of the lines that allocated, or if nothing was counting allocations.
    #[track_caller]
    pub fn assert_no_allocs(&self) {
        self.assert_allocs_at_most(0);
    }

    /// Asserts that there were no more than `count` allocations.
    ///
    /// # Panics
    /// With a list of the lines that allocated, or if nothing was counting allocations.
    #[track_caller]
    pub fn assert_allocs_at_most(&self, count: u64) {
        self.assert_budget(SortBy::AllocCount, count, "allocation");
    }

    /// Asserts that no more than `bytes` were allocated in all, whether or not they were freed.
    ///
    /// # Panics
    /// With a list of the lines that allocated, or if nothing was counting allocations.
    #[track_caller]
    pub fn assert_alloc_bytes_at_most(&self, bytes: u64) {
        self.assert_budget(SortBy::Alloc, bytes, "byte");
    }

    #[track_caller]
    fn assert_budget(&self, sort: SortBy, budget: u64, unit: &str) {
        assert!(!self.is_empty(), "cannot check allocations: nothing was recorded. Is timeit switched off?");
        assert!(self.header.measured.has(Metric::Allocs), "cannot check allocations. {NO_ALLOCATOR}");
        let spent = self.total[sort.metric()];
        if spent > budget {
            let columns = [Column::Calls, Column::AllocCount, Column::Alloc];
            let lines = self.table().view(View::Allocs).sort_by(sort).columns(columns).text();
            panic!("{}, over the budget of {}\n{lines}", units::counted(spent, unit), units::count(budget));
        }
    }
}
