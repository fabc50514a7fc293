//! The report at exit. `exit` can be called from anywhere, and must still end the program with its code.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use timeit_profile::{NO_MEMORY, Reader, header_of, text_for};

use super::messages::say;
use super::settings::{self, Settings};
use super::state::SESSION;
use super::{files, run};
use crate::record::{self, internal, os};
use crate::snapshot::to_report;

/// How long to wait for something that may be stuck on a lock of the exiting thread.
const PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_SAVE: Duration = Duration::from_secs(60);

pub(super) extern "C" fn at_exit() {
    let has_interrupted_recorder = record::is_holding_a_lock() || record::is_internal();
    let may_be_in_handler = os::may_be_in_signal_handler();
    let _ = std::panic::catch_unwind(|| {
        internal(|| os::defer_handlers(|| report_safely(has_interrupted_recorder, may_be_in_handler)));
    });
}

fn report_safely(has_interrupted_recorder: bool, may_be_in_handler: bool) {
    let (settings, process) = (settings::get(), std::process::id());
    SESSION.note_exit();
    // A forked child that has run no probe has not yet said that no thread of its own is saving.
    if !record::start() || !settings::saves(&settings) && !SESSION.prints_at_exit() {
        return;
    }
    let is_doubtful = has_interrupted_recorder || may_be_in_handler;
    // With musl even this takes the allocator's lock.
    if !is_doubtful {
        record::release_reserve();
    }
    if let Some(aftermath) = os::aftermath() {
        let may_hold_allocator = aftermath.had_company || SESSION.is_saving();
        if record::is_any_lock_held() || may_hold_allocator && !record::allocates_from_system() {
            return say(
                "there is no report, since exit has ended a thread that may have held a lock of the allocator or \
                 the profiler; return from `main`, or have TIMEIT_EVERY save files before then",
            );
        }
        SESSION.make_final(Duration::ZERO);
        return report(&settings, process);
    }
    if !is_doubtful && !allocator_answers() {
        return say("there is no report, since the program's allocator was locked at exit");
    }
    SESSION.make_final(if is_doubtful { PATIENCE } else { LONGEST_SAVE });
    // A handler may have interrupted `malloc` or the recorder, halfway through changing something.
    let report = || _ = std::panic::catch_unwind(|| report(&settings, process));
    if !is_doubtful {
        report();
    } else if !os::in_a_copy_of_the_process(is_usable, &report) {
        say("there is no report, since exit was called from a signal handler that may have interrupted the \
             allocator or the profiler; TIMEIT_EVERY saves files before then");
    }
}

/// It hangs if the allocator is locked.
fn is_usable() -> bool {
    record::release_reserve();
    try_allocator();
    !record::is_any_lock_held()
}

/// Small blocks may come from a cache that needs no lock.
fn try_allocator() {
    for size in [16, 4 << 10] {
        let mut block = Vec::<u8>::new();
        let _ = block.try_reserve_exact(size);
        black_box(block);
    }
}

/// A program's own allocator may call `exit` with its lock held, so another thread tries it first.
fn allocator_answers() -> bool {
    static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);
    let ask = || internal(|| (try_allocator(), HAS_ANSWERED.store(true, Ordering::Release)).1);
    if record::allocates_from_system() || !os::spawn(ask) {
        return true;
    }
    let start = Instant::now();
    while !HAS_ANSWERED.load(Ordering::Acquire) && start.elapsed() < 3 * PATIENCE {
        std::thread::sleep(Duration::from_micros(100));
    }
    HAS_ANSWERED.load(Ordering::Acquire)
}

fn report(settings: &Settings, process: u32) {
    let Some(profile) = to_report() else { return say(NO_MEMORY) };
    let failures = files::save(settings, &profile, process);
    failures.iter().for_each(say);
    if let Some(run) = run::current() {
        run.leave(process);
    }
    let is_asked_for = SESSION.prints_at_exit()
        && run::current().is_none()
        && settings.outputs().all(|(_, format)| format.is_none());
    if is_asked_for && !files::MAKES_REPORTS {
        say(files::NO_REPORTS);
    } else if files::MAKES_REPORTS && (!failures.is_empty() || is_asked_for && !profile.is_empty()) {
        // A table that stands in for a file must be as whole as the file.
        let table = files::table(settings, &profile).brief(failures.is_empty());
        os::write_stderr(&text_for(Reader::AtExit, table));
    } else if header_of(&profile).out_of_memory {
        say("memory ran out, so the profile lacks some rows or figures");
    }
}
