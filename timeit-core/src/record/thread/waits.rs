//! The futures that are suspended now. Each has a ticket in the profiler's own memory, which snapshots read.
//!
//! A future keeps its ticket from its first suspension to its end, on whichever thread. Tickets are never freed,
//! so a future that is leaked does no harm.

use std::cell::Cell;
use std::sync::atomic::{Ordering, fence};

use crate::record::sys::{
    Counter, Forever, Handle, List, Lock, Map, OptionalLink, Rank, RawLock, SmallCounter,
};
use crate::record::tree::RowId;

/// Tickets are made, and pass between a thread and the office, this many at a time.
const BATCH: usize = 64;

pub struct Ticket {
    /// The tick from which the wait is not yet in its row's count, or 0 unless the future is suspended.
    uncounted_from: Counter,
    /// The tick at which the future came to its `.await`. A poll that leaves it there does not change that.
    since: Counter,
    row: SmallCounter,
    /// The serial of the record in which it was suspended.
    record: SmallCounter,
    /// The next spare ticket, while this one is spare.
    next: OptionalLink<Ticket>,
}

/// The futures that one record has left suspended in one row. Times are in ticks.
#[derive(Clone, Copy, Default)]
pub struct Suspended {
    pub count: u64,
    pub oldest: u64,
    /// The part of their waits that the row has not counted.
    pub uncounted: u64,
}

/// Spare tickets, which only their owner uses.
pub(super) struct Spares {
    first: Cell<Option<&'static Ticket>>,
    count: Cell<usize>,
}

struct Office {
    batches: List<&'static [Ticket; BATCH]>,
    spares: Spares,
    memory: Forever,
}

static OFFICE: Lock<Office> =
    Lock::new(Rank::Tickets, Office { batches: List::new(), spares: Spares::new(), memory: Forever::new() });

pub fn raw_lock() -> &'static RawLock {
    OFFICE.raw()
}

impl Ticket {
    /// For a future whose wait another's row counts.
    pub const NEVER_COUNTED: u64 = u64::MAX;

    const fn new() -> Self {
        let (row, record) = (SmallCounter::new(0), SmallCounter::new(0));
        Self {
            uncounted_from: Counter::new(0),
            since: Counter::new(0),
            row,
            record,
            next: OptionalLink::none(),
        }
    }

    #[inline]
    pub fn since(&self) -> u64 {
        self.since.get()
    }

    #[inline]
    pub(super) fn suspend(&self, row: RowId, record: u64, since: u64, uncounted_from: u64) {
        self.row.set(row);
        self.record.set(record as u32);
        self.since.set(since);
        fence(Ordering::Release);
        self.uncounted_from.set(uncounted_from);
    }

    #[inline]
    pub fn resume(&self) {
        self.uncounted_from.set(0);
    }

    /// For a ticket that ends where nothing records. It is lost if a signal handler has interrupted the office.
    #[cold]
    pub fn return_to_office(&'static self) {
        if let Some(office) = OFFICE.lock() {
            office.spares.push(self);
        }
    }
}

impl Spares {
    pub const fn new() -> Self {
        Self { first: Cell::new(None), count: Cell::new(0) }
    }

    #[inline]
    fn push(&self, ticket: &'static Ticket) {
        match self.first.replace(Some(ticket)) {
            Some(next) => ticket.next.set(Handle::of_static(next)),
            None => ticket.next.clear(),
        }
        self.count.set(self.count.get() + 1);
    }

    #[inline]
    fn pop(&self) -> Option<&'static Ticket> {
        let ticket = self.first.get()?;
        // SAFETY: it is a ticket, and those are never freed.
        self.first.set(ticket.next.get().map(|next| unsafe { next.pointer().as_ref() }));
        self.count.set(self.count.get().saturating_sub(1));
        Some(ticket)
    }

    fn hand_over(&self, count: usize, to: &Self) {
        std::iter::from_fn(|| self.pop()).take(count).for_each(|ticket| to.push(ticket));
    }

    #[inline]
    pub fn take(&self) -> Option<&'static Ticket> {
        self.pop().or_else(|| self.take_from_office())
    }

    #[cold]
    fn take_from_office(&self) -> Option<&'static Ticket> {
        let office = &mut *OFFICE.lock()?;
        if office.spares.first.get().is_none() {
            office.batches.make_room()?;
            let batch = office.memory.value([const { Ticket::new() }; BATCH])?;
            office.batches.push(batch);
            batch.iter().for_each(|ticket| office.spares.push(ticket));
        }
        office.spares.hand_over(BATCH, self);
        self.pop()
    }

    #[inline]
    pub fn give_back(&self, ticket: &'static Ticket) {
        self.push(ticket);
        if self.count.get() > 2 * BATCH {
            self.return_to_office(BATCH);
        }
    }

    #[cold]
    fn return_to_office(&self, count: usize) {
        if let Some(office) = OFFICE.lock() {
            self.hand_over(count, &office.spares);
        }
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        if self.first.get().is_some() {
            self.return_to_office(self.count.get());
        }
    }
}

/// By record and row. Waits count from the tick `start` at the earliest.
pub fn suspended(start: u64, now: u64) -> Map<(u32, RowId), Suspended> {
    let mut found = Map::<_, Suspended>::new();
    let batches = OFFICE.lock().map(|office| office.batches.clone()).unwrap_or_default();
    for ticket in batches.iter().copied().flatten() {
        let from = ticket.uncounted_from.get();
        fence(Ordering::Acquire);
        if from != 0
            && let Some(sum) = found.get_or_default((ticket.record.get(), ticket.row.get()))
        {
            sum.count += 1;
            sum.oldest = sum.oldest.max(now.saturating_sub(ticket.since()));
            sum.uncounted = sum.uncounted.saturating_add(now.saturating_sub(from.max(start)));
        }
    }
    found
}

/// For a forked child, whose profile starts empty.
pub fn forget_suspended() {
    if let Some(office) = OFFICE.lock() {
        let waiting = office.batches.iter().copied().flatten().filter(|it| it.uncounted_from.get() != 0);
        waiting.for_each(Ticket::resume);
    }
}
