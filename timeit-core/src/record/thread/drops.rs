//! The drop that a record is in, or was in last.
//!
//! A sampled row's probes do not know when a drop ends. So a drop stays open until time or a free
//! is charged to another, which is told apart by its row and that row's count of calls.

use super::history::{Event, Events, History, Kind, Origin, PROFILER, Shared};
use super::pulse::Services;
use crate::record::sys::{Counter, Link, List};
use crate::record::tree::{NO_ROW, Row, RowId, TimerSet, TimerState, row_id};

pub(super) struct OpenDrop {
    row: Link<Row>,
    call: Counter,
    began: Counter,
    hidden_from: Counter,
    /// Its ticks, bytes and frees.
    sizes: [Counter; 3],
    /// The origin of the latest frees, with their count and bytes. It spares most frees the lock.
    run: [Counter; 3],
}

impl OpenDrop {
    pub const fn new() -> Self {
        Self {
            row: Link::new(&NO_ROW),
            call: Counter::new(0),
            began: Counter::new(0),
            hidden_from: Counter::new(0),
            sizes: [const { Counter::new(0) }; 3],
            run: [const { Counter::new(0) }; 3],
        }
    }

    /// Makes the latest run of `row` the open drop, and puts the one before in the history.
    #[inline(always)]
    pub fn follow(&self, row: &'static Row, began: u64, history: &History, services: &Services) -> &Self {
        if !row.is(self.row.get()) || row.calls() != self.call.get() {
            self.replace(row, began, history, services);
        }
        self
    }

    #[inline(always)]
    pub fn add_time(&self, ticks: u64) {
        self.sizes[0].add(ticks);
    }

    #[inline(always)]
    pub fn add_free(&self, bytes: u64, origin: Option<Origin>, history: &History) {
        self.sizes[1].add(bytes);
        self.sizes[2].add(1);
        if let Some(origin) = origin.filter(|&origin| origin != PROFILER) {
            self.add_origin(origin, bytes, history);
        }
    }

    fn sizes(&self) -> [u64; 3] {
        self.sizes.each_ref().map(Counter::get)
    }

    #[inline(never)]
    fn replace(&self, row: &'static Row, began: u64, history: &History, services: &Services) {
        let is_large = history.has_room_for(Kind::Drop, TimerSet(self.hidden_from.get()), self.sizes());
        // `run[1]` is short of the frees only if `origins` has some.
        if is_large || self.run[1].get() != 0 && self.run[1].get() != self.sizes[2].get() {
            self.close(is_large, history, services);
        }
        self.sizes.iter().chain(&self.run).for_each(|counter| counter.set(0));
        self.row.publish(row);
        self.call.set(row.calls());
        self.began.set(began);
        self.hidden_from.set(TimerState::all_disabled().0);
    }

    #[cold]
    fn close(&self, keep: bool, history: &History, services: &Services) {
        let Some(mut shared) = history.shared.lock() else { return };
        if let Some(row) = keep.then(|| row_id(self.row.get())).flatten() {
            let event = self.event(row, &shared);
            history.keep(&mut shared, event, services.drop_limit());
        }
        // Under the lock, so that a snapshot does not see the drop both open and kept.
        self.sizes.iter().for_each(|size| size.set(0));
        shared.origins.clear();
    }

    fn add_origin(&self, origin: Origin, bytes: u64, history: &History) {
        let [latest, frees, freed] = &self.run;
        if latest.get() != u64::from(origin) && frees.get() != 0 {
            let mut shared = history.shared.lock();
            let sums =
                shared.as_mut().and_then(|shared| shared.origins.get_or_default(latest.get() as Origin));
            let run = (frees.take(), freed.take());
            sums.into_iter().for_each(|sums| *sums = (sums.0 + run.0, sums.1 + run.1));
        }
        latest.set(origin.into());
        frees.add(1);
        freed.add(bytes);
    }

    fn event(&self, row: RowId, shared: &Shared) -> Event {
        let [latest, frees, freed] = self.run.each_ref().map(Counter::get);
        let mut origins: List<_> = shared.origins.iter().map(|(&origin, &sums)| (origin, sums)).collect();
        origins.extend((frees > 0).then_some((latest as Origin, (frees, freed))));
        let (began, sizes, hidden_from) = (self.began.get(), self.sizes(), TimerSet(self.hidden_from.get()));
        Event { kind: Kind::Drop, row, began, sizes, hidden_from, blocked_nanos: None, origins }
    }

    /// Adds the history and the open drop to `events`. Any thread may call this.
    pub fn read(&self, history: &History, events: &mut Events, drop_limit: usize) {
        let Some(shared) = history.shared.lock() else { return };
        events.add_all(&shared.kept, drop_limit);
        if let Some(row) = row_id(self.row.acquire()) {
            events.add(self.event(row, &shared), drop_limit);
        }
    }
}
