//! An account for each thread: the figures of its records that are gone, and what each timer leaves out.
//!
//! Counters only grow. A reset, or a time spent disabled, is a tally that the timer subtracts.

use super::journal::Journal;
use super::tally::Tally;
use crate::record::sys::{Handle, List, Map};
use crate::record::thread::waits::Suspended;
use crate::record::thread::{Events, Mode, Record};
use crate::record::tree::{RowId, TimerState};

/// Ended threads with further names share one account.
const NAME_LIMIT: usize = 256;

pub(super) struct Accounts {
    /// By the serial number of a running thread's own record.
    running: Map<u64, Account>,
    ended: List<Account>,
    /// By the serial number of a running `measure`: those that have ended inside it.
    nested: Map<u64, Part>,
    /// Of the default timer, if a timeline is kept.
    pub journal: Option<Journal>,
}

/// The share of one thread, or of the ended threads of one name.
#[derive(Default)]
pub struct Part {
    pub name: List<u8>,
    pub tally: Tally,
    pub events: Events,
    /// Its lanes in the journal.
    pub lanes: List<u32>,
    is_running: bool,
}

/// How much of the threads' figures is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// Enough for the journal.
    Counts,
    All {
        drop_limit: usize,
    },
}

#[derive(Default)]
struct Account {
    /// The figures of records that are gone.
    retired: Part,
    /// By the number of their timer.
    exclusions: Map<u32, Exclusion>,
    /// Of ended threads: their lanes, each with the lowest serial of a thread that began after it was last used.
    lanes: List<(u32, u64)>,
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
    fn shown(&self, records: &[Handle<Record>], timer: &TimerState, extent: Extent) -> Part {
        let running = records.first().and_then(|record| record.identity.thread);
        let mut part = Part {
            tally: Tally::new(extent == Extent::Counts),
            lanes: self.lanes.iter().map(|lane| lane.0).chain(running.map(|serial| serial as u32)).collect(),
            is_running: running.is_some(),
            ..Part::default()
        };
        if let Extent::All { drop_limit } = extent {
            part.name = self.retired.name.clone();
            part.add(&self.retired, drop_limit);
            records.iter().for_each(|record| part.add_record(record, true));
            part.events.keep_shown_by(timer);
        } else {
            part.tally.add(&self.retired.tally);
            records.iter().for_each(|record| part.tally.add_record(record, true));
        }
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
        Self { running: Map::new(), ended: List::new(), nested: Map::new(), journal: None }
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

    /// Reading the default timer brings the journal up to date. `suspended` is asked after the threads are read,
    /// so that no wait counts both as open and as ended.
    pub fn read(
        &mut self,
        records: &mut [Handle<Record>],
        timer: &TimerState,
        extent: Extent,
        suspended: impl FnOnce() -> Map<(u32, RowId), Suspended>,
    ) -> List<Part> {
        let (mut parts, mut owners) = (List::new(), Map::new());
        self.each(records, |account, records| {
            if parts.push(account.shown(records, timer, extent)).is_some() {
                records.iter().for_each(|it| _ = owners.insert(it.identity.serial as u32, parts.len() - 1));
            }
        });
        // The record that suspended a future may be gone. Its figures are then in an account that has the row.
        let owner = |record, row| {
            owners.get(&record).copied().or_else(|| parts.iter().rposition(|it| it.tally.get(row).is_some()))
        };
        let waits: List<(usize, RowId, Suspended)> = suspended()
            .iter()
            .filter(|_| timer.is_enabled())
            .filter_map(|(&(record, row), &futures)| Some((owner(record, row)?, row, futures)))
            .collect();
        if let Some(journal) = self.journal.as_mut().filter(|_| timer.is_default()) {
            let lane = |part: usize| parts[part].lanes.first().copied();
            journal.enter_open_waits(waits.iter().filter_map(|it| Some((lane(it.0)?, it.1, it.2.uncounted))));
            for part in parts.iter().filter(|part| part.is_running) {
                part.lanes.iter().for_each(|&lane| journal.enter(lane, &part.tally));
            }
        }
        waits.iter().for_each(|&(part, row, futures)| parts[part].tally.add_suspended(row, futures));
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
        if let Some(journal) = self.journal.as_mut().filter(|_| timer.is_default()) {
            *journal = Journal::new(timer.since());
        }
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

    /// `next_serial` is that of the next record to be made.
    pub fn retire(&mut self, record: &Record, drop_limit: usize, next_serial: u64) {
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
            let journaled =
                self.journal.as_ref().map(|_| account.shown(&[], TimerState::default(), Extent::Counts));
            let Some(ended) = self.fold(account, drop_limit) else { return };
            let Some((journal, part)) = self.journal.as_mut().zip(journaled) else { return };
            let (lanes, own_lane) = (&mut self.ended[ended].lanes, identity.serial as u32);
            let free = lanes.iter().position(|lane| lane.1 <= identity.serial);
            let lane = free.map_or(own_lane, |index| lanes.swap_remove(index).0);
            lanes.push((lane, next_serial));
            journal.enter_ended(own_lane, lane, &part.tally);
        }
    }

    /// Returns the index of the ended account that has its figures.
    fn fold(&mut self, mut account: Account, drop_limit: usize) -> Option<usize> {
        let namesake = |ended: &[Account], name: &[u8]| ended.iter().position(|it| *it.retired.name == *name);
        if self.ended.len() >= NAME_LIMIT && namesake(&self.ended, &account.retired.name).is_none() {
            account.retired.name = b"(other threads)".iter().copied().collect();
        }
        let Some(index) = namesake(&self.ended, &account.retired.name) else {
            return self.ended.push(account).map(|()| self.ended.len() - 1);
        };
        let ended = &mut self.ended[index];
        ended.retired.add(&account.retired, drop_limit);
        for (&timer, exclusion) in account.exclusions.iter() {
            let Some(sum) = ended.exclusions.get_or_default(timer) else { continue };
            sum.hidden.add(&exclusion.hidden);
            sum.frozen.add(&exclusion.frozen);
        }
        Some(index)
    }
}
