//! The histories of single events: the largest drops, and the longest runs.

use std::cmp::Reverse;
use std::sync::Arc;

use super::place::{Kind, Place};

/// One run of one drop row.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DropEvent {
    pub at_ns: u64,
    pub thread: String,
    /// Into the header's threads, where names may repeat. The first release did not save it.
    pub thread_index: Option<u32>,
    /// The calling rows from the top level down, then the drop row. Never empty.
    pub path: Vec<Arc<Place>>,
    pub time_ns: u64,
    pub frees: u64,
    pub freed_bytes: u64,
    /// With origins: what was freed, largest first.
    pub origins: Vec<Freed>,
}

/// The blocks of one drop that one line had allocated.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Freed {
    /// `None` is untimed code.
    pub place: Option<Arc<Place>>,
    pub frees: u64,
    pub freed_bytes: u64,
}

/// One unbroken run of one row's own time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Stall {
    pub at_ns: u64,
    pub thread: String,
    /// Into the header's threads, where names may repeat. The first release did not save it.
    pub thread_index: Option<u32>,
    /// The calling rows from the top level down, then the row. Never empty.
    pub path: Vec<Arc<Place>>,
    pub time_ns: u64,
    /// The part off the processor, where that is measured.
    pub blocked_ns: Option<u64>,
    /// It ran inside a poll, so the thread could poll no other task.
    pub held_worker: bool,
}

impl Stall {
    /// The innermost step of the path that is in the user's code.
    pub fn line(&self) -> Option<&Place> {
        self.path.iter().rfind(|place| place.kind != Kind::Native).map(|place| &**place)
    }
}

/// Moves to the front the events that are among the `limit` largest by any of their sizes, so
/// that the history is right whichever it is sorted by. Returns how many to keep, and the sizes of
/// which a new event must exceed one. The allocator calls this, so it does not allocate.
pub(crate) fn keep_largest<T, const N: usize>(
    events: &mut [T],
    limit: usize,
    sizes: impl Fn(&T) -> [u64; N],
) -> (usize, [u64; N]) {
    let Some(last) = limit.checked_sub(1) else { return (0, [u64::MAX; N]) };
    let least_of_largest = |events: &mut [T], size: usize| match last < events.len() {
        true => sizes(events.select_nth_unstable_by_key(last, |event| Reverse(sizes(event)[size])).1)[size],
        false => 0,
    };
    let bars = std::array::from_fn(|size| least_of_largest(events, size));
    let mut kept = 0;
    for size in 0..N {
        least_of_largest(&mut events[kept..], size);
        kept = events.len().min(kept.saturating_add(limit));
    }
    (kept, bars)
}
