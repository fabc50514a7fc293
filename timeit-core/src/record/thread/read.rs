//! Reads a record while its thread goes on. Any thread may call all of this.

use std::ops::Range;

use super::history::{Bars, Events};
use super::record::Record;
use crate::record::sys::Handle;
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
    pub fn read_rows(&self, follows_resets: bool) -> impl Iterator<Item = (Handle<Row>, Figures)> {
        let mut has_met_open_row = false;
        self.rows().filter(|row| !matches!(row.frame().role, Role::Root)).map(move |row| {
            let open = (!has_met_open_row).then(|| self.read_if_open(row)).flatten();
            has_met_open_row |= open.is_some();
            let (counts, run) = open.unwrap_or_else(|| (counts_of(&row), None));
            let mut figures = Figures { counts, first: [None; 2], longest: [None; 2] };
            for (index, timer) in row.frame().timers().enumerate() {
                let since = if follows_resets { timer.since() } else { 0 };
                let ended =
                    Some(row.detail.longest(index).get()).filter(|_| since <= self.resets.handled_at());
                let running = run.as_ref().filter(|_| !follows_resets || timer.is_enabled());
                let running = running.map(|run| run.end.saturating_sub(run.start.max(since)));
                figures.first[index] = Some(row.detail.first(index)).filter(|&first| first >= since.max(1));
                figures.longest[index] = ended.max(running).filter(|&ticks| ticks > 0);
            }
            (row, figures)
        })
    }

    /// If the row is current: its counts with what is not yet charged, and the ticks in which its run
    /// is known to have lasted.
    fn read_if_open(&self, row: Handle<Row>) -> Option<([u64; Count::ALL.len()], Option<Range<u64>>)> {
        let read = || {
            let (mark, beat_at, mut counts) =
                (self.mark.tick(), self.position.waiting_beat(), counts_of(&row));
            let (now, off) = self.mark.peek(self.clock());
            counts[Count::Ticks as usize] += now.saturating_sub(mark);
            counts[Count::BlockedNanos as usize] += off.nanos;
            counts[Count::PreemptedNanos as usize] += off.preempted_nanos;
            let began =
                if row.detail.is_estimated() { beat_at.map(|tick| tick.max(mark)) } else { Some(mark) };
            (self.current() == row).then_some((counts, began.map(|began| began..now)))
        };
        // A few tries are enough, since a thread that keeps switching has little time that is not charged.
        (0..8).take_while(|_| self.current() == row).find_map(|_| self.mark.while_still(read)?)
    }

    /// Adds its largest drops and stalls to `events`.
    pub fn read_history(&self, events: &mut Events) {
        self.open_drop.read(&self.history, events, self.services.drop_limit());
    }

    pub fn is_history_locked(&self) -> bool {
        self.history.shared.raw().is_held()
    }

    pub fn raise_history_bars(&self, bars: &Bars) {
        self.history.raise_minimums(bars);
    }

    pub fn clear_history(&self) {
        self.history.clear();
    }
}

fn counts_of(row: &Row) -> [u64; Count::ALL.len()] {
    let mut counts = Count::ALL.map(|count| row.detail.get(count));
    counts[Count::Ticks as usize] =
        counts[Count::Ticks as usize].saturating_add(row.detail.unplaced_ticks.get());
    counts
}
