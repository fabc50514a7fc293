//! Reads the records of all threads into a profile. Only this part uses the program's allocator.

mod assemble;
mod book;
mod layout;
mod names;
mod overhead;
mod shape;
mod tally;

use std::panic::Location;

pub(super) use book::BOOK;

use super::lifecycle::{Interlude, internal, start};
use super::site::Usage;
use super::thread::Thread;
use super::timers::TimerState;
use super::{Scope, allocator, clock, label, origins, paths};
use crate::Profile;
use assemble::Recording;

/// What the default timer, or the one of this name, has recorded.
pub(crate) fn snapshot(timer: Option<&'static str>) -> Profile {
    if !start() {
        return Profile::default();
    }
    uncounted(|| {
        let state = TimerState::named(timer);
        let threads = BOOK.lock().read(state);
        let held = (allocator::is_installed() && allocator::tracks_origins()).then(origins::read);
        let lens = usize::from(timer.is_some());
        let profile = Recording { threads, held, top: paths::ROOT, start: state.start(), lens }.assemble();
        if timer.is_none() {
            return profile;
        }
        let mut profile = profile.hide(|row| row.place().timer.as_deref() != timer);
        profile.header.drops.retain(|event| event.path.iter().any(|place| place.timer.as_deref() == timer));
        profile
    })
}

pub(crate) fn reset(timer: Option<&'static str>) {
    if start() {
        internal(|| BOOK.lock().reset(TimerState::named(timer)));
        if timer.is_none() && internal(allocator::is_installed) && allocator::tracks_origins() {
            origins::reset_peak();
        }
    }
}

pub(crate) fn set_enabled(timer: Option<&'static str>, is_enabled: bool) {
    if start() {
        internal(|| BOOK.lock().set_enabled(TimerState::named(timer), is_enabled));
    }
}

pub(crate) fn measure<T>(at: &'static Location<'static>, work: impl FnOnce() -> T) -> (T, Profile) {
    if !start() {
        return (work(), Profile::default());
    }
    let interlude = Interlude::begin();
    let start = clock::now();
    let scope = Scope::open(label("measure", None, at, Usage::Expression));
    let value = work();
    drop(scope);
    (value, uncounted(|| measured(interlude.thread(), start)))
}

/// A profile whose memory is the profiler's own, both when it is allocated and when it is freed.
fn uncounted(make: impl FnOnce() -> Profile) -> Profile {
    let mut profile = internal(make);
    profile.disposal.0 = Some(|header, nodes| internal(|| drop((header, nodes))));
    profile
}

fn measured(thread: &'static Thread, start: u64) -> Profile {
    let threads = vec![BOOK.lock().read_measure(thread)];
    Recording { threads, held: None, top: paths::id(thread.root), start, lens: 0 }.assemble()
}

/// Keeps a record's figures, and takes it out of `THREADS`.
pub(super) fn retire(thread: &'static Thread) {
    BOOK.lock().retire(thread);
}
