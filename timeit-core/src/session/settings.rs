//! The `TIMEIT` variables, as they were when the program started.

use std::fmt::Display;

use super::messages::say;
use super::{environment, run};

pub(super) type Settings = timeit_profile::settings::Settings<'static>;

pub(super) fn get() -> Settings {
    Settings::read(&environment::captured, &mut |_, _| ())
}

/// Whether there is any file to write.
pub(super) fn saves(settings: &Settings) -> bool {
    settings.outputs().next().is_some() || run::current().is_some()
}

pub(super) fn complain_of_bad_ones() {
    let complain = &mut |name: &str, problem: &dyn Display| say(format_args!("{name}: {problem}"));
    let settings = Settings::read(&environment::captured, complain);
    settings.check_outputs(complain);
    if settings.every.is_some() && !saves(&settings) {
        complain("TIMEIT_EVERY", &"it rewrites the files of TIMEIT_OUTPUT, which is not set");
    }
}
