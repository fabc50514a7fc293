//! Saves the files again and again, for a program that may never exit.

use std::time::{Duration, Instant};

use timeit_profile::NO_MEMORY;

use super::files;
use super::messages::say;
use super::settings::{self, Settings};
use super::state::SESSION;
use crate::record::{self, internal, os};
use crate::snapshot::to_report;

pub(super) fn spawn() {
    if !os::spawn(|| internal(save_until_exit)) {
        say("TIMEIT_EVERY: cannot start a thread; files are written at exit only");
    }
}

fn save_until_exit() {
    let (settings, mut has_complained, mut last_save) = (settings::get(), false, Duration::ZERO);
    while let Some(period) = settings.every {
        // A profile that takes seconds to save must not keep a core from the program.
        std::thread::sleep(period.max(last_save * 4));
        let (start, complains) = (Instant::now(), !has_complained);
        let Some(is_saved) = SESSION.unless_final(|| std::panic::catch_unwind(|| save(&settings, complains)))
        else {
            return;
        };
        has_complained |= !is_saved.unwrap_or(false);
        last_save = start.elapsed();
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
