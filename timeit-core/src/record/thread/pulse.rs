//! What a record is handed when it is made: a clock, and its side of the heartbeat.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use crate::record::sys::{Clock, Counter, os};

/// The runtime has one of these for the process, and each test of the clock has its own.
pub struct Services {
    clock: Clock,
    pulse: Pulse,
    drop_limit: AtomicUsize,
    /// Starts the heartbeat's thread, and tells whether that worked.
    spawn_heartbeat: fn() -> bool,
    /// Called at a record's first probe after a reset or a fork.
    revive: fn(),
}

impl Services {
    pub const fn new(clock: Clock, spawn_heartbeat: fn() -> bool, revive: fn()) -> Self {
        let pulse = Pulse {
            state: AtomicU8::new(UNSTARTED),
            period: Counter::new(0),
            bed: (Mutex::new(()), Condvar::new()),
        };
        Self { clock, pulse, drop_limit: AtomicUsize::new(0), spawn_heartbeat, revive }
    }

    #[inline(always)]
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    #[inline(always)]
    pub fn pulse(&self) -> &Pulse {
        &self.pulse
    }

    pub fn drop_limit(&self) -> usize {
        self.drop_limit.load(Ordering::Relaxed)
    }

    pub fn set_drop_limit(&self, limit: usize) {
        self.drop_limit.store(limit, Ordering::Relaxed);
    }

    pub(super) fn revive(&self) {
        (self.revive)();
    }

    /// Tells whether there is a heartbeat, after starting it if need be.
    pub(super) fn start_heartbeat(&self) -> bool {
        let pulse = &self.pulse;
        if pulse.change(UNSTARTED, STARTING) {
            pulse.change(STARTING, if (self.spawn_heartbeat)() { BEATING } else { FORBIDDEN });
        }
        matches!(pulse.state.load(Ordering::Relaxed), BEATING | ASLEEP)
    }
}

const UNSTARTED: u8 = 0;
const STARTING: u8 = 1;
const BEATING: u8 = 2;
const ASLEEP: u8 = 3;
const FORBIDDEN: u8 = 4;

pub struct Pulse {
    state: AtomicU8,
    /// The recent mean of the ticks between two beats.
    period: Counter,
    bed: (Mutex<()>, Condvar),
}

impl Pulse {
    fn change(&self, from: u8, to: u8) -> bool {
        self.state.compare_exchange(from, to, Ordering::SeqCst, Ordering::Relaxed).is_ok()
    }

    /// From now on every row stays exact.
    pub fn forbid(&self) {
        self.state.store(FORBIDDEN, Ordering::Relaxed);
    }

    pub fn is_allowed(&self) -> bool {
        self.state.load(Ordering::Relaxed) != FORBIDDEN
    }

    pub fn period(&self) -> &Counter {
        &self.period
    }

    #[inline]
    pub fn is_asleep(&self) -> bool {
        self.state.load(Ordering::Relaxed) == ASLEEP
    }

    #[cold]
    pub fn wake(&self) {
        if self.change(ASLEEP, BEATING) {
            let _kept = os::KeptError::new();
            drop(self.bed.0.lock());
            self.bed.1.notify_one();
        }
    }

    /// The heartbeat takes one more beat after this, for any thread that did not see the change.
    pub fn announce_sleep(&self) {
        self.change(BEATING, ASLEEP);
    }

    /// Returns at once unless sleep is announced.
    pub fn sleep(&self) {
        let bed = self.bed.0.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.bed.1.wait_while(bed, |()| self.is_asleep()));
    }
}
