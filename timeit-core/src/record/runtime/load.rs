//! Hands the recorder its settings, and hooks it into the process. It runs when the program is loaded.

use super::state::{LOADING, Loaded, OFF, READY, RUNTIME, Setup, UNLOADED, note_time, start};
use super::{fork, heartbeat, threads};
use crate::record::alloc::tracks_origins;
use crate::record::sys::os::{self, ThreadEnd};
use crate::record::sys::{Clock, ON};
use crate::record::thread::{Services, internal};
use crate::record::tree::pin_sites_from_now;

/// Does nothing after the first call.
#[inline]
pub fn load(setup: fn() -> Setup) {
    if ON && RUNTIME.advance(UNLOADED, LOADING) {
        internal(|| load_once(setup()));
    }
}

#[cold]
fn load_once(Setup { is_off, is_exact, drop_limit, on_start, on_settled }: Setup) {
    // Threads and exit hooks will run this code for as long as the process lasts.
    if os::keep_loaded(std::ptr::from_ref(&RUNTIME).cast()) {
        pin_sites_from_now();
    }
    tracks_origins();
    let services = Services::new(Clock::new(note_time), heartbeat::spawn, || _ = start());
    services.set_drop_limit(drop_limit);
    if is_exact {
        services.heartbeat().forbid();
    }
    let thread_end = ThreadEnd::new(threads::end_thread);
    if !is_off {
        os::prepare_for_threads();
        services.clock().start();
    }
    fork::watch();
    let _ = RUNTIME.loaded.set(Loaded { on_start, on_settled, services, thread_end });
    RUNTIME.advance(LOADING, if is_off { OFF } else { READY });
}
