//! The bytes that each row has allocated and that are live, now and at the program's peak.
//!
//! One shared total would be too slow, so a thread collects changes in a batch, and hands it over
//! when it has drifted by 64 KiB or seems to have passed the peak.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};

use crate::record::sys::{Handle, List, Lock, Map, Rank, RawLock, os};
use crate::record::thread::{Mode, Origin, PROFILER, Record};
use crate::record::tree::{ROOT, row_id};

const DRIFT_LIMIT: i64 = 64 << 10;
const BATCH_SLOTS: usize = 128;

struct Origins {
    next_batch: AtomicUsize,
    totals: Lock<Totals>,
    /// A batch that drifts further than this holds a new peak that is worth noting.
    headroom: AtomicI64,
}

/// Threads take these in turn, so a batch needs no clean-up when its thread ends. They start as zeros, which
/// take no room in the program's file.
static BATCHES: [Shard; 64] = [const { Shard(Lock::new(Rank::Batch, Batch::new())) }; 64];

static ORIGINS: Origins = Origins {
    next_batch: AtomicUsize::new(0),
    totals: Lock::new(Rank::Totals, Totals { rows: Map::new(), live: 0, peak: 0, peaks: 0 }),
    headroom: AtomicI64::new(0),
};

/// The locks of the origins, in the order in which they nest.
pub fn raw_locks() -> impl Iterator<Item = &'static RawLock> {
    BATCHES.iter().map(|batch| batch.0.raw()).chain([ORIGINS.totals.raw()])
}

#[repr(align(128))]
struct Shard(Lock<Batch>);

struct Batch {
    drift: i64,
    /// An open-addressed table of origins, each plus one, with their changes in bytes.
    slots: [(u32, i64); BATCH_SLOTS],
    /// A bit for each slot in use.
    used: u128,
}

struct Totals {
    rows: Map<Origin, Held>,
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
        // It is never refused, since the batch's lock was not.
        if let Some(mut totals) = ORIGINS.totals.lock() {
            self.empty_into(&mut totals);
            totals.note_peak();
        }
    }

    fn empty_into(&mut self, totals: &mut Totals) {
        while self.used != 0 {
            let (key, bytes) = std::mem::take(&mut self.slots[self.used.trailing_zeros() as usize]);
            self.used &= self.used - 1;
            let Some(held) = totals.rows.get_or_default(key - 1) else { continue };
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
        ORIGINS.headroom.store(self.peak - self.live + self.peak / 256, Relaxed);
    }
}

#[inline]
fn batch() -> &'static Lock<Batch> {
    thread_local!(static INDEX: Cell<usize> = const { Cell::new(usize::MAX) });
    os::with_locals(|| {
        if INDEX.get() >= BATCHES.len() {
            INDEX.set(ORIGINS.next_batch.fetch_add(1, Relaxed) % BATCHES.len());
        }
        &BATCHES[INDEX.get()].0
    })
}

/// Notes a new block, and returns its origin.
#[inline]
pub fn allocated(record: Handle<Record>, size: usize) -> Origin {
    let origin = match record.mode {
        Mode::Internal => return PROFILER,
        Mode::Recording | Mode::Measuring => row_id(&record.current()).unwrap_or(ROOT),
        _ => ROOT,
    };
    let Some(mut batch) = batch().lock() else { return PROFILER };
    batch.add(origin, size as i64);
    origin
}

#[inline]
pub fn freed(origin: Origin, size: usize) {
    if origin != PROFILER
        && let Some(mut batch) = batch().lock()
    {
        if batch.drift > ORIGINS.headroom.load(Relaxed) {
            batch.hand_over();
        }
        batch.add(origin, -(size as i64));
    }
}

fn with_totals<T>(read: impl FnOnce(&mut Totals) -> T) -> Option<T> {
    for batch in &BATCHES {
        batch.0.lock()?.empty_into(&mut *ORIGINS.totals.lock()?);
    }
    let mut totals = ORIGINS.totals.lock()?;
    totals.note_peak();
    Some(read(&mut totals))
}

/// Each origin with its bytes that are live, and that were live at the peak.
pub fn read() -> Option<List<(Origin, u64, u64)>> {
    with_totals(|totals| {
        let bytes = |(&origin, held): (&Origin, &Held)| {
            let at_peak = if held.peaks == totals.peaks { held.at_peak } else { held.live };
            (held.live > 0 || at_peak > 0).then_some((origin, held.live.max(0) as u64, at_peak.max(0) as u64))
        };
        totals.rows.iter().filter_map(bytes).collect()
    })
}

/// The bytes that are live in the whole program.
pub fn live() -> Option<u64> {
    with_totals(|totals| totals.live.max(0) as u64)
}

/// Makes the present the peak.
pub fn reset_peak() {
    with_totals(|totals| {
        totals.peak = i64::MIN;
        totals.note_peak();
    });
}
