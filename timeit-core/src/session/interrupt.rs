//! The report of a program that is about to die of Ctrl-C or `SIGTERM`.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::report::{PATIENCE, is_wanted, report_in_a_copy};
use super::settings;
use super::state::SESSION;
use crate::record::os::{self, interrupts};
use crate::record::{self, OnceCell, internal};

/// `timeout` and others send one request as two signals. A signal that comes later than this is a new
/// request, which does not wait for the report.
const SAME_REQUEST: Duration = Duration::from_secs(1);
const MOST_RETRIES: u32 = 1000;

static HAS_CAUGHT: AtomicBool = AtomicBool::new(false);
static RETRIES: AtomicU32 = AtomicU32::new(0);
/// When the signal came, and the thread that makes the report.
static INTERRUPTION: OnceCell<(Instant, c_int)> = OnceCell::new();

/// It is called again and again, in probes, once the program has had time to install its own handlers.
pub(super) fn catch() {
    if !HAS_CAUGHT.load(Relaxed) && is_wanted(&settings::get()) && !HAS_CAUGHT.swap(true, Relaxed) {
        interrupts::catch_interrupts(on_interrupt);
    }
}

/// For `exit`. A thread that exits while another is reporting a signal waits to die with it.
pub(super) fn stop_catching() {
    HAS_CAUGHT.store(true, Relaxed);
    while INTERRUPTION.get().is_some() && SESSION.is_exiting() {
        std::thread::sleep(PATIENCE);
    }
    interrupts::stop_catching_interrupts(on_interrupt);
}

extern "C" fn on_interrupt(signal: c_int) {
    let _kept = os::KeptError::new();
    // Signal libraries call the handler that they have replaced, and expect the program to go on.
    if !interrupts::is_installed(signal, on_interrupt) {
        return;
    }
    if record::is_holding_a_lock() && !SESSION.is_exiting() {
        // The recorder cannot be read until this thread has gone on and released its lock.
        if RETRIES.fetch_add(1, Relaxed) < MOST_RETRIES && interrupts::send_again_soon(signal) {
            return;
        }
    } else if SESSION.note_exit() {
        let _ = INTERRUPTION.set((Instant::now(), interrupts::thread_id()));
        interrupts::send_to_other_threads(signal);
        os::stop_waiting_for_stderr();
        let _ = std::panic::catch_unwind(|| internal(report));
    } else if INTERRUPTION.get().is_some_and(|&(_, thread)| thread != interrupts::thread_id()) {
        // The plain program would be dead by now. With signals blocked here, a new request goes to the reporting thread.
        if !record::is_holding_a_lock() {
            os::defer_handlers(|| std::thread::sleep(Duration::MAX));
        }
        return;
    } else if INTERRUPTION.get().is_none_or(|(first, _)| first.elapsed() < SAME_REQUEST) {
        return;
    }
    interrupts::die_of(signal);
}

fn report() {
    let settings = settings::get();
    if record::start() && is_wanted(&settings) {
        record::release_reserve();
        SESSION.make_final(PATIENCE);
        // A copy of the process could not tell how long the open rows of its other threads have been blocked.
        let reading = Cell::new(record::read(None));
        let unlock = || {
            // SAFETY: the copy is of this thread, and is made while it holds them.
            unsafe { record::release_all_locks() };
            true
        };
        record::holding_all_locks(|| {
            report_in_a_copy(&settings, unlock, &|| reading.take(), "a signal ended the program")
        });
    }
}
