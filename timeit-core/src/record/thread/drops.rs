//! The drop that a record is in, or was in last.
//!
//! An estimated row's probes do not know when a drop ends. So a drop stays open until time or a free
//! is charged to another, which is told apart by its row and that row's count of calls.

use super::history::{Event, Events, History, Kind, Origin, PROFILER, Shared};
use super::services::Services;
use crate::record::sys::{Counter, Handle, List, OptionalLink};
use crate::record::tree::{Row, RowId, TimerSet, TimerState, row_id};

pub(super) struct OpenDrop {
    row: OptionalLink<Row>,
    /// The row's count of calls during this drop.
    call: Counter,
    began: Counter,
    hidden_from: Counter,
    /// Its ticks, bytes and frees.
    sizes: [Counter; 3],
    /// The latest frees that all had one origin. They are summed here, so that most frees take no lock.
    origin: Counter,
    origin_frees: Counter,
    origin_bytes: Counter,
}

impl OpenDrop {
    pub const fn new() -> Self {
        Self {
            row: OptionalLink::none(),
            call: Counter::new(0),
            began: Counter::new(0),
            hidden_from: Counter::new(0),
            sizes: [const { Counter::new(0) }; 3],
            origin: Counter::new(0),
            origin_frees: Counter::new(0),
            origin_bytes: Counter::new(0),
        }
    }

    /// Makes the latest run of `row` the open drop, and puts the one before in the history.
    #[inline(always)]
    pub fn follow(&self, row: Handle<Row>, began: u64, history: &History, services: &Services) -> &Self {
        if self.row.get() != Some(row) || row.calls() != self.call.get() {
            self.replace(row, began, history, services);
        }
        self
    }

    #[inline(always)]
    pub fn add_time(&self, ticks: u64) {
        let [all_ticks, ..] = &self.sizes;
        all_ticks.add(ticks);
    }

    #[inline(always)]
    pub fn add_free(&self, bytes: u64, origin: Option<Origin>, history: &History) {
        let [_, all_bytes, frees] = &self.sizes;
        all_bytes.add(bytes);
        frees.add(1);
        if let Some(origin) = origin.filter(|&origin| origin != PROFILER) {
            self.add_origin(origin, bytes, history);
        }
    }

    fn sizes(&self) -> [u64; 3] {
        self.sizes.each_ref().map(Counter::get)
    }

    #[inline(never)]
    fn replace(&self, row: Handle<Row>, began: u64, history: &History, services: &Services) {
        let is_large = history.has_room_for(Kind::Drop, TimerSet(self.hidden_from.get()), self.sizes());
        let (latest_frees, [_, _, frees]) = (self.origin_frees.get(), self.sizes());
        let has_several_origins = latest_frees != 0 && latest_frees != frees;
        if is_large || has_several_origins {
            self.close(is_large, history, services);
        }
        self.sizes.iter().chain([&self.origin_frees, &self.origin_bytes]).for_each(|counter| counter.set(0));
        self.row.publish(row);
        self.call.set(row.calls());
        self.began.set(began);
        self.hidden_from.set(TimerState::all_disabled().0);
    }

    #[cold]
    fn close(&self, keep: bool, history: &History, services: &Services) {
        let Some(mut shared) = history.shared.lock() else { return };
        if keep && let Some(row) = self.row.get().and_then(|row| row_id(&row)) {
            let event = self.event(row, &shared);
            history.keep(&mut shared, event, services.drop_limit());
        }
        // Under the lock, so that a snapshot does not see the drop both open and kept.
        self.sizes.iter().for_each(|size| size.set(0));
        shared.origins.clear();
    }

    fn add_origin(&self, origin: Origin, bytes: u64, history: &History) {
        let latest = self.origin.get() as Origin;
        if latest != origin && self.origin_frees.get() != 0 {
            // It is locked first, so that a snapshot finds the frees in one place or the other.
            let mut shared = history.shared.lock();
            let (frees, freed) = (self.origin_frees.take(), self.origin_bytes.take());
            if let Some(sums) = shared.as_mut().and_then(|shared| shared.origins.get_or_default(latest)) {
                *sums = (sums.0 + frees, sums.1 + freed);
            }
        }
        self.origin.set(origin.into());
        self.origin_frees.add(1);
        self.origin_bytes.add(bytes);
    }

    fn event(&self, row: RowId, shared: &Shared) -> Event {
        let [latest, frees, freed] = [&self.origin, &self.origin_frees, &self.origin_bytes].map(Counter::get);
        let mut origins: List<_> = shared.origins.iter().map(|(&origin, &sums)| (origin, sums)).collect();
        origins.extend((frees > 0).then_some((latest as Origin, (frees, freed))));
        let (began, sizes, hidden_from) = (self.began.get(), self.sizes(), TimerSet(self.hidden_from.get()));
        Event { kind: Kind::Drop, row, began, sizes, hidden_from, off_processor: None, origins }
    }

    /// Adds the history and the open drop to `events`. Any thread may call this.
    pub fn read(&self, history: &History, events: &mut Events, drop_limit: usize) {
        let Some(shared) = history.shared.lock() else { return };
        events.add_all(&shared.kept, drop_limit);
        if let Some(row) = self.row.acquire().and_then(|row| row_id(&row)) {
            events.add(self.event(row, &shared), drop_limit);
        }
    }
}
