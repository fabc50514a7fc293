//! The report at exit. `exit` can be called from anywhere, and must still end the program with its code.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::messages::say;
use super::report::{PATIENCE, is_wanted, report, report_in_a_copy, try_allocator};
use super::settings;
use super::state::SESSION;
use crate::record::{self, internal, os};

const LONGEST_SAVE: Duration = Duration::from_secs(60);

pub(super) extern "C" fn at_exit() {
    #[cfg(all(target_os = "linux", feature = "enabled"))]
    super::interrupt::stop_catching();
    let may_be_in_handler =
        record::is_holding_a_lock() || record::is_internal() || os::may_be_in_signal_handler();
    let _ = std::panic::catch_unwind(|| internal(|| os::defer_handlers(|| report_safely(may_be_in_handler))));
}

fn report_safely(may_be_in_handler: bool) {
    let (settings, process) = (settings::get(), std::process::id());
    SESSION.note_exit();
    // A forked child that has run no probe has not yet said that no thread of its own is saving.
    if !record::start() || !is_wanted(&settings) {
        return;
    }
    record::release_reserve();
    if let Some(aftermath) = os::aftermath() {
        let may_hold_allocator = aftermath.had_company || SESSION.is_saving();
        if record::is_any_lock_held() || may_hold_allocator && !record::allocates_from_system() {
            return say(
                "there is no report, since exit has ended a thread that may have held a lock of the allocator or \
                 the profiler; return from `main`, or have TIMEIT_EVERY save files before then",
            );
        }
        SESSION.make_final(Duration::ZERO);
    } else if may_be_in_handler {
        SESSION.make_final(PATIENCE);
        return report_in_a_copy(
            &settings,
            || !record::is_any_lock_held(),
            &|| record::read(None),
            "exit was called from a signal handler",
        );
    } else if allocator_answers() {
        SESSION.make_final(LONGEST_SAVE);
    } else {
        return say("there is no report, since the program's allocator was locked at exit");
    }
    report(&settings, record::read(None), process);
}

/// A program's own allocator may call `exit` with its lock held, so another thread tries it first.
fn allocator_answers() -> bool {
    static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);
    let ask = || {
        internal(try_allocator);
        HAS_ANSWERED.store(true, Ordering::Release);
    };
    if record::allocates_from_system() || !os::spawn(ask) {
        return true;
    }
    let start = Instant::now();
    while !HAS_ANSWERED.load(Ordering::Acquire) && start.elapsed() < 3 * PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
    HAS_ANSWERED.load(Ordering::Acquire)
}
