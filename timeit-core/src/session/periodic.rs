//! Ends the timeline's intervals, and saves the files again and again, for a program that may never exit.

use std::time::{Duration, Instant};

use timeit_profile::{Cadence, NO_MEMORY, View};

use super::files;
use super::messages::say;
use super::settings::{self, Settings};
use super::state::SESSION;
use crate::record::{self, internal, os};
use crate::snapshot::to_report;

fn save_period(settings: &Settings) -> Option<Duration> {
    settings.every.filter(|_| settings::saves(settings))
}

pub(super) fn spawn_if_wanted(settings: &Settings) {
    if save_period(settings).is_none() && settings.view != View::Timeline {
        return;
    }
    match os::spawn(|| internal(work_until_exit)) {
        true => record::keep_journal(),
        false => say("cannot start a thread, so there is no timeline, and files are written at exit only"),
    }
}

fn work_until_exit() {
    let (settings, start) = (settings::get(), Instant::now());
    let (period, mut cadence, mut has_complained) = (save_period(&settings), Cadence::default(), false);
    // On Windows `exit` ends this thread wherever it is, and there is no report if it then holds a lock.
    let shortest = period.filter(|_| cfg!(windows)).unwrap_or_default();
    let mut interval_end = cadence.next(Duration::ZERO, Duration::ZERO).max(shortest);
    let mut next_save = period.unwrap_or(Duration::MAX);
    while !SESSION.is_exiting() {
        std::thread::sleep(interval_end.min(next_save).saturating_sub(start.elapsed()));
        let began = start.elapsed();
        if let Some(period) = period.filter(|_| began >= next_save) {
            let save = || std::panic::catch_unwind(|| save(&settings, !has_complained));
            let Some(is_saved) = SESSION.unless_final(save) else { return };
            has_complained |= !is_saved.unwrap_or(false);
            // A profile that takes seconds to save must not keep a core from the program.
            next_save = start.elapsed().saturating_add(period.max((start.elapsed() - began) * 4));
        }
        let began = start.elapsed();
        if began >= interval_end {
            record::end_interval();
            let now = start.elapsed();
            interval_end = now.saturating_add(cadence.next(now, now - began).max(shortest));
        }
    }
}

/// If there is no memory, the last files stay as they are.
fn save(settings: &Settings, complains: bool) -> bool {
    let Some(profile) = to_report(record::read(None)) else {
        if complains {
            say(NO_MEMORY);
        }
        return false;
    };
    let failures = files::save(settings, &profile, std::process::id(), false);
    failures.iter().filter(|_| complains).for_each(say);
    failures.is_empty()
}
