//! What happens without being asked: settings are read at the first probe, and a report is made at exit.

mod output;
mod settings;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::record::os::{self, Stream};
use crate::record::{self, Setup};
use crate::{Profile, Table};
pub use output::cli_text;
use settings::{Settings, settings};

static PRINTS_AT_EXIT: AtomicBool = AtomicBool::new(true);
/// Held while files are written. It is true once they are final.
static HAS_EXITED: Mutex<bool> = Mutex::new(false);

/// Sets whether the table goes to stderr at exit, as it does unless [`Table::print`] was called.
/// Files that `TIMEIT_OUTPUT` asks for are written either way.
pub fn report_at_exit(prints: bool) {
    PRINTS_AT_EXIT.store(prints, Relaxed);
}

/// Sets how many of the largest single drops are kept from now on, in place of `TIMEIT_DROPS` or 100.
pub fn keep_drops(count: usize) {
    if record::start() {
        record::set_drop_limit(count);
    }
}

/// The recorder calls this once, before it records anything.
pub(crate) fn begin() -> Setup {
    let settings = settings();
    if !settings.is_off {
        settings.problems.iter().for_each(complain);
        record::set_drop_limit(settings.drops);
        os::at_exit(at_exit);
        if settings.every.is_some() && !os::spawn(|| record::internal(save_periodically)) {
            complain(&"TIMEIT_EVERY: cannot start a thread; files are written at exit only");
        }
    }
    Setup { is_off: settings.is_off, is_exact: settings.is_exact }
}

fn complain(problem: &impl std::fmt::Display) {
    os::write_stderr(&format!("timeit: {problem}\n"));
}

extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(|| record::internal(report));
}

fn report() {
    // A forked child has no periodic thread, but may have inherited its lock.
    if !record::is_forked_child() {
        *HAS_EXITED.lock().unwrap_or_else(PoisonError::into_inner) = true;
    }
    let settings = settings();
    let prints = !settings.problems.is_empty() || settings.outputs.is_empty() && PRINTS_AT_EXIT.load(Relaxed);
    if !prints && settings.outputs.is_empty() {
        return;
    }
    let profile = record::snapshot(None);
    let failures = save(settings, &profile);
    failures.iter().for_each(complain);
    if !failures.is_empty() || prints && !profile.is_empty() {
        // A table that stands in for a file must be as whole as the file.
        let table = table(settings, &profile).brief(failures.is_empty() && settings.problems.is_empty());
        os::write_stderr(&table.fitted_to(Stream::Stderr).to_string());
    }
}

fn table<'a>(settings: &Settings, profile: &'a Profile) -> Table<'a> {
    settings.sort.into_iter().fold(profile.table().view(settings.view), Table::sort_by)
}

fn save(settings: &Settings, profile: &Profile) -> Vec<crate::Error> {
    let table = table(settings, profile);
    settings.outputs.iter().filter_map(|output| table.save(output.path()).err()).collect()
}

fn save_periodically() {
    let (settings, mut has_complained) = (settings(), false);
    let mut last_save = Duration::ZERO;
    while let Some(period) = settings.every {
        // A profile that takes seconds to save must not keep a core from the program.
        std::thread::sleep(period.max(last_save * 4));
        let start = Instant::now();
        let has_exited = HAS_EXITED.lock().unwrap_or_else(PoisonError::into_inner);
        if *has_exited {
            return;
        }
        let failures =
            std::panic::catch_unwind(|| save(settings, &record::snapshot(None))).unwrap_or_default();
        drop(has_exited);
        last_save = start.elapsed();
        if !failures.is_empty() && !std::mem::replace(&mut has_complained, true) {
            failures.iter().for_each(complain);
        }
    }
}
