//! What outlives a record, and what each timer leaves out of the one recording.
//!
//! Counters only grow. A reset, or a time spent disabled, is a tally that the timer subtracts.

use std::collections::BTreeMap;
use std::sync::atomic::{Ordering, fence};

use super::tally::Tally;
use crate::profile::keep_largest;
use crate::record::drops::{self, Event};
use crate::record::lifecycle::THREADS;
use crate::record::lock::Lock;
use crate::record::thread::{Mode, Thread};
use crate::record::timers::TimerState;
use crate::record::{clock, system};

/// Ended threads with further names share one entry.
const NAME_LIMIT: usize = 256;

pub(in crate::record) static BOOK: Lock<Book> = Lock::new(Book::new());

pub(in crate::record) struct Book {
    /// By the serial number of a running thread's own record.
    running: BTreeMap<u64, Ledger>,
    ended: BTreeMap<String, Ledger>,
    /// By the serial number of a running `measure`: those that have ended inside it.
    nested: BTreeMap<u64, Part>,
}

/// The share of one thread, or of the ended threads of one name.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub name: String,
    pub tally: Tally,
    pub drops: Vec<Event>,
}

#[derive(Default)]
struct Ledger {
    /// The figures of records that are gone.
    retired: Part,
    windows: BTreeMap<Option<&'static str>, Window>,
}

#[derive(Default)]
struct Window {
    /// What the timer leaves out.
    hidden: Tally,
    /// While it is disabled: what it showed until then.
    frozen: Tally,
}

impl Part {
    fn add_record(&mut self, thread: &Thread, follows_resets: bool) {
        self.tally.add_record(thread, follows_resets);
        self.add_drops(thread.drops.read());
    }

    fn add(&mut self, other: &Self) {
        self.tally.add(&other.tally);
        self.add_drops(other.drops.iter().cloned());
    }

    fn add_drops(&mut self, events: impl IntoIterator<Item = Event>) {
        self.drops.extend(events);
        if self.drops.len() / 4 >= drops::limit() {
            let (kept, _) = keep_largest(&mut self.drops, drops::limit(), |event| event.sizes);
            self.drops.truncate(kept);
        }
    }
}

impl Ledger {
    fn everything(&self, records: &[&Thread]) -> Part {
        let mut part = self.retired.clone();
        records.iter().for_each(|record| part.add_record(record, true));
        part
    }

    fn shown(&self, records: &[&Thread], timer: &TimerState) -> Part {
        let mut part = self.everything(records);
        let window = self.windows.get(&timer.name);
        if !timer.is_enabled.get() {
            part.tally = window.map(|window| window.frozen.clone()).unwrap_or_default();
        } else if let Some(window) = window {
            part.tally.subtract(&window.hidden);
        }
        part
    }
}

fn name_of(thread: &'static Thread) -> String {
    match &thread.owner().name[..] {
        [] => "(unnamed)".into(),
        name => String::from_utf8_lossy(name).into(),
    }
}

impl Book {
    const fn new() -> Self {
        Self { running: BTreeMap::new(), ended: BTreeMap::new(), nested: BTreeMap::new() }
    }

    /// Starts empty without freeing, which may not be safe in a child that has just forked.
    pub fn abandon(&mut self) {
        std::mem::forget(std::mem::replace(self, Self::new()));
    }

    /// Visits each ledger with the records that are running under it.
    fn each(&mut self, mut visit: impl FnMut(&mut Ledger, &[&'static Thread])) {
        let mut records = system::sys_vec();
        records.extend_from_slice(&THREADS.lock());
        // A `measure` inside `unrecorded` has no host, and is for its caller alone.
        records.retain(|record| record.owner().mode == Mode::Recording);
        records.sort_unstable_by_key(|record| record.owner().serial);
        for records in records.chunk_by(|a, b| a.owner().serial == b.owner().serial) {
            visit(self.ledger(records[0]), records);
        }
        self.ended.values_mut().for_each(|ledger| visit(ledger, &[]));
    }

    fn ledger(&mut self, thread: &'static Thread) -> &mut Ledger {
        self.running.entry(thread.owner().serial).or_insert_with(|| Ledger {
            retired: Part { name: name_of(thread), ..Part::default() },
            ..Ledger::default()
        })
    }

    pub(super) fn read(&mut self, timer: &TimerState) -> Vec<Part> {
        let mut parts = Vec::new();
        self.each(|ledger, records| parts.push(ledger.shown(records, timer)));
        parts.retain(|part| !part.tally.0.is_empty());
        parts
    }

    pub(super) fn read_measure(&self, thread: &'static Thread) -> Part {
        let mut part = self.nested.get(&thread.serial).cloned().unwrap_or_default();
        part.name = name_of(thread);
        part.add_record(thread, false);
        part
    }

    pub(super) fn reset(&mut self, timer: &TimerState) {
        timer.reset_at.set(clock::now());
        fence(Ordering::Release);
        self.each(|ledger, records| {
            ledger.retired.tally.clear_lenses(timer.name);
            if timer.name.is_none() {
                ledger.retired.drops.clear();
                records
                    .iter()
                    .filter(|record| record.mode == Mode::Recording)
                    .for_each(|record| record.drops.clear());
            }
            let hidden = settled(ledger, records);
            ledger.windows.insert(timer.name, Window { hidden, frozen: Tally::default() });
        });
    }

    pub(super) fn set_enabled(&mut self, timer: &TimerState, is_enabled: bool) {
        if timer.is_enabled.get() == is_enabled {
            return;
        }
        self.each(|ledger, records| {
            let mut tally = settled(ledger, records);
            let window = ledger.windows.entry(timer.name).or_default();
            if is_enabled {
                tally.subtract(&std::mem::take(&mut window.frozen));
                window.hidden = tally;
            } else {
                tally.subtract(&window.hidden);
                window.frozen = tally;
            }
        });
        timer.is_enabled.set(is_enabled);
    }

    pub(super) fn retire(&mut self, thread: &'static Thread) {
        if let Some(host) = thread.host.filter(|host| host.mode == Mode::Measuring) {
            let part = self.read_measure(thread);
            self.nested.entry(host.serial).or_default().add(&part);
        }
        self.nested.remove(&thread.serial);
        if thread.owner().mode == Mode::Recording {
            self.ledger(thread).retired.add_record(thread, true);
        }
        if let Some(ledger) = self.running.remove(&thread.serial) {
            self.fold(ledger);
        }
        THREADS.lock().retain(|other| !std::ptr::eq(*other, thread));
    }

    fn fold(&mut self, ledger: Ledger) {
        let mut name = ledger.retired.name.clone();
        if self.ended.len() >= NAME_LIMIT && !self.ended.contains_key(&name) {
            name = "(other threads)".into();
        }
        let ended = self.ended.entry(name.clone()).or_default();
        ended.retired.name = name;
        ended.retired.add(&ledger.retired);
        for (timer, window) in ledger.windows {
            let sum = ended.windows.entry(timer).or_default();
            sum.hidden.add(&window.hidden);
            sum.frozen.add(&window.frozen);
        }
    }
}

/// The ledger's figures, after telling its threads to leave the time so far where it is now.
fn settled(ledger: &Ledger, records: &[&Thread]) -> Tally {
    for record in records {
        record.is_stale.set(true);
        record.poke(clock::now());
    }
    ledger.everything(records).tally
}
