//! Which record a thread's probes and allocations go to.
//!
//! Coroutines can end `measure`, `unrecorded` and the rest in any order. So each only changes a
//! count or a link here, from which the active record follows.

use std::cell::Cell;
use std::marker::PhantomData;

use super::record::{Mode, Record};
use crate::record::sys::{Handle, ON, os};

struct Local {
    active: Cell<Handle<Record>>,
    /// The thread's innermost record, even while a stand-in is active.
    own: Cell<Option<Handle<Record>>>,
    /// How many `internal`s the thread is in, and how many `unrecorded`s inside that record.
    internal: Cell<u32>,
    silent: Cell<u32>,
}

static STAND_INS: [Record; 3] =
    [Record::stand_in(Mode::Unstarted), Record::stand_in(Mode::Internal), Record::stand_in(Mode::Silent)];

const fn stand_in(mode: Mode) -> Handle<Record> {
    Handle::of_static(&STAND_INS[mode as usize])
}

thread_local! {
    /// With no destructor, it can be read at any time.
    static LOCAL: Local = const {
        Local { active: Cell::new(stand_in(Mode::Unstarted)), own: Cell::new(None), internal: Cell::new(0), silent: Cell::new(0) }
    };
}

#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn active() -> Handle<Record> {
    #[cfg(all(windows, target_env = "gnu"))]
    let _kept = os::KeptError::new();
    LOCAL.try_with(|local| local.active.get()).unwrap_or(stand_in(Mode::Silent))
}

/// Applies a change. A record that is no longer the one to record is paused, and one that is resumes.
fn change<T>(apply: impl FnOnce(&Local) -> T) -> T {
    let _kept = os::KeptError::new();
    LOCAL.with(|local| {
        let recording = || local.own.get().filter(|own| own.records() && local.silent.get() == 0);
        // A signal handler must not find a record half paused.
        local.active.set(stand_in(Mode::Internal));
        let before = recording();
        let value = apply(local);
        let after = recording();
        if let Some(record) = before.filter(|_| before != after) {
            record.nesting.paused_at.set(Some(record.current()));
            record.switch_at_border(record.root);
            record.position.allow_fast_path(false);
        }
        if let Some(record) = after.filter(|_| before != after)
            && let Some(row) = record.nesting.paused_at.take()
        {
            record.switch_at_border(record.routed(row));
        }
        local.active.set(match (local.internal.get(), local.silent.get()) {
            (1.., _) => stand_in(Mode::Internal),
            (_, 1..) => stand_in(Mode::Silent),
            _ => local.own.get().unwrap_or(stand_in(Mode::Unstarted)),
        });
        value
    })
}

/// The thread's records, innermost first.
pub fn own_records() -> impl Iterator<Item = Handle<Record>> {
    std::iter::successors(os::with_locals(|| LOCAL.with(|local| local.own.get())), |record| {
        record.nesting.below.get()
    })
}

/// Whether it is one of this thread's. A coroutine may have brought it from another.
pub fn is_own(record: Handle<Record>) -> bool {
    own_records().any(|own| own == record)
}

/// Makes it the thread's innermost record.
pub fn adopt(record: Handle<Record>) {
    change(|local| record.nesting.below.set(local.own.replace(Some(record))));
}

/// Takes it from the thread's records, and stops its clock.
pub fn disown(record: Handle<Record>) {
    change(|local| unlink(local, record));
}

fn unlink(local: &Local, record: Handle<Record>) {
    let below = record.nesting.below.get();
    if local.own.get() == Some(record) {
        local.own.set(below);
    } else if let Some(above) = own_records().find(|own| own.nesting.below.get() == Some(record)) {
        above.nesting.below.set(below);
    }
}

/// Makes a record the thread's until it is dropped, even inside `unrecorded`.
pub struct Measuring {
    record: Handle<Record>,
    outer_silences: u32,
}

impl Measuring {
    pub fn new(record: Handle<Record>) -> Self {
        let outer_silences = change(|local| {
            record.nesting.below.set(local.own.replace(Some(record)));
            local.silent.take()
        });
        Self { record, outer_silences }
    }
}

impl Drop for Measuring {
    fn drop(&mut self) {
        change(|local| {
            unlink(local, self.record);
            local.silent.set(local.silent.get() + self.outer_silences);
        });
    }
}

/// Raises one of the thread's counts until it is dropped.
struct Depth(fn(&Local) -> &Cell<u32>, PhantomData<*const ()>);

impl Depth {
    fn new(count: fn(&Local) -> &Cell<u32>) -> Self {
        change(|local| count(local).set(count(local).get() + 1));
        Self(count, PhantomData)
    }
}

impl Drop for Depth {
    fn drop(&mut self) {
        change(|local| self.0(local).set(self.0(local).get().saturating_sub(1)));
    }
}

/// Runs the profiler's own work: its allocations are not counted, and probes do nothing.
pub fn internal<T>(work: impl FnOnce() -> T) -> T {
    let _guards = ON.then(|| (os::KeptError::new(), Depth::new(|local| &local.internal)));
    work()
}

pub fn is_internal() -> bool {
    active().mode == Mode::Internal
}

pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _depth = ON.then(|| Depth::new(|local| &local.silent));
    work()
}
