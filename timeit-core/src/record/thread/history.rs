//! The largest single drops and stalls of a record, or of several.

use timeit_profile::keep_largest;

use super::preemption::OffProcessor;
use crate::record::sys::{Counter, List, Lock, Map, Rank};
use crate::record::tree::{RowId, TimerSet, TimerState};

/// The row that allocated a block: `ROOT` for untimed code, or `PROFILER`.
pub type Origin = RowId;
pub const PROFILER: Origin = Origin::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its sizes are its ticks, bytes and frees.
    Drop,
    /// One run of a row. Its sizes are its ticks; those that were not preempted, if it was in a poll; and again if it was
    /// also its row's longest, so that one line's many stalls leave room for another's.
    Stall,
}

impl Kind {
    const STALL_LIMIT: usize = 100;

    /// How many are kept by each size.
    pub fn limit(self, drop_limit: usize) -> usize {
        if self == Self::Drop { drop_limit } else { Self::STALL_LIMIT }
    }
}

#[derive(Clone)]
pub struct Event {
    pub kind: Kind,
    pub row: RowId,
    pub began: u64,
    pub sizes: [u64; 3],
    /// The timers that were disabled meanwhile.
    pub hidden_from: TimerSet,
    /// Only a stall has this.
    pub off_processor: Option<OffProcessor>,
    /// Only a drop has these: each origin with its frees and bytes. An origin may come twice.
    pub origins: List<(Origin, (u64, u64))>,
}

/// Each kind has a list, and a second for the events that the default timer does not show, which
/// must not crowd out those that it does.
const LISTS: usize = 4;

fn list_of(kind: Kind, hidden_from: TimerSet) -> usize {
    kind as usize * 2 + usize::from(hidden_from.has_default())
}

#[derive(Default)]
pub struct Events([List<Event>; LISTS]);

impl Events {
    /// A list that has grown too long is cut to its largest events. This then returns the smallest sizes that were kept.
    pub fn add(&mut self, event: Event, drop_limit: usize) -> Option<[u64; 3]> {
        let (limit, list) =
            (event.kind.limit(drop_limit), &mut self.0[list_of(event.kind, event.hidden_from)]);
        list.push(event);
        (list.len() / 4 >= limit).then(|| {
            let (kept, minimums) = keep_largest(list, limit, |event| event.sizes);
            list.truncate(kept);
            minimums
        })
    }

    pub fn add_all(&mut self, other: &Self, drop_limit: usize) {
        other.iter().for_each(|event| _ = self.add(event.clone(), drop_limit));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Event> + Clone {
        self.0.iter().flat_map(|list| list.iter())
    }

    pub fn keep_shown_by(&mut self, timer: &TimerState) {
        self.0.iter_mut().for_each(|list| list.retain(|event| !timer.is_in(event.hidden_from)));
    }
}

/// What a new event must exceed to be among the largest of many threads.
pub struct Bars([Option<[u64; 3]>; 2]);

impl Bars {
    /// A kind has them only if there are far more events than a profile shows.
    pub fn of<'a>(events: impl Iterator<Item = &'a Event> + Clone, drop_limit: usize) -> Self {
        const EXCESS: usize = 16;
        Self([Kind::Drop, Kind::Stall].map(|kind| {
            let of_kind = events.clone().filter(|event| event.kind == kind);
            let mut sizes: List<[u64; 3]> = of_kind.map(|event| event.sizes).collect();
            let limit = kind.limit(drop_limit);
            (sizes.len() / EXCESS >= limit).then(|| keep_largest(&mut sizes, limit, |sizes| *sizes).1)
        }))
    }
}

pub(super) struct History {
    /// For each list, a minimum for each size. An event is kept if it exceeds any of them.
    minimums: [[Counter; 3]; LISTS],
    pub shared: Lock<Shared>,
}

pub(super) struct Shared {
    pub kept: Events,
    /// Frees and bytes of the open drop by origin, without its latest run.
    pub origins: Map<Origin, (u64, u64)>,
}

impl History {
    pub const fn new() -> Self {
        let shared = Shared { kept: Events([const { List::new() }; LISTS]), origins: Map::new() };
        let minimums = [const { [const { Counter::new(0) }; 3] }; LISTS];
        Self { minimums, shared: Lock::new(Rank::History, shared) }
    }

    #[inline]
    pub fn has_room_for(&self, kind: Kind, hidden_from: TimerSet, sizes: [u64; 3]) -> bool {
        sizes
            .into_iter()
            .zip(&self.minimums[list_of(kind, hidden_from)])
            .any(|(size, least)| size > least.get())
    }

    pub fn keep(&self, shared: &mut Shared, event: Event, drop_limit: usize) {
        let minimums = &self.minimums[list_of(event.kind, event.hidden_from)];
        let raised = shared.kept.add(event, drop_limit);
        minimums.iter().zip(raised.into_iter().flatten()).for_each(|(least, size)| least.set(size));
    }

    /// Any thread may call this.
    pub fn raise_minimums(&self, bars: &Bars) {
        for (lists, bars) in self.minimums.chunks(2).zip(bars.0) {
            lists[0]
                .iter()
                .zip(bars.into_iter().flatten())
                .for_each(|(least, bar)| least.set(least.get().max(bar)));
        }
    }

    /// Any thread may call this.
    pub fn clear(&self) {
        if let Some(mut shared) = self.shared.lock() {
            shared.kept = Events::default();
            self.minimums.iter().flatten().for_each(|least| least.set(0));
        }
    }
}
