//! What a record is handed when it is made: the clock, and the state of the heartbeat.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use crate::record::sys::{Clock, Counter, os};

/// The runtime has one of these for the process, and each test of the clock has its own.
pub struct Services {
    clock: Clock,
    heartbeat: Heartbeat,
    drop_limit: AtomicUsize,
    /// Starts the heartbeat's thread, and tells whether that worked.
    spawn_heartbeat: fn() -> bool,
    /// Starts recording again in a forked child. It is called at a record's first probe after a reset or a fork.
    restart: fn(),
}

impl Services {
    pub const fn new(clock: Clock, spawn_heartbeat: fn() -> bool, restart: fn()) -> Self {
        let heartbeat = Heartbeat {
            state: AtomicU8::new(UNSTARTED),
            period: Counter::new(0),
            wakeup: (Mutex::new(()), Condvar::new()),
        };
        Self { clock, heartbeat, drop_limit: AtomicUsize::new(0), spawn_heartbeat, restart }
    }

    #[inline(always)]
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    #[inline(always)]
    pub fn heartbeat(&self) -> &Heartbeat {
        &self.heartbeat
    }

    pub fn drop_limit(&self) -> usize {
        self.drop_limit.load(Ordering::Relaxed)
    }

    pub fn set_drop_limit(&self, limit: usize) {
        self.drop_limit.store(limit, Ordering::Relaxed);
    }

    pub(super) fn restart(&self) {
        (self.restart)();
    }

    /// Tells whether there is a heartbeat, after starting it if need be.
    pub(super) fn start_heartbeat(&self) -> bool {
        let heartbeat = &self.heartbeat;
        // Starting a thread calls `malloc`, which a signal handler may have interrupted.
        if heartbeat.state.load(Ordering::Relaxed) == UNSTARTED
            && !os::is_surely_in_signal_handler()
            && heartbeat.change(UNSTARTED, STARTING)
        {
            heartbeat.change(STARTING, if (self.spawn_heartbeat)() { BEATING } else { FORBIDDEN });
        }
        matches!(heartbeat.state.load(Ordering::Relaxed), BEATING | ASLEEP)
    }
}

const UNSTARTED: u8 = 0;
const STARTING: u8 = 1;
const BEATING: u8 = 2;
const ASLEEP: u8 = 3;
const FORBIDDEN: u8 = 4;

pub struct Heartbeat {
    state: AtomicU8,
    /// The recent mean of the ticks between two beats.
    period: Counter,
    wakeup: (Mutex<()>, Condvar),
}

impl Heartbeat {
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

    #[inline]
    pub fn period(&self) -> u64 {
        self.period.get()
    }

    pub fn set_period(&self, ticks: u64) {
        self.period.set(ticks);
    }

    #[inline]
    pub fn is_asleep(&self) -> bool {
        self.state.load(Ordering::Relaxed) == ASLEEP
    }

    #[cold]
    pub fn wake(&self) {
        if self.change(ASLEEP, BEATING) {
            let _kept = os::KeptError::new();
            drop(self.wakeup.0.lock());
            self.wakeup.1.notify_one();
        }
    }

    /// The heartbeat takes one more beat after this, for any thread that did not see the change.
    pub fn announce_sleep(&self) {
        self.change(BEATING, ASLEEP);
    }

    /// Returns at once unless sleep is announced.
    pub fn sleep(&self) {
        let lock = self.wakeup.0.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.wakeup.1.wait_while(lock, |()| self.is_asleep()));
    }
}
