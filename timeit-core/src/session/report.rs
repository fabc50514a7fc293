//! The last report of a process: its files, and its table.

use std::hint::black_box;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use timeit_profile::{NO_MEMORY, Reader, header_of, text_for};

use super::messages::say;
use super::settings::{self, Settings};
use super::state::SESSION;
use super::{files, run};
use crate::record::{self, Reading, os};
use crate::snapshot::to_report;

/// How long to wait for something that may be stuck on a lock of the thread that is ending the process.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn is_wanted(settings: &Settings) -> bool {
    settings::saves(settings) || SESSION.prints_at_exit()
}

pub(super) fn report(settings: &Settings, reading: Option<Reading>, process: u32) {
    let Some(profile) = to_report(reading) else { return say(NO_MEMORY) };
    let failures = files::save(settings, &profile, process, true);
    failures.iter().for_each(say);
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

/// For a signal handler, which may have interrupted `malloc` or the recorder halfway through a change.
/// The copy first calls `can_use_recorder`, and another is made if it cannot.
pub(super) fn report_in_a_copy(
    settings: &Settings,
    can_use_recorder: fn() -> bool,
    read: &dyn Fn() -> Option<Reading>,
    occasion: &str,
) {
    let is_usable = || {
        if !can_use_recorder() {
            return false;
        }
        // SAFETY: this is the copy, and a report frees only what it has allocated itself.
        unsafe { record::divert_allocations() };
        // This hangs if the allocator is not a counting one, and is locked.
        try_allocator();
        true
    };
    let process = std::process::id();
    let work = || _ = std::panic::catch_unwind(AssertUnwindSafe(|| report(settings, read(), process)));
    if !os::in_a_copy_of_the_process(&is_usable, &work) {
        say(format_args!(
            "there is no report, since {occasion} while the allocator or the profiler may have been in use; \
             TIMEIT_EVERY saves files before then"
        ));
    }
}

/// Takes two blocks, since a small one may come from a cache that needs no lock.
pub(super) fn try_allocator() {
    for size in [16, 4 << 10] {
        let mut block = Vec::<u8>::new();
        let _ = block.try_reserve_exact(size);
        black_box(block);
    }
}
