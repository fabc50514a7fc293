//! What the recorder holds for the whole process, and how it starts.
//!
//! No thread ever waits for another to initialise this, so `fork` and signals can come at any time.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use super::accounts::Accounts;
use crate::record::sys::os::ThreadEnd;
use crate::record::sys::{Flag, Handle, List, Lock, ON, OnceCell, Rank, memory};
use crate::record::thread::{Record, Services, internal};

/// What the settings ask of the recorder.
pub struct Setup {
    pub is_off: bool,
    pub is_exact: bool,
    pub drop_limit: usize,
    /// Called when recording begins, and again in a forked child at its first probe. That may be
    /// inside the program's allocator, which it must not call.
    pub on_start: fn(),
    /// Called again and again once recording has gone on for `SETTLING_NANOS`, wherever the clock is read.
    pub on_settled: fn(),
}

/// By then a program has set itself up.
pub(super) const SETTLING_NANOS: u64 = 500_000_000;

pub(super) struct Runtime {
    pub phase: AtomicU8,
    pub loaded: OnceCell<Loaded>,
    /// The tick at which recording began.
    pub started_at: AtomicU64,
    pub next_serial: AtomicU64,
    pub is_forked_child: Flag,
    pub accounts: Lock<Accounts>,
    /// Every record that snapshots read. One leaves only while the accounts are locked too.
    pub records: Lock<List<Handle<Record>>>,
}

pub(super) struct Loaded {
    pub on_start: fn(),
    pub on_settled: fn(),
    pub services: Services,
    pub thread_end: ThreadEnd,
}

pub(super) const UNLOADED: u8 = 0;
pub(super) const LOADING: u8 = 1;
pub(super) const OFF: u8 = 2;
pub(super) const READY: u8 = 3;
pub(super) const STARTED: u8 = 4;

pub(super) static RUNTIME: Runtime = Runtime {
    phase: AtomicU8::new(UNLOADED),
    loaded: OnceCell::new(),
    started_at: AtomicU64::new(0),
    next_serial: AtomicU64::new(1),
    is_forked_child: Flag::new(false),
    accounts: Lock::new(Rank::Accounts, Accounts::new()),
    records: Lock::new(Rank::Records, List::new()),
};

impl Runtime {
    pub fn advance(&self, from: u8, to: u8) -> bool {
        self.phase.load(Ordering::Acquire) == from
            && self.phase.compare_exchange(from, to, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }
}

/// `None` until the recorder is loaded.
pub fn services() -> Option<&'static Services> {
    RUNTIME.loaded.get().map(|loaded| &loaded.services)
}

/// The clock calls this about every tenth of a second, while it is in use.
pub(super) fn note_time(now: u64) {
    if let (Some(loaded), STARTED) = (RUNTIME.loaded.get(), RUNTIME.phase.load(Ordering::Acquire))
        && loaded.services.clock().rough_nanos(now.saturating_sub(RUNTIME.started_at.load(Ordering::Relaxed)))
            >= SETTLING_NANOS
    {
        (loaded.on_settled)();
    }
}

/// Begins recording if this is the recorder's first use, and tells whether it records.
pub fn start() -> bool {
    let Some(loaded) = RUNTIME.loaded.get().filter(|_| ON) else { return false };
    if RUNTIME.phase.load(Ordering::Acquire) == READY {
        let now = loaded.services.clock().now();
        if RUNTIME.started_at.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            memory::keep_reserve();
        }
        if RUNTIME.advance(READY, STARTED) {
            internal(loaded.on_start);
        }
    }
    RUNTIME.phase.load(Ordering::Acquire) == STARTED
}
