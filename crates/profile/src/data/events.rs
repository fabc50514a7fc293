//! The histories of single events: the largest drops, and the longest runs.

use std::cmp::Reverse;
use std::sync::Arc;

use super::place::{Kind, Place};

/// One unbroken run of one row: a large drop, or a stall.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    /// When it began, from the profile's start.
    pub at_ns: u64,
    /// The thread's name.
    pub thread: String,
    /// Into the header's threads, where names may repeat. A file of version 1 may lack it.
    pub thread_index: Option<u32>,
    /// The calling rows from the top level down, then the row. Never empty.
    pub path: Vec<Arc<Place>>,
    /// How long it took.
    pub time_ns: u64,
    /// Of a drop: the blocks that it freed.
    pub frees: u64,
    /// Their bytes.
    pub freed_bytes: u64,
    /// Of a drop, with origins: what was freed, largest first.
    pub origins: Vec<Freed>,
    /// Of a stall: the part in which the thread was blocked, where that is measured.
    pub blocked_ns: Option<u64>,
    /// Of a stall: the part in which it was preempted, where that is told from blocking.
    pub preempted_ns: Option<u64>,
    /// Of a stall: it ran inside a poll, so the thread could poll no other task.
    pub held_worker: bool,
}

/// The blocks of one drop that one line had allocated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Freed {
    /// `None` is untimed code.
    pub place: Option<Arc<Place>>,
    /// How many blocks.
    pub frees: u64,
    /// Their bytes.
    pub freed_bytes: u64,
}

impl Event {
    /// How long it would have taken with a processor of its own.
    pub(crate) fn unpreempted_ns(&self) -> u64 {
        self.time_ns.saturating_sub(self.preempted_ns.unwrap_or(0))
    }

    /// The innermost step of the path that is in the user's code.
    pub(crate) fn line(&self) -> Option<&Place> {
        self.path.iter().rfind(|place| place.kind != Kind::Native).map(|place| &**place)
    }
}

/// Moves to the front the events that are among the `limit` largest by any of their sizes, so
/// that the history is right whichever it is sorted by. Returns how many to keep, and the sizes of
/// which a new event must exceed one. The allocator calls this, so it does not allocate.
pub fn keep_largest<T, const N: usize>(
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
