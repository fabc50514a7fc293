//! A thread's history of its largest single drops.
//!
//! A sampled row's probes do not know when a drop ends. So a drop stays open until time or a free
//! is charged to another, which is told apart by its row and that row's count of calls.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cell::{Counter, Link};
use super::frame::{Detail, NO_ROW, Row};
use super::lock::Lock;
use super::origins::{Origin, PROFILER};
use super::paths::{self, RowId};
use super::system::{SysMap, SysVec, sys_map, sys_vec};
use crate::profile::keep_largest;

pub(crate) const DEFAULT_DROP_LIMIT: usize = 100;
static LIMIT: AtomicUsize = AtomicUsize::new(DEFAULT_DROP_LIMIT);

pub(crate) fn set_drop_limit(limit: usize) {
    LIMIT.store(limit, Relaxed);
}

pub(super) fn limit() -> usize {
    LIMIT.load(Relaxed)
}

pub(super) struct DropLog {
    row: Link<Row>,
    call: Counter,
    began: Counter,
    /// Ticks, bytes and frees of the open drop.
    sizes: [Counter; 3],
    /// A drop is kept if it exceeds one of these.
    bars: [Counter; 3],
    /// The origin of the latest frees, with their count and bytes. It spares most frees the lock.
    run: [Counter; 3],
    shared: Lock<Shared>,
}

struct Shared {
    kept: SysVec<Event>,
    /// Frees and bytes of the open drop by origin, without its latest run.
    origins: SysMap<Origin, (u64, u64)>,
}

#[derive(Clone)]
pub(super) struct Event {
    pub row: RowId,
    pub began: u64,
    /// Ticks, bytes and frees.
    pub sizes: [u64; 3],
    /// Each origin with its frees and bytes. One may come twice.
    pub origins: SysVec<(Origin, (u64, u64))>,
}

impl DropLog {
    pub const fn new() -> Self {
        Self {
            row: Link::new(&NO_ROW),
            call: Counter::new(0),
            began: Counter::new(0),
            sizes: [const { Counter::new(0) }; 3],
            bars: [const { Counter::new(0) }; 3],
            run: [const { Counter::new(0) }; 3],
            shared: Lock::new(Shared { kept: sys_vec(), origins: sys_map() }),
        }
    }

    #[inline(always)]
    pub fn add_time(&self, detail: &Detail, began: u64, ticks: u64) {
        if self.follow(detail, || began) {
            self.sizes[0].add(ticks);
        }
    }

    #[inline(always)]
    pub fn add_free(&self, detail: &Detail, mark: &Counter, bytes: u64, origin: Option<Origin>) {
        if self.follow(detail, || mark.get()) {
            self.sizes[1].add(bytes);
            self.sizes[2].add(1);
            if let Some(origin) = origin.filter(|&origin| origin != PROFILER) {
                self.add_origin(origin, bytes);
            }
        }
    }

    /// Tells whether the row is part of a drop, and makes that the open one.
    #[inline(always)]
    fn follow(&self, detail: &Detail, began: impl FnOnce() -> u64) -> bool {
        let row = detail.drop_root.get();
        if row.is(&NO_ROW) {
            return false;
        }
        if !row.is(self.row.get()) || row.count() != self.call.get() {
            self.replace(row, began());
        }
        true
    }

    #[inline(never)]
    fn replace(&self, row: &'static Row, began: u64) {
        let is_large = self.sizes.iter().zip(&self.bars).any(|(size, bar)| size.get() > bar.get());
        // `run[1]` is short of the frees only if `origins` has some.
        if is_large || self.run[1].get() != 0 && self.run[1].get() != self.sizes[2].get() {
            self.close(is_large);
        }
        self.sizes.iter().chain(&self.run).for_each(|counter| counter.set(0));
        self.row.set(row);
        self.call.set(row.count());
        self.began.set(began);
    }

    #[cold]
    fn close(&self, keep: bool) {
        let row = keep.then(|| paths::id(self.row.get()));
        let mut shared = self.shared.lock();
        if let Some(row) = row {
            let event = self.open_event(row, &shared);
            shared.kept.push(event);
            if shared.kept.len() / 4 >= limit() {
                let (kept, bars) = keep_largest(&mut shared.kept, limit(), |event| event.sizes);
                shared.kept.truncate(kept);
                self.bars.iter().zip(bars).for_each(|(bar, size)| bar.set(size));
            }
        }
        // Under the lock, so that a snapshot does not see the drop both open and kept.
        self.sizes.iter().for_each(|size| size.set(0));
        shared.origins.clear();
    }

    fn add_origin(&self, origin: Origin, bytes: u64) {
        let [latest, frees, freed] = &self.run;
        if latest.get() != u64::from(origin) && frees.get() != 0 {
            let mut shared = self.shared.lock();
            let sums = shared.origins.entry(latest.get() as Origin).or_default();
            *sums = (sums.0 + frees.take(), sums.1 + freed.take());
        }
        latest.set(origin.into());
        frees.add(1);
        freed.add(bytes);
    }

    fn open_event(&self, row: RowId, shared: &Shared) -> Event {
        let mut origins = sys_vec();
        let [latest, frees, freed] = self.run.each_ref().map(Counter::get);
        origins.extend(shared.origins.iter().map(|(&origin, &sums)| (origin, sums)));
        origins.extend((frees > 0).then_some((latest as Origin, (frees, freed))));
        Event { row, began: self.began.get(), sizes: self.sizes.each_ref().map(Counter::get), origins }
    }

    /// The kept drops and the open one. Any thread may call this.
    pub fn read(&self) -> SysVec<Event> {
        let row = self.row.get();
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        let id = row.is_real().then(|| paths::id(row));
        let shared = self.shared.lock();
        let mut events = shared.kept.clone();
        events.extend(id.filter(|_| self.row.get().is(row)).map(|id| self.open_event(id, &shared)));
        events
    }

    /// Forgets the kept drops. Any thread may call this.
    pub fn clear(&self) {
        self.shared.lock().kept.clear();
        self.bars.iter().for_each(|bar| bar.set(0));
    }
}
