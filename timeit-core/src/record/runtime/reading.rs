//! Reads, resets and disables what all threads have recorded. None of it enters the program's allocator.

use std::sync::atomic::{Ordering, fence};

use super::accounts::{Accounts, Extent, Part};
use super::journal::{Journal, Pages};
use super::state::{RUNTIME, services};
use super::threads::{create, retire, started};
use crate::record::alloc::{origins, tracks_origins};
use crate::record::sys::{Handle, List, Scale, memory};
use crate::record::thread::{Bars, Measuring, Mode, Record, Services, internal, is_own, waits};
use crate::record::tree::{ROOT, RowId, TimerState, row_id, timer_named};

/// All that a snapshot is made from.
pub struct Reading {
    pub parts: List<Part>,
    /// With origins: each row's live bytes, now and at the peak.
    pub held: Option<List<(RowId, u64, u64)>>,
    pub journal: Option<Pages>,
    /// The row that the top level is under.
    pub top: RowId,
    /// The ticks at which the profile begins and ends.
    pub start: u64,
    pub end: u64,
    pub scale: Scale,
    pub drop_limit: usize,
}

impl Reading {
    fn new(services: &Services, parts: List<Part>, top: RowId, start: u64) -> Self {
        let (end, scale, drop_limit) =
            (services.clock().now(), services.clock().scale(), services.drop_limit());
        Self { parts, held: None, journal: None, top, start, end, scale, drop_limit }
    }
}

/// Runs `work` on the accounts, the running records and the timer of this name, or the default one.
fn with_accounts<T>(
    timer: Option<&str>,
    work: impl FnOnce(&mut Accounts, &mut [Handle<Record>], &'static TimerState) -> T,
) -> Option<T> {
    internal(|| {
        memory::try_again();
        let (timer, mut accounts) = (timer_named(timer)?, RUNTIME.accounts.lock()?);
        let mut records = RUNTIME.records.lock()?.clone();
        Some(work(&mut accounts, &mut records, timer))
    })
}

/// `None` in a signal handler that has interrupted the recorder, or without memory for a new timer.
pub fn read(timer: Option<&str>) -> Option<Reading> {
    let services = services()?;
    let (parts, start, journal) = with_accounts(timer, |accounts, records, timer| {
        let (start, extent) = (start_of(timer), Extent::All { drop_limit: services.drop_limit() });
        let parts = accounts.read(records, timer, extent, || waits::suspended(start, services.clock().now()));
        if timer.is_default() {
            // Hundreds of threads would otherwise each fill a history of their own.
            let events =
                parts.iter().flat_map(|part| part.events.iter()).filter(|event| event.began >= start);
            let bars = Bars::of(events, services.drop_limit());
            records
                .iter()
                .filter(|it| it.mode == Mode::Recording)
                .for_each(|it| it.raise_history_bars(&bars));
        }
        let journal = accounts.journal.as_mut().filter(|_| timer.is_default()).map(|journal| {
            journal.compact();
            journal.pages.clone()
        });
        (parts, start, journal)
    })?;
    let held = tracks_origins().then(origins::read).flatten();
    Some(Reading { held, journal, ..Reading::new(services, parts, ROOT, start) })
}

fn start_of(timer: &TimerState) -> u64 {
    timer.since().max(RUNTIME.started_at.load(Ordering::Relaxed))
}

/// From now on, readings of the default timer have a journal.
pub fn keep_journal() {
    with_accounts(None, |accounts, _, timer| accounts.journal = Some(Journal::new(start_of(timer))));
}

/// Ends an interval of the journal.
pub fn end_interval() {
    let Some(services) = services() else { return };
    let heap_bytes = tracks_origins().then(origins::live).flatten();
    with_accounts(None, |accounts, records, timer| {
        let suspended = || waits::suspended(start_of(timer), services.clock().now());
        accounts.read(records, timer, Extent::Counts, suspended);
        accounts
            .journal
            .iter_mut()
            .for_each(|journal| journal.end_interval(services.clock().now(), heap_bytes));
    });
}

pub fn reset(name: Option<&str>) {
    with_accounts(name, |accounts, records, timer| {
        timer.reset(services().map_or(0, |services| services.clock().now()));
        fence(Ordering::Release);
        accounts.reset(records, timer, name);
    });
    if name.is_none() && tracks_origins() {
        origins::reset_peak();
    }
}

pub fn set_enabled(name: Option<&str>, is_enabled: bool) {
    with_accounts(name, |accounts, records, timer| accounts.set_enabled(records, timer, is_enabled));
}

pub fn set_drop_limit(limit: usize) {
    if let Some(services) = services() {
        services.set_drop_limit(limit);
    }
}

/// A record of its own for one `measure`.
pub struct MeasureRecord {
    /// It lasts until this is dropped.
    record: Handle<Record>,
    measuring: Option<Measuring>,
    start: u64,
}

impl MeasureRecord {
    pub fn begin() -> Option<Self> {
        let host = Some(started(|| ())).filter(|host| host.records());
        let record = internal(|| create(Mode::Measuring, host))?;
        Some(Self { record, start: record.clock().now(), measuring: Some(Measuring::new(record)) })
    }

    pub fn read(&self) -> Option<Reading> {
        let (record, services) = (self.record, services()?);
        memory::try_again();
        let mut part =
            internal(|| Some(RUNTIME.accounts.lock()?.read_measure(&record, services.drop_limit())))?;
        // Looking through all tickets takes long in a program that has millions.
        if record.has_polled_futures() {
            let suspended = waits::suspended(self.start, services.clock().now());
            let own = suspended.iter().filter(|((serial, _), _)| *serial == record.identity.serial as u32);
            own.for_each(|(&(_, row), &futures)| part.tally.add_suspended(row, futures));
        }
        Some(Reading::new(services, [part].into_iter().collect(), row_id(&record.root)?, self.start))
    }
}

impl Drop for MeasureRecord {
    fn drop(&mut self) {
        // If a coroutine has brought it from another thread, that one may still be using the record.
        let is_own = is_own(self.record);
        self.measuring = None;
        // SAFETY: once it is neither this thread's nor listed, only bodies can refer to it, and `destroy` sees to those.
        unsafe {
            if is_own && internal(|| retire(self.record)) {
                Record::destroy(self.record);
            }
        }
    }
}
