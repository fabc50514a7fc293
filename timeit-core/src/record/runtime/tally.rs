//! A copy of rows' counters, which can be added to and subtracted from another.

use crate::record::sys::{Handle, Map};
use crate::record::thread::waits::Suspended;
use crate::record::thread::{Figures, Record};
use crate::record::tree::{Calls, Count, Row, RowId, locate, row_id};

/// What only grows of an entry: its counts, and then its calls.
pub type Amounts = [u64; Count::ALL.len() + 1];

/// One row of a tally. What cannot be subtracted is there for each of the row's timers, the default
/// one and then the named one. It is in ticks, and since that timer's last reset.
#[derive(Clone, Default)]
pub struct Entry {
    calls: u64,
    counts: [u64; Count::ALL.len()],
    first: [Option<u64>; 2],
    longest: [u64; 2],
    /// The futures that wait in the row now. The entry's wait includes theirs.
    pub suspended: Suspended,
    pub longest_wait: u64,
    pub cancelled: u64,
    pub is_estimated: bool,
    pub is_recursive: bool,
    pub is_fused: bool,
    /// Whether some of its body's calls were too short to be timed one by one.
    pub has_untimed_calls: bool,
}

impl Entry {
    fn of(row: Handle<Row>, Figures { counts, first, longest }: Figures) -> Self {
        let is_entry = row.slot() == 0;
        Self {
            calls: row.calls() + row.frame().leaf().map_or(0, |leaf| leaf.calls.get()),
            counts,
            first,
            longest: longest.map(Option::unwrap_or_default),
            suspended: Suspended::default(),
            longest_wait: row.detail.longest_wait.get(),
            cancelled: row.detail.cancelled.get(),
            is_estimated: row.detail.is_estimated(),
            is_fused: row.detail.is_fused().get(),
            is_recursive: is_entry && row.frame().is_recursive(),
            has_untimed_calls: is_entry && !row.frame().times_calls(),
        }
    }

    pub fn calls(&self) -> u64 {
        self.calls
    }

    pub fn get(&self, count: Count) -> u64 {
        self.counts[count as usize]
    }

    pub fn first(&self, timer: usize) -> Option<u64> {
        self.first[timer]
    }

    pub fn longest(&self, timer: usize) -> Option<u64> {
        Some(self.longest[timer]).filter(|&ticks| ticks > 0)
    }

    pub(super) fn amounts(&self) -> Amounts {
        std::array::from_fn(|index| self.counts.get(index).copied().unwrap_or(self.calls))
    }

    /// The part of it that has these amounts.
    pub fn part(&self, [counts @ .., calls]: Amounts) -> Self {
        Self { calls, counts, ..self.clone() }
    }

    fn combine(&mut self, other: &Self, operation: fn(u64, u64) -> u64) {
        self.calls = operation(self.calls, other.calls);
        self.cancelled = operation(self.cancelled, other.cancelled);
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own = operation(*own, other));
    }

    fn add(&mut self, other: &Self) {
        self.combine(other, u64::saturating_add);
        self.longest_wait = self.longest_wait.max(other.longest_wait);
        self.is_estimated |= other.is_estimated;
        self.is_recursive |= other.is_recursive;
        self.is_fused |= other.is_fused;
        self.has_untimed_calls |= other.has_untimed_calls;
        for timer in 0..2 {
            self.first[timer] = self.first[timer].into_iter().chain(other.first[timer]).min();
            self.longest[timer] = self.longest[timer].max(other.longest[timer]);
        }
    }

    fn is_empty(&self) -> bool {
        self.calls == 0 && self.counts.iter().all(|&count| count == 0)
    }
}

#[derive(Default)]
pub struct Tally {
    entries: Map<RowId, Entry>,
    /// By a frame's first row and the index of one of its timers.
    whole_calls: Map<(RowId, usize), Calls>,
    /// It leaves `whole_calls` empty, which are most of the work.
    is_brief: bool,
}

impl Tally {
    pub(super) fn new(is_brief: bool) -> Self {
        Self { is_brief, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (RowId, &Entry)> {
        self.entries.iter().map(|(&id, entry)| (id, entry))
    }

    pub fn get(&self, id: RowId) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub(super) fn add_suspended(&mut self, id: RowId, more: Suspended) {
        if let Some(Entry { counts, suspended, .. }) = self.entries.get_or_default(id) {
            counts[Count::Wait as usize] = counts[Count::Wait as usize].saturating_add(more.uncounted);
            (suspended.count, suspended.oldest) =
                (suspended.count + more.count, suspended.oldest.max(more.oldest));
        }
    }

    pub fn whole_calls(&self, id: RowId, timer: usize) -> Option<&Calls> {
        self.whole_calls.get(&(id, timer))
    }

    fn add_entry(&mut self, id: RowId, entry: &Entry) {
        if let Some(sum) = self.entries.get_or_default(id) {
            sum.add(entry);
        }
    }

    fn add_calls(&mut self, key: (RowId, usize), calls: &Calls) {
        if let Some(sum) = self.whole_calls.get_or_default(key) {
            sum.add(calls);
        }
    }

    /// Adds a record's rows, with the open row's time so far.
    pub(super) fn add_record(&mut self, record: &Record, follows_resets: bool) {
        for (row, figures) in record.read_rows(follows_resets) {
            let (entry, frame) = (Entry::of(row, figures), row.frame());
            let Some(id) = (!entry.is_empty()).then(|| row_id(&row)).flatten() else { continue };
            self.add_entry(id, &entry);
            if row.slot() == 0 && frame.times_calls() && !self.is_brief {
                for (index, (durations, timer)) in frame.durations.iter().zip(frame.timers()).enumerate() {
                    if let Some(calls) = durations.read(if follows_resets { timer.since() } else { 0 }) {
                        self.add_calls((id, index), &calls);
                    }
                }
            }
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.iter().for_each(|(id, entry)| self.add_entry(id, entry));
        if !self.is_brief {
            other.whole_calls.iter().for_each(|(&key, calls)| self.add_calls(key, calls));
        }
    }

    /// Takes away `other`'s counts, and the rows that have none left.
    pub(super) fn subtract(&mut self, other: &Self) {
        self.entries.retain(|id, entry| {
            if let Some(other) = other.entries.get(id) {
                entry.combine(other, u64::saturating_sub);
            }
            !entry.is_empty()
        });
    }

    /// Forgets what cannot be subtracted, for the default timer or the named one.
    pub(super) fn clear_extremes(&mut self, timer: Option<&str>) {
        let index = usize::from(timer.is_some());
        let is_of_timer =
            |id| timer.is_none() || locate(id).is_some_and(|(path, _)| path.site.timer() == timer);
        self.whole_calls.retain(|&(id, timer), _| timer != index || !is_of_timer(id));
        self.entries.retain(|&id, entry| {
            if is_of_timer(id) {
                (entry.first[index], entry.longest[index]) = (None, 0);
            }
            true
        });
    }
}
