//! Reads a record while its thread goes on. Any thread may call all of this.

use std::sync::atomic::{Ordering, fence};

use super::history::Events;
use super::record::Record;
use crate::record::tree::{Count, Role, Row};

/// A row's counters and extremes at one moment. The extremes are in ticks, for each of its timers.
pub struct Figures {
    pub counts: [u64; Count::ALL.len()],
    pub first: [Option<u64>; 2],
    pub longest: [Option<u64>; 2],
}

impl Record {
    /// Every row but the root, with the open row's time so far. Without `follows_resets`, extremes
    /// are those of the whole record.
    pub fn read_rows(&self, follows_resets: bool) -> impl Iterator<Item = (&'static Row, Figures)> {
        let mut has_met_open_row = false;
        self.rows().filter(|row| !matches!(row.frame().role(), Role::Root)).map(move |row| {
            let open = (!has_met_open_row).then(|| self.read_if_open(row)).flatten();
            has_met_open_row |= open.is_some();
            let (counts, run) = open.unwrap_or_else(|| (counts_of(row), None));
            let mut figures = Figures { counts, first: [None; 2], longest: [None; 2] };
            for (index, timer) in row.frame().timers().enumerate() {
                let since = if follows_resets { timer.since() } else { 0 };
                let ended =
                    Some(row.detail().longest(index).get()).filter(|_| since <= self.settled_at.get());
                let running = run.filter(|_| !follows_resets || timer.is_enabled());
                let running = running.map(|(began, now)| now.saturating_sub(began.max(since)));
                figures.first[index] = Some(row.detail().first(index)).filter(|&first| first >= since.max(1));
                figures.longest[index] = ended.max(running).filter(|&ticks| ticks > 0);
            }
            (row, figures)
        })
    }

    /// If the row is current: its counts with what is not yet charged, and the ticks between which
    /// its run is known to have lasted.
    #[expect(clippy::type_complexity)]
    fn read_if_open(&self, row: &Row) -> Option<([u64; Count::ALL.len()], Option<(u64, u64)>)> {
        // A thread that keeps switching has little time that is not charged.
        (0..8)
            .map_while(|_| (self.current.address() == std::ptr::from_ref(row).addr()).then_some(()))
            .find_map(|()| {
                let version = self.version.get();
                fence(Ordering::Acquire);
                let (mark, poked_at, mut counts) = (self.mark.get(), self.poked_at.get(), counts_of(row));
                let is_long = self.clock().now().saturating_sub(mark) >= self.long_run;
                let off_processor = is_long.then(|| self.clock().off_processor(&self.cpu_clock)).flatten();
                let now = self.clock().now();
                let ticks = now.saturating_sub(mark);
                counts[Count::Ticks as usize] += ticks;
                counts[Count::BlockedNanos as usize] +=
                    off_processor.map_or(0, |off| self.blocked_since_mark(off, ticks));
                let began = if row.detail().is_sampled() {
                    (poked_at != 0).then_some(poked_at.max(mark))
                } else {
                    Some(mark)
                };
                let is_current = self.current.address() == std::ptr::from_ref(row).addr();
                fence(Ordering::Acquire);
                let is_whole = is_current && version.is_multiple_of(2) && version == self.version.get();
                is_whole.then_some((counts, began.map(|began| (began, now))))
            })
    }

    /// Adds its largest drops and stalls to `events`.
    pub fn read_history(&self, events: &mut Events) {
        self.open_drop.read(&self.history, events, self.services.drop_limit());
    }

    pub fn is_history_locked(&self) -> bool {
        self.history.shared.latch().is_held()
    }

    pub fn clear_history(&self) {
        self.history.clear();
    }
}

fn counts_of(row: &Row) -> [u64; Count::ALL.len()] {
    let mut counts = Count::ALL.map(|count| row.detail().get(count));
    counts[Count::Ticks as usize] =
        counts[Count::Ticks as usize].saturating_add(row.detail().unplaced_ticks().get());
    counts
}
