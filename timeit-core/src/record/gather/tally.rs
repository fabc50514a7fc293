//! A copy of rows' counters, which can be added to and subtracted from another.

use std::ops::Index;

use crate::hash::QuickMap;
use crate::profile::Spread;
use crate::record::frame::{Role, Row};
use crate::record::paths::{self, RowId};
use crate::record::thread::Thread;

#[derive(Clone, Copy)]
pub(super) enum Count {
    Calls,
    Ticks,
    Wait,
    Readings,
    Samples,
    Allocs,
    AllocBytes,
    Frees,
    FreedBytes,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    counts: [u64; Count::FreedBytes as usize + 1],
    /// What cannot be subtracted: for the default timer, and for the row's named one.
    pub lenses: [Lens; 2],
    pub is_sampled: bool,
    pub is_recursive: bool,
}

/// In ticks, and since the timer's last reset.
#[derive(Clone, Default)]
pub(super) struct Lens {
    pub first: Option<u64>,
    pub spread: Option<Box<Spread>>,
}

impl Index<Count> for Entry {
    type Output = u64;

    fn index(&self, count: Count) -> &u64 {
        &self.counts[count as usize]
    }
}

impl Entry {
    fn of(row: &Row, ticks: u64, follows_resets: bool) -> Self {
        let (detail, frame) = (row.detail, row.frame());
        let mut lenses = [Lens::default(), Lens::default()];
        for (index, timer) in frame.timers().enumerate() {
            let since = if follows_resets { timer.since() } else { 0 };
            lenses[index].first = Some(detail.first[index].get()).filter(|&first| first >= since.max(1));
            lenses[index].spread =
                frame.durations.get(index).and_then(|durations| durations.read(since)).map(Box::new);
        }
        Self {
            counts: [
                row.count(),
                ticks,
                detail.wait.get(),
                detail.readings.get(),
                detail.samples.get(),
                detail.allocs.get(),
                detail.alloc_bytes.get(),
                detail.frees.get(),
                detail.freed_bytes.get(),
            ],
            lenses,
            is_sampled: detail.is_sampled.get(),
            is_recursive: detail.slot == 0 && frame.is_recursive.get(),
        }
    }

    fn add(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(sum, part)| *sum = sum.saturating_add(part));
        self.is_sampled |= other.is_sampled;
        self.is_recursive |= other.is_recursive;
        for (lens, other) in self.lenses.iter_mut().zip(&other.lenses) {
            lens.first = lens.first.into_iter().chain(other.first).min();
            if let Some(spread) = &other.spread {
                lens.spread.get_or_insert_default().add(spread);
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.counts.iter().all(|&count| count == 0)
    }
}

#[derive(Clone, Default)]
pub(super) struct Tally(pub QuickMap<RowId, Entry>);

impl Tally {
    /// Adds a record's rows, with the open row's time so far.
    pub fn add_record(&mut self, thread: &Thread, follows_resets: bool) {
        let (open, open_ticks) = thread.open_row();
        for row in thread.rows().filter(|row| !matches!(row.frame().role, Role::Root)) {
            let ticks =
                if row.is(open) { open_ticks } else { row.detail.ticks.get() + row.detail.unplaced.get() };
            let entry = Entry::of(row, ticks, follows_resets);
            if !entry.is_empty() {
                self.0.entry(paths::id(row)).or_default().add(&entry);
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&id, entry)| self.0.entry(id).or_default().add(entry));
    }

    /// Takes away `other`'s counts, and the rows that have none left.
    pub fn subtract(&mut self, other: &Self) {
        self.0.retain(|id, entry| {
            if let Some(other) = other.0.get(id) {
                entry
                    .counts
                    .iter_mut()
                    .zip(other.counts)
                    .for_each(|(sum, part)| *sum = sum.saturating_sub(part));
            }
            !entry.is_empty()
        });
    }

    /// Forgets the first runs and durations that the default timer, or the named one, has seen.
    pub fn clear_lenses(&mut self, timer: Option<&str>) {
        for (&id, entry) in &mut self.0 {
            if timer.is_none() || paths::locate(id).is_some_and(|(path, _)| path.site.timer == timer) {
                entry.lenses[usize::from(timer.is_some())] = Lens::default();
            }
        }
    }
}
