//! Which record a thread's probes and allocations go to.
//!
//! Coroutines can end `measure`, `unrecorded` and the rest in any order. So each only changes a
//! count or a link here, from which the active record follows.

use std::cell::Cell;
use std::marker::PhantomData;

use super::record::{Mode, Record};
use crate::record::sys::{ON, os};

struct Local {
    active: Cell<&'static Record>,
    /// The thread's innermost record, even while a stand-in is active.
    own: Cell<Option<&'static Record>>,
    /// How many `internal`s the thread is in, and how many `unrecorded`s inside that record.
    internal: Cell<u32>,
    silent: Cell<u32>,
}

static STAND_INS: [Record; 3] =
    [Record::stand_in(Mode::Unstarted), Record::stand_in(Mode::Internal), Record::stand_in(Mode::Silent)];

thread_local! {
    /// With no destructor, it can be read at any time.
    static LOCAL: Local = const {
        Local { active: Cell::new(&STAND_INS[0]), own: Cell::new(None), internal: Cell::new(0), silent: Cell::new(0) }
    };
}

#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn active() -> &'static Record {
    #[cfg(all(windows, target_env = "gnu"))]
    let _kept = os::KeptError::new();
    LOCAL.try_with(|local| local.active.get()).unwrap_or(&STAND_INS[Mode::Silent as usize])
}

/// Applies a change. A record that is no longer the one to record is paused, and one that is resumes.
fn change<T>(apply: impl FnOnce(&Local) -> T) -> T {
    let _kept = os::KeptError::new();
    LOCAL.with(|local| {
        let recording = || local.own.get().filter(|own| own.records() && local.silent.get() == 0);
        // A signal handler must not find a record half paused.
        local.active.set(&STAND_INS[Mode::Internal as usize]);
        let before = recording();
        let value = apply(local);
        let after = recording();
        if before.map(std::ptr::from_ref) != after.map(std::ptr::from_ref) {
            before.inspect(|record| record.pause());
            after.inspect(|record| record.resume());
        }
        local.active.set(match (local.internal.get(), local.silent.get()) {
            (1.., _) => &STAND_INS[Mode::Internal as usize],
            (_, 1..) => &STAND_INS[Mode::Silent as usize],
            _ => local.own.get().unwrap_or(&STAND_INS[Mode::Unstarted as usize]),
        });
        value
    })
}

impl Record {
    fn pause(&self) {
        self.paused_at.set(Some(self.current()));
        self.switch_at_border(self.root);
        self.gate.set(super::record::SHUT);
    }

    fn resume(&self) {
        self.paused_at.take().inspect(|row| _ = self.switch_at_border(self.routed(row)));
    }
}

/// The thread's records, innermost first.
pub fn own_records() -> impl Iterator<Item = &'static Record> {
    std::iter::successors(os::with_locals(|| LOCAL.with(|local| local.own.get())), |record| {
        record.below.get()
    })
}

/// Whether it is one of this thread's. A coroutine may have brought it from another.
pub fn is_own(record: *const Record) -> bool {
    own_records().any(|own| std::ptr::eq(own, record))
}

/// Makes it the thread's innermost record.
pub fn adopt(record: &'static Record) {
    change(|local| record.below.set(local.own.replace(Some(record))));
}

/// Takes it from the thread's records, and stops its clock.
pub fn disown(record: &'static Record) {
    change(|local| unlink(local, record));
}

fn unlink(local: &Local, record: &'static Record) {
    let mut links = std::iter::once(&local.own).chain(own_records().map(|own| &own.below));
    let link = links.find(|link| link.get().is_some_and(|own| std::ptr::eq(own, record)));
    link.inspect(|link| link.set(record.below.get()));
}

/// Makes a record the thread's until it is dropped, even inside `unrecorded`.
pub struct Measuring {
    record: &'static Record,
    outer_silences: u32,
}

impl Measuring {
    pub fn new(record: &'static Record) -> Self {
        let outer_silences = change(|local| {
            record.below.set(local.own.replace(Some(record)));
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
struct Detour(fn(&Local) -> &Cell<u32>, PhantomData<*const ()>);

impl Detour {
    fn new(count: fn(&Local) -> &Cell<u32>) -> Self {
        change(|local| count(local).set(count(local).get() + 1));
        Self(count, PhantomData)
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        change(|local| self.0(local).set(self.0(local).get().saturating_sub(1)));
    }
}

/// Runs the profiler's own work: its allocations are not counted, and probes do nothing.
pub fn internal<T>(work: impl FnOnce() -> T) -> T {
    let _guards = ON.then(|| (os::KeptError::new(), Detour::new(|local| &local.internal)));
    work()
}

pub fn is_internal() -> bool {
    active().mode == Mode::Internal
}

pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let _detour = ON.then(|| Detour::new(|local| &local.silent));
    work()
}
