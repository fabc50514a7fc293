//! The slow path: moves a thread from one row to another, and charges the time since it last did.
//!
//! An exact row is charged when it ends. A run of sampled rows, a stretch, reads the clock only at
//! its ends and after a heartbeat, which gives the time so far to the row that it fell on.

use std::sync::atomic::{Ordering, fence};

use super::cell::Counter;
use super::frame::{FAST, Row, WINDOW};
use super::thread::{Mode, OPEN, SHUT, Thread};
use super::{clock, heartbeat};

impl Thread {
    /// Makes `row` current and counts a call.
    #[inline]
    pub fn begin(&self, row: &'static Row) {
        self.switch(row);
        row.calls.add(1);
    }

    /// Makes `row` current.
    #[inline]
    pub fn switch(&self, row: &'static Row) {
        if self.is_stale.get() {
            self.refresh();
        }
        if self.stretch.get().is_some() && row.detail.is_sampled.get() && self.poked_at.get() == 0 {
            self.current.set(row);
        } else {
            self.charge(clock::now(), row);
        }
        self.arrive(row);
    }

    /// Makes `row` current, and returns the tick at which that happened.
    #[inline(always)]
    pub fn switch_precisely(&self, row: &'static Row) -> u64 {
        if self.is_stale.get() {
            self.refresh();
        }
        // Sampling a row saves nothing if the clock is read at its end anyway.
        self.current.get().detail.restart_window();
        let now = clock::now();
        self.charge(now, row);
        if row.detail.is_sampled.get() {
            self.stretch.set(Some(row.detail));
        }
        self.arrive(row);
        now
    }

    #[inline]
    fn arrive(&self, row: &'static Row) {
        if row.detail.is_fresh.get() {
            row.stamp(self.mode == Mode::Recording);
        }
        self.gate.set(if row.calls.get() >= FAST { OPEN } else { SHUT });
    }

    #[inline(always)]
    fn charge(&self, now: u64, next: &'static Row) {
        let (row, stretch) = (self.current.get(), self.stretch.get());
        let (detail, mark, version) = (row.detail, self.mark.get(), self.version.get());
        let elapsed = now.saturating_sub(mark);
        self.version.set(version + 1);
        fence(Ordering::Release);
        match (stretch, self.poked_at.get()) {
            (None, _) => {
                detail.ticks.add(elapsed);
                detail.readings.add(1);
                self.drops.add_time(detail, mark, elapsed);
            }
            (Some(first), 0) => first.unplaced.add(elapsed),
            (Some(first), poked_at) => {
                // All that is known of this one run is that it spans the heartbeat.
                let known = now.saturating_sub(poked_at).min(elapsed);
                first.unplaced.add(elapsed - known);
                detail.ticks.add(known);
                self.drops.add_time(detail, poked_at, known);
                fence(Ordering::Acquire);
                let hit =
                    Some(self.poked_row.get().detail).filter(|hit| hit.is_sampled.get()).unwrap_or(detail);
                hit.ticks.add(take_one_samples_worth(&first.unplaced));
                hit.samples.add(1);
            }
        }
        self.mark.set(now);
        self.current.set(next);
        fence(Ordering::Release);
        self.version.set(version + 2);

        if stretch.is_none() && detail.readings.get() - detail.window[0].get() >= WINDOW {
            self.end_window(row);
        }
        if next.detail.is_sampled.get() {
            self.stretch.set(stretch.or(Some(next.detail)));
            self.poked_at.set(0);
            if heartbeat::is_asleep() {
                heartbeat::wake();
                self.mark.set(clock::now());
            }
        } else {
            self.stretch.set(None);
        }
    }

    /// Turns the row sampled if its readings averaged under a microsecond.
    #[cold]
    fn end_window(&self, row: &'static Row) {
        let ticks = row.detail.ticks.get().saturating_sub(row.detail.window[1].get());
        row.detail.restart_window();
        if heartbeat::is_allowed() && ticks < clock::rough_ticks(WINDOW) && heartbeat::start() {
            row.detail.is_sampled.set(true);
            row.speed_up();
            // Starting the heartbeat is not the program's time.
            self.mark.set(clock::now());
        }
    }

    /// After a reset: leaves all earlier time where the reset saw it, so that none moves past it.
    #[cold]
    fn refresh(&self) {
        self.is_stale.set(false);
        fence(Ordering::Acquire);
        for row in self.rows() {
            row.detail.ticks.add(row.detail.unplaced.take());
            row.detail.is_fresh.set(true);
            row.slow_down();
        }
        self.poke(clock::now());
    }

    /// The current row, with its ticks and those not yet charged. Any thread may call this.
    pub fn open_row(&self) -> (&'static Row, u64) {
        let mut attempts = 0;
        loop {
            let version = self.version.get();
            fence(Ordering::Acquire);
            let (row, mark) = (self.current.get(), self.mark.get());
            fence(Ordering::Acquire);
            let ticks = row.detail.ticks.get() + row.detail.unplaced.get();
            let now = clock::now();
            fence(Ordering::Acquire);
            if version.is_multiple_of(2) && version == self.version.get() {
                return (row, ticks + now.saturating_sub(mark));
            }
            attempts += 1;
            // A thread that keeps switching has little time that is not charged.
            if attempts == 8 {
                return (row, ticks);
            }
        }
    }
}

/// Usually all of it. But a heartbeat can be milliseconds late, and the row that it happens to
/// fall on must not get the whole gap, so the next few share it.
#[cold]
fn take_one_samples_worth(unplaced: &Counter) -> u64 {
    const USUAL_MICROS: u64 = 400;
    let ticks = unplaced.get();
    let taken = ticks.min(clock::rough_ticks(USUAL_MICROS) + ticks / 16);
    unplaced.set(ticks - taken);
    taken
}
