//! Saves the files again and again, for a program that may never exit.

use std::time::{Duration, Instant};

use super::files;
use super::messages::{NO_MEMORY, say};
use super::settings::Settings;
use super::state::SESSION;
use crate::record::{self, internal, os};
use crate::snapshot::{has_room_to_report, profile_of};

pub(super) fn spawn() {
    if !os::spawn(|| internal(save_until_exit)) {
        say("TIMEIT_EVERY: cannot start a thread; files are written at exit only");
    }
}

fn save_until_exit() {
    let (settings, mut has_complained, mut last_save) = (Settings::get(), false, Duration::ZERO);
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
    let profile = profile_of(record::read(None), None);
    if profile.is_empty() && profile.header.out_of_memory || !has_room_to_report(&profile) {
        complains.then(|| say(NO_MEMORY));
        return false;
    }
    let failures = files::save(settings, &profile, std::process::id());
    failures.iter().filter(|_| complains).for_each(say);
    failures.is_empty()
}
