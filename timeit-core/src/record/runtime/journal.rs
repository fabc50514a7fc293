//! What each thread added to each row in each interval, found by comparing one reading of it with the last.
//!
//! Times are in ticks. A lane is named by the serial of the first thread that had it.

use timeit_profile::{Interval, JournalEntry, compact_journal};

use super::tally::{Amounts, Tally};
use crate::record::sys::{List, Map};
use crate::record::tree::{Count, RowId};

const WAIT: usize = Count::Wait as usize;
/// Threads that come and go add entries between two intervals, which are added up when there are this many more.
const MOST_UNSORTED: usize = 4096;
/// With these, the timeline of a large program takes about as much room as the rest of its profile.
const LEAST_BUDGET: usize = 8192;
const ENTRIES_FOR_EACH_ROW: usize = 16;

/// All that a snapshot needs of the journal.
#[derive(Clone, Default)]
pub struct Pages {
    /// Those that have ended.
    pub intervals: List<Interval>,
    pub entries: List<JournalEntry<{ Count::ALL.len() + 1 }>>,
}

pub(super) struct Journal {
    pub pages: Pages,
    start: u64,
    /// How many entries there were when they were last added up.
    sorted: usize,
    /// The most that each running thread was seen to have in each row.
    entered: Map<u32, Map<RowId, Amounts>>,
    /// By row: the waits that had not ended at the last reading, and the part of ended ones that was entered as such.
    open_waits: Map<RowId, u64>,
    prepaid_waits: Map<RowId, u64>,
}

impl Journal {
    pub const fn new(start: u64) -> Self {
        let pages = Pages { intervals: List::new(), entries: List::new() };
        Self {
            pages,
            start,
            sorted: 0,
            entered: Map::new(),
            open_waits: Map::new(),
            prepaid_waits: Map::new(),
        }
    }

    fn push(&mut self, lane: u32, row: RowId, amounts: Amounts) {
        if amounts != Amounts::default() {
            let interval = self.pages.intervals.len() as u32;
            self.pages.entries.push(JournalEntry { interval, lane, row, amounts });
        }
    }

    /// Enters how far the waits that go on have grown, each given with its lane and row. A wait is counted whole
    /// when it ends, and maybe by another thread, so this comes before the threads' own figures.
    pub fn enter_open_waits(&mut self, waits: impl Iterator<Item = (u32, RowId, u64)>) {
        let mut open = Map::<RowId, (u32, u64)>::new();
        for (lane, row, ticks) in waits {
            if let Some(sum) = open.get_or_default(row) {
                *sum = (lane, sum.1.saturating_add(ticks));
            }
        }
        let before = std::mem::take(&mut self.open_waits);
        for (&row, &ticks) in before.iter() {
            let ended = ticks.saturating_sub(open.get(&row).map_or(0, |now| now.1));
            if let Some(prepaid) = self.prepaid_waits.get_or_default(row) {
                *prepaid = prepaid.saturating_add(ended);
            }
        }
        for (&row, &(lane, ticks)) in open.iter() {
            let mut amounts = Amounts::default();
            amounts[WAIT] = ticks.saturating_sub(before.get(&row).copied().unwrap_or(0));
            self.push(lane, row, amounts);
            self.open_waits.insert(row, ticks);
        }
    }

    /// Enters what a running thread has added. `tally` is all that it has.
    pub fn enter(&mut self, lane: u32, tally: &Tally) {
        let mut entered = self.entered.remove(&lane).unwrap_or_default();
        self.enter_beyond(lane, tally, &mut entered);
        self.entered.insert(lane, entered);
    }

    fn enter_beyond(&mut self, lane: u32, tally: &Tally, entered: &mut Map<RowId, Amounts>) {
        for (row, entry) in tally.iter() {
            let Some(most) = entered.get_or_default(row) else { continue };
            let mut added = entry.amounts();
            // A row's time can fall a little, when a heartbeat moves some of it to another.
            for (amount, most) in added.iter_mut().zip(most) {
                *amount = amount.saturating_sub(*most);
                *most += *amount;
            }
            if let Some(prepaid) = self.prepaid_waits.get_mut(&row) {
                let covered = added[WAIT].min(*prepaid);
                (added[WAIT], *prepaid) = (added[WAIT] - covered, *prepaid - covered);
            }
            self.push(lane, row, added);
        }
    }

    /// Enters the rest of a thread that has ended, and moves all that it has from `own_lane` to `lane`.
    pub fn enter_ended(&mut self, own_lane: u32, lane: u32, tally: &Tally) {
        let entered = self.entered.remove(&own_lane);
        for entry in self.pages.entries.iter_mut().take_while(|_| entered.is_some() && lane != own_lane) {
            entry.lane = if entry.lane == own_lane { lane } else { entry.lane };
        }
        self.enter_beyond(lane, tally, &mut entered.unwrap_or_default());
        if self.pages.entries.len() > 2 * self.sorted + MOST_UNSORTED {
            self.compact();
        }
    }

    pub fn end_interval(&mut self, now: u64, heap_bytes: Option<u64>) {
        self.pages.intervals.push(Interval { end_ns: now, heap_bytes });
        self.compact();
    }

    pub fn compact(&mut self) {
        let rows = self.entered.values().map(|rows| rows.len()).max().unwrap_or(0);
        let budget = LEAST_BUDGET.max(rows * ENTRIES_FOR_EACH_ROW);
        let Pages { intervals, entries } = &mut self.pages;
        let (kept_intervals, kept_entries) = compact_journal(self.start, budget, intervals, entries);
        intervals.truncate(kept_intervals);
        entries.truncate(kept_entries);
        self.sorted = kept_entries;
    }
}
