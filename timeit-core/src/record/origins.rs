//! The bytes that each row has allocated and that are live, now and at the program's peak.
//!
//! One shared total would be too slow, so a thread collects changes in a batch, and hands it over
//! when it has drifted by 64 KiB or seems to have passed the peak.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

use super::lock::Lock;
use super::paths::{self, RowId};
use super::system::{SysMap, sys_map};
use super::thread::{Mode, Thread};

/// The row that allocated a block: `paths::ROOT` for untimed code, or `PROFILER`.
pub(super) type Origin = RowId;
pub(super) const PROFILER: Origin = Origin::MAX;

const DRIFT_LIMIT: i64 = 64 << 10;
const BATCH_SLOTS: usize = 128;

/// Threads take these in turn, so a batch needs no clean-up when its thread ends.
pub(super) static BATCHES: [Shard; 64] = [const { Shard(Lock::new(Batch::new())) }; 64];
pub(super) static TOTALS: Lock<Totals> = Lock::new(Totals { rows: sys_map(), live: 0, peak: 0, peaks: 0 });
/// A batch that drifts further than this holds a new peak that is worth noting.
static HEADROOM: AtomicI64 = AtomicI64::new(0);

#[repr(align(128))]
pub(super) struct Shard(pub Lock<Batch>);

pub(super) struct Batch {
    drift: i64,
    /// An open-addressed table of origins, each plus one, with their changes in bytes.
    slots: [(u32, i64); BATCH_SLOTS],
    /// A bit for each slot in use.
    used: u128,
}

pub(super) struct Totals {
    rows: SysMap<Origin, Held>,
    live: i64,
    peak: i64,
    /// How many times the peak has moved.
    peaks: u64,
}

#[derive(Default)]
struct Held {
    /// Below zero while a free is handed over before its allocation.
    live: i64,
    /// `live` as it was at peak number `peaks`. If there has been another since, `live` is still that.
    at_peak: i64,
    peaks: u64,
}

impl Batch {
    const fn new() -> Self {
        Self { drift: 0, slots: [(0, 0); BATCH_SLOTS], used: 0 }
    }

    #[inline]
    fn add(&mut self, origin: Origin, bytes: i64) {
        let mut index = origin as usize % BATCH_SLOTS;
        if self.slots[index].0 != origin + 1 {
            index = self.claim(origin);
        }
        self.slots[index].1 += bytes;
        self.drift += bytes;
        if self.drift.abs() >= DRIFT_LIMIT {
            self.hand_over();
        }
    }

    fn claim(&mut self, origin: Origin) -> usize {
        if self.used.count_ones() as usize > BATCH_SLOTS / 2 {
            self.hand_over();
        }
        let mut index = origin as usize % BATCH_SLOTS;
        while ![0, origin + 1].contains(&self.slots[index].0) {
            index = (index + 1) % BATCH_SLOTS;
        }
        self.slots[index].0 = origin + 1;
        self.used |= 1 << index;
        index
    }

    #[cold]
    fn hand_over(&mut self) {
        let mut totals = TOTALS.lock();
        self.empty_into(&mut totals);
        totals.note_peak();
    }

    fn empty_into(&mut self, totals: &mut Totals) {
        while self.used != 0 {
            let (key, bytes) = std::mem::take(&mut self.slots[self.used.trailing_zeros() as usize]);
            self.used &= self.used - 1;
            let held = totals.rows.entry(key - 1).or_default();
            if held.peaks != totals.peaks {
                (held.at_peak, held.peaks) = (held.live, totals.peaks);
            }
            held.live += bytes;
        }
        totals.live += std::mem::take(&mut self.drift);
    }
}

impl Totals {
    fn note_peak(&mut self) {
        if self.live > self.peak {
            (self.peak, self.peaks) = (self.live, self.peaks + 1);
        }
        HEADROOM.store(self.peak - self.live + self.peak / 256, Relaxed);
    }
}

#[inline]
fn batch() -> &'static Lock<Batch> {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static INDEX: Cell<usize> = const { Cell::new(usize::MAX) });
    if INDEX.get() >= BATCHES.len() {
        INDEX.set(NEXT.fetch_add(1, Relaxed) % BATCHES.len());
    }
    &BATCHES[INDEX.get()].0
}

/// Notes a new block, and returns its origin.
#[inline]
pub(super) fn allocated(thread: &Thread, size: usize) -> Origin {
    let origin = match thread.mode {
        Mode::Internal => return PROFILER,
        Mode::Recording | Mode::Measuring => paths::id(thread.current.get()),
        _ => paths::ROOT,
    };
    batch().lock().add(origin, size as i64);
    origin
}

#[inline]
pub(super) fn freed(origin: Origin, size: usize) {
    if origin != PROFILER {
        let mut batch = batch().lock();
        if batch.drift > HEADROOM.load(Relaxed) {
            batch.hand_over();
        }
        batch.add(origin, -(size as i64));
    }
}

fn with_totals<T>(read: impl FnOnce(&mut Totals) -> T) -> T {
    for batch in &BATCHES {
        batch.0.lock().empty_into(&mut TOTALS.lock());
    }
    let mut totals = TOTALS.lock();
    totals.note_peak();
    read(&mut totals)
}

/// Each origin with its bytes that are live, and that were live at the peak.
pub(super) fn read() -> Vec<(Origin, u64, u64)> {
    let mut found = super::system::sys_vec();
    with_totals(|totals| {
        for (&origin, held) in &totals.rows {
            let at_peak = if held.peaks == totals.peaks { held.at_peak } else { held.live };
            if held.live > 0 || at_peak > 0 {
                found.push((origin, held.live.max(0) as u64, at_peak.max(0) as u64));
            }
        }
    });
    found.into_iter().collect()
}

/// Makes the present the peak.
pub(super) fn reset_peak() {
    with_totals(|totals| {
        totals.peak = i64::MIN;
        totals.note_peak();
    });
}
