//! What the recorder sees. These tests share a process, so each uses `measure` or names of its own.

mod causes;
mod clock;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod coroutines;
mod findings;
mod items;
mod memory;
mod rows;
mod sections;
mod stuck;
mod tasks;
mod threads;
mod timers;

use std::time::Duration;

use timeit_core::{Profile, Row};

/// The profile of `work`, without the row of `measure` itself.
#[track_caller]
fn profile_of<T>(work: impl FnOnce() -> T) -> Profile {
    timeit_core::report_at_exit(false);
    timeit_core::measure(work).1.hide(|row| row.depth() == 0)
}

/// The rows of the default timer from the function with this name down.
fn part_of(function: &str) -> Profile {
    let profile = timeit_core::snapshot();
    profile.focus(|row| row.kind() == timeit_core::Kind::Function && row.function().ends_with(function))
}

/// One line for each row, with its calls, in the order in which rows first ran.
fn outline(profile: &Profile) -> String {
    profile
        .rows()
        .map(|row| format!("{}{} ×{}\n", "  ".repeat(row.depth()), row.text(), row.calls()))
        .collect()
}

#[track_caller]
fn only<'a>(profile: &'a Profile, text: &str) -> Row<'a> {
    let rows: Vec<_> = profile.find(text).collect();
    assert_eq!(rows.len(), 1, "{text}\n{}", outline(profile));
    rows[0]
}

fn sleep(millis: u64) {
    std::thread::sleep(Duration::from_millis(millis));
}

/// A generous lower bound, since the clock is calibrated over a short run.
#[track_caller]
fn assert_about_or_over(time: Duration, millis: u64) {
    assert!(time >= Duration::from_millis(millis) * 9 / 10, "{time:?} is under {millis} ms");
}
