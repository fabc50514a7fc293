//! The row that a thread is in. Probes write it, and the heartbeat reads it.

use std::sync::atomic::{Ordering, fence};

use crate::record::sys::{Counter, Handle, Link, stop_speculation};
use crate::record::tree::{FAST, Row};

/// The threshold that no row reaches.
const SLOW: u64 = u64::MAX;

#[repr(C)]
pub(super) struct Position {
    current: Link<Row>,
    /// A probe takes the fast path if its row's calls are at least this. It is `FAST` only in a streak,
    /// while the current row is marked `FAST` too and no beat is waiting.
    threshold: Counter,
    /// The tick of a beat that the thread has not yet answered, or zero.
    beat_at: Counter,
    /// The row that this beat fell on. The probe that notices the beat is no guide to that: processors
    /// run probes well ahead of the work around them, but make their stores visible in order.
    beat_row: Link<Row>,
}

impl Position {
    pub const fn new(root: Handle<Row>, allows_fast_path: bool) -> Self {
        let threshold = Counter::new(if allows_fast_path { FAST } else { SLOW });
        Self { current: Link::new(root), threshold, beat_at: Counter::new(0), beat_row: Link::new(root) }
    }

    #[inline(always)]
    pub fn current(&self) -> Handle<Row> {
        self.current.get()
    }

    #[inline(always)]
    pub fn set_current(&self, row: Handle<Row>) {
        self.current.set(row);
    }

    #[inline(always)]
    pub fn is_fast(&self, row: &Row) -> bool {
        row.reaches(self.threshold.get())
    }

    #[inline(always)]
    pub fn allow_fast_path(&self, is_allowed: bool) {
        self.threshold.set(if is_allowed { FAST } else { SLOW });
    }

    /// Notes the current row and sends the next probe down the slow path, unless the last beat is still
    /// waiting. Tells whether it did. Any thread may call this.
    ///
    /// The row must be read once, by the first access to this cache line. A processor that reads it ahead of
    /// time reads it again if a probe writes the line meanwhile. Beats would then move out of short rows, which
    /// a probe soon ends, and into long ones.
    pub fn note_beat(&self, now: u64) -> bool {
        stop_speculation();
        let row = self.current.get();
        stop_speculation();
        // A waiting beat with the fast path allowed means that the thread overwrote the threshold.
        let has_answered = self.beat_at.get() == 0 || self.threshold.get() == FAST;
        if has_answered {
            self.beat_row.set(row);
            fence(Ordering::Release);
            self.beat_at.set(now);
            self.threshold.set(SLOW);
        }
        has_answered
    }

    /// The tick of the beat that is waiting for an answer.
    #[inline(always)]
    pub fn waiting_beat(&self) -> Option<u64> {
        Some(self.beat_at.get()).filter(|&tick| tick != 0)
    }

    /// The row that the waiting beat fell on.
    pub fn beat_row(&self) -> Handle<Row> {
        fence(Ordering::Acquire);
        self.beat_row.get()
    }

    #[inline(always)]
    pub fn forget_beat(&self) {
        self.beat_at.set(0);
    }
}
