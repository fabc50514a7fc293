//! The background thread that tells estimated rows when to read the clock.

use std::time::Duration;

use super::state::{RUNTIME, SETTLING_NANOS, services};
use crate::record::sys::os;
use crate::record::thread::internal;

/// The mean pause after this many beats. The first come quickly, so that a short run has enough of them.
fn mean_pause_nanos(beats: u32) -> f64 {
    match beats {
        ..200 => 120_000.0,
        200..2000 => 500_000.0,
        _ => 1_000_000.0,
    }
}

/// When no thread has answered for this long, it sleeps until one wakes it.
const IDLE_NANOS: u64 = 250_000_000;

pub(super) fn spawn() -> bool {
    internal(|| os::spawn(|| internal(beat)))
}

fn beat() {
    let Some(services) = services() else { return };
    let (clock, heartbeat) = (services.clock(), services.heartbeat());
    let (mut pauses, mut beats) = (Pauses(clock.now() | 1), 0);
    let (mut last_beat, mut last_answer) = (clock.now(), clock.now());
    heartbeat.set_period(clock.rough_ticks(mean_pause_nanos(0) as u64));
    // A program may soon wait for good. The heartbeat then still reads the clock once it has settled.
    let awake_until = clock.now() + clock.rough_ticks(SETTLING_NANOS + IDLE_NANOS);
    os::wake_on_time();
    // Some systems allocate when a lock is first used, which must not be in a probe.
    heartbeat.sleep();
    loop {
        std::thread::sleep(pauses.next(mean_pause_nanos(beats)));
        let (now, period) = (clock.now(), heartbeat.period());
        // One long gap, as on a busy machine, must not make the next beat worth much more.
        heartbeat.set_period(period - period / 16 + now.saturating_sub(last_beat).min(period * 8) / 16);
        if beat_on_all(now) {
            (last_answer, beats) = (now, beats.saturating_add(1));
            heartbeat.wake();
        } else if heartbeat.is_asleep() {
            heartbeat.sleep();
            last_answer = clock.now();
        } else if now > awake_until.max(last_answer + clock.rough_ticks(IDLE_NANOS)) {
            heartbeat.announce_sleep();
        }
        last_beat = clock.now();
    }
}

/// Tells whether any record had answered its last beat.
fn beat_on_all(now: u64) -> bool {
    let Some(records) = RUNTIME.records.lock() else { return false };
    records.iter().filter(|record| record.note_beat(now)).count() > 0
}

/// The pauses between beats. They are exponentially distributed, so that the beat cannot fall in step with a loop.
struct Pauses(u64);

impl Pauses {
    fn next(&mut self, mean_nanos: f64) -> Duration {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let uniform = ((self.0 >> 40) + 1) as f64 / (1 << 24) as f64;
        Duration::from_nanos((-uniform.ln() * mean_nanos).clamp(1e3, 4.0 * mean_nanos) as u64)
    }
}
