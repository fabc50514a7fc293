//! An account for each thread: the figures of its records that are gone, and what each timer leaves out.
//!
//! Counters only grow. A reset, or a time spent disabled, is a tally that the timer subtracts.

use super::tally::Tally;
use crate::record::sys::{Handle, List, Map};
use crate::record::thread::{Events, Mode, Record};
use crate::record::tree::TimerState;

/// Ended threads with further names share one account.
const NAME_LIMIT: usize = 256;

pub(super) struct Accounts {
    /// By the serial number of a running thread's own record.
    running: Map<u64, Account>,
    ended: List<Account>,
    /// By the serial number of a running `measure`: those that have ended inside it.
    nested: Map<u64, Part>,
}

/// The share of one thread, or of the ended threads of one name.
#[derive(Default)]
pub struct Part {
    pub name: List<u8>,
    pub tally: Tally,
    pub events: Events,
}

#[derive(Default)]
struct Account {
    /// The figures of records that are gone.
    retired: Part,
    /// By the number of their timer.
    exclusions: Map<u32, Exclusion>,
}

#[derive(Default)]
struct Exclusion {
    /// What the timer leaves out.
    hidden: Tally,
    /// While it is disabled: what it showed until then.
    frozen: Tally,
}

impl Part {
    fn add_record(&mut self, record: &Record, follows_resets: bool) {
        self.tally.add_record(record, follows_resets);
        record.read_history(&mut self.events);
    }

    fn add(&mut self, other: &Self, drop_limit: usize) {
        self.tally.add(&other.tally);
        self.events.add_all(&other.events, drop_limit);
    }
}

impl Account {
    fn shown(&self, records: &[Handle<Record>], timer: &TimerState, drop_limit: usize) -> Part {
        let mut part = Part { name: self.retired.name.clone(), ..Part::default() };
        part.add(&self.retired, drop_limit);
        records.iter().for_each(|record| part.add_record(record, true));
        part.events.keep_shown_by(timer);
        let nothing = Exclusion::default();
        let exclusion = self.exclusions.get(&timer.number()).unwrap_or(&nothing);
        if timer.is_enabled() {
            part.tally.subtract(&exclusion.hidden);
        } else {
            part.tally = Tally::default();
            part.tally.add(&exclusion.frozen);
        }
        part
    }

    /// All its figures, after telling its records to leave the time so far where it is now.
    fn tally_for_reset(&self, records: &[Handle<Record>]) -> Tally {
        let mut tally = Tally::default();
        tally.add(&self.retired.tally);
        for record in records {
            record.announce_reset();
            tally.add_record(record, true);
        }
        tally
    }
}

impl Accounts {
    pub const fn new() -> Self {
        Self { running: Map::new(), ended: List::new(), nested: Map::new() }
    }

    /// Visits each account with those of the running `records` that are under it.
    fn each(
        &mut self,
        records: &mut [Handle<Record>],
        mut visit: impl FnMut(&mut Account, &[Handle<Record>]),
    ) {
        records.sort_unstable_by_key(|record| record.identity.thread);
        for records in records.chunk_by(|a, b| a.identity.thread == b.identity.thread) {
            if let Some(account) = self.account(&records[0]) {
                visit(account, records);
            }
        }
        self.ended.iter_mut().for_each(|account| visit(account, &[]));
    }

    /// A `measure` inside `unrecorded` has none, and is for its caller alone.
    fn account(&mut self, record: &Record) -> Option<&mut Account> {
        let account = self.running.get_or_default(record.identity.thread?)?;
        if account.retired.name.is_empty() {
            account.retired.name = record.identity.name.clone();
        }
        Some(account)
    }

    pub fn read(
        &mut self,
        records: &mut [Handle<Record>],
        timer: &TimerState,
        drop_limit: usize,
    ) -> List<Part> {
        let mut parts = List::new();
        self.each(records, |account, records| _ = parts.push(account.shown(records, timer, drop_limit)));
        parts.retain(|part| part.tally.len() > 0);
        parts
    }

    pub fn read_measure(&self, record: &Record, drop_limit: usize) -> Part {
        let mut part = Part { name: record.identity.name.clone(), ..Part::default() };
        if let Some(nested) = self.nested.get(&record.identity.serial) {
            part.add(nested, drop_limit);
        }
        part.add_record(record, false);
        part
    }

    /// The caller has already set the tick from which the timer counts.
    pub fn reset(&mut self, records: &mut [Handle<Record>], timer: &TimerState, name: Option<&str>) {
        self.each(records, |account, records| {
            account.retired.tally.clear_extremes(name);
            if timer.is_default() {
                account.retired.events = Events::default();
                records
                    .iter()
                    .filter(|record| record.mode == Mode::Recording)
                    .for_each(|it| it.clear_history());
            }
            let hidden = account.tally_for_reset(records);
            account.exclusions.insert(timer.number(), Exclusion { hidden, frozen: Tally::default() });
        });
    }

    pub fn set_enabled(&mut self, records: &mut [Handle<Record>], timer: &TimerState, is_enabled: bool) {
        if timer.is_enabled() == is_enabled {
            return;
        }
        self.each(records, |account, records| {
            let mut tally = account.tally_for_reset(records);
            let Some(exclusion) = account.exclusions.get_or_default(timer.number()) else { return };
            if is_enabled {
                tally.subtract(&std::mem::take(&mut exclusion.frozen));
                exclusion.hidden = tally;
            } else {
                tally.subtract(&exclusion.hidden);
                exclusion.frozen = tally;
            }
        });
        timer.set_enabled(is_enabled);
    }

    pub fn retire(&mut self, record: &Record, drop_limit: usize) {
        let identity = &record.identity;
        if let Some((outer, part)) =
            identity.outer_measure.map(|outer| (outer, self.read_measure(record, drop_limit)))
            && let Some(nested) = self.nested.get_or_default(outer)
        {
            nested.add(&part, drop_limit);
        }
        self.nested.remove(&identity.serial);
        if let Some(account) = self.account(record) {
            account.retired.add_record(record, true);
        }
        if let Some(account) = self.running.remove(&identity.serial) {
            self.fold(account, drop_limit);
        }
    }

    fn fold(&mut self, mut account: Account, drop_limit: usize) {
        let namesake = |ended: &[Account], name: &[u8]| ended.iter().position(|it| *it.retired.name == *name);
        if self.ended.len() >= NAME_LIMIT && namesake(&self.ended, &account.retired.name).is_none() {
            account.retired.name = b"(other threads)".iter().copied().collect();
        }
        let Some(index) = namesake(&self.ended, &account.retired.name) else {
            self.ended.push(account);
            return;
        };
        let ended = &mut self.ended[index];
        ended.retired.add(&account.retired, drop_limit);
        for (&timer, exclusion) in account.exclusions.iter() {
            let Some(sum) = ended.exclusions.get_or_default(timer) else { continue };
            sum.hidden.add(&exclusion.hidden);
            sum.frozen.add(&exclusion.frozen);
        }
    }
}
