//! The background thread that tells sampled rows when to read the clock.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lifecycle::{THREADS, internal};
use super::thread::OPEN;
use super::{clock, os};

const UNSTARTED: u8 = 0;
const STARTING: u8 = 1;
const BEATING: u8 = 2;
const ASLEEP: u8 = 3;
const FORBIDDEN: u8 = 4;

/// After this many beats that no thread answered, it sleeps until one wakes it.
const IDLE_BEATS: u32 = 20;
/// The system adds its timer slack to this, 50 µs on Linux.
const MEAN_PAUSE_NANOS: f64 = 80_000.0;

static STATE: AtomicU8 = AtomicU8::new(UNSTARTED);
static BED: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());

/// From now on no row turns sampled.
pub(super) fn forbid() {
    STATE.store(FORBIDDEN, Ordering::Relaxed);
}

pub(super) fn is_allowed() -> bool {
    STATE.load(Ordering::Relaxed) != FORBIDDEN
}

/// Tells whether there is a heartbeat, after starting it if need be.
pub(super) fn start() -> bool {
    if change(UNSTARTED, STARTING) {
        change(STARTING, if os::spawn(|| internal(beat)) { BEATING } else { FORBIDDEN });
    }
    matches!(STATE.load(Ordering::Relaxed), BEATING | ASLEEP)
}

fn change(from: u8, to: u8) -> bool {
    STATE.compare_exchange(from, to, Ordering::SeqCst, Ordering::Relaxed).is_ok()
}

#[inline]
pub(super) fn is_asleep() -> bool {
    STATE.load(Ordering::Relaxed) == ASLEEP
}

#[cold]
pub(super) fn wake() {
    if change(ASLEEP, BEATING) {
        drop(BED.0.lock());
        BED.1.notify_one();
    }
}

fn beat() {
    let mut pauses = Pauses(clock::now() | 1);
    let mut idle = 0;
    loop {
        std::thread::sleep(pauses.next());
        if poke_all() {
            idle = 0;
            change(ASLEEP, BEATING);
        } else if is_asleep() {
            // The beat just taken caught any thread that answered without seeing the state change.
            let bed = BED.0.lock().unwrap_or_else(PoisonError::into_inner);
            drop(BED.1.wait_while(bed, |()| is_asleep()));
            idle = 0;
        } else {
            idle += 1;
            if idle >= IDLE_BEATS {
                change(BEATING, ASLEEP);
            }
        }
    }
}

/// Tells whether any thread had answered its last poke.
fn poke_all() -> bool {
    let (now, mut answered) = (clock::now(), false);
    for thread in THREADS.lock().iter() {
        // An open gate with a poke waiting means that the thread overwrote it.
        if thread.poked_at.get() == 0 || thread.gate.get() == OPEN {
            thread.poke(now);
            answered = true;
        }
    }
    answered
}

/// Exponentially distributed, so that the beat cannot fall in step with a loop.
struct Pauses(u64);

impl Pauses {
    fn next(&mut self) -> Duration {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let uniform = ((self.0 >> 40) + 1) as f64 / (1 << 24) as f64;
        Duration::from_nanos((-uniform.ln() * MEAN_PAUSE_NANOS).clamp(1e3, 4.0 * MEAN_PAUSE_NANOS) as u64)
    }
}
