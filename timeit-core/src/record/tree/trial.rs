//! The evidence on which a loop nest is fused, on one call path.

use std::ops::Range;

use crate::record::sys::{Counter, Flag, Handle, SmallCounter};

/// A nest is fused only after this many statements, so a small loop keeps its times for each line.
const FIRST_VERDICT: u64 = 10_000;
/// A row that has not run yet is waited for until this many.
const PATIENCE: u64 = 200_000;
/// How many runs of each row are timed.
const TIMED_RUNS: u64 = 64;
/// After this many verdicts of too slow, the nest is not tried again.
const ATTEMPTS: u32 = 4;

pub struct Trial {
    first_slot: usize,
    rows: Handle<[Evidence]>,
    /// That have begun since the last verdict.
    statements: Counter,
    failures: SmallCounter,
    /// The row whose run is being timed, plus one, and since which tick.
    timed: SmallCounter,
    timed_since: Counter,
    /// When the nest was fused: the ticks that its loop's row had computed, and whether that was clean.
    ticks_before: Counter,
    was_clean: Flag,
}

#[derive(Default)]
pub struct Evidence {
    /// The calls that probes have counted since the nest was entered.
    probed: Counter,
    runs: Counter,
    ticks: Counter,
    longest: Counter,
}

impl Trial {
    pub(super) const fn new(first_slot: usize, rows: Handle<[Evidence]>) -> Self {
        Self {
            first_slot,
            rows,
            statements: Counter::new(0),
            failures: SmallCounter::new(0),
            timed: SmallCounter::new(0),
            timed_since: Counter::new(0),
            ticks_before: Counter::new(0),
            was_clean: Flag::new(false),
        }
    }

    pub fn slots(&self) -> Range<usize> {
        self.first_slot..self.first_slot + self.rows.len()
    }

    /// Ends the run that is being timed, if one is.
    #[inline]
    pub fn end_run(&self, now: impl FnOnce() -> u64) {
        if let Some(row) = self.rows.get((self.timed.get() as usize).wrapping_sub(1)) {
            let ticks = now().saturating_sub(self.timed_since.get());
            self.timed.set(0);
            row.runs.add(1);
            row.ticks.add(ticks);
            row.longest.set(row.longest.get().max(ticks));
        }
    }

    /// Notes that a probe has counted the row in this slot, and times the run if more are needed.
    #[inline]
    pub fn begin_run(&self, slot: usize, now: impl FnOnce() -> u64) {
        let index = slot.wrapping_sub(self.first_slot);
        let Some(row) = self.rows.get(index) else { return };
        row.probed.add(1);
        self.statements.add(1);
        if row.runs.get() < TIMED_RUNS {
            self.timed.set(index as u32 + 1);
            self.timed_since.set(now());
        }
    }

    /// The calls of the nest's row with this index that probes have counted, since this was last asked.
    pub fn take_probed(&self, index: usize) -> u64 {
        self.rows.get(index).map_or(0, |row| row.probed.take())
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        let statements = self.statements.get();
        statements >= FIRST_VERDICT << (2 * self.failures.get())
            && (statements >= PATIENCE || self.rows.iter().all(|row| row.runs.get() > 0))
    }

    /// Whether no row averages more than `bar` ticks. A row's longest run is left out, as it may have met
    /// a cold cache, a page fault or an interrupt, unless there are too few others to go by.
    pub fn is_cheap(&self, bar: u64) -> bool {
        self.rows.iter().all(|row| match row.runs.get() {
            ..3 => row.longest.get() <= 50 * bar,
            runs => row.ticks.get() - row.longest.get() <= (runs + 5) * bar,
        })
    }

    /// Starts again with no evidence. A nest that is only too slow gets a few more attempts.
    pub fn fail(&self, is_final: bool) {
        self.rows
            .iter()
            .flat_map(|row| [&row.runs, &row.ticks, &row.longest])
            .for_each(|figure| figure.set(0));
        self.statements.set(0);
        self.failures.set(if is_final { ATTEMPTS } else { self.failures.get() + 1 });
    }

    /// Whether the nest will never be fused.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.failures.get() >= ATTEMPTS
    }

    pub fn pass(&self, ticks: u64, is_clean: bool) {
        self.statements.set(0);
        self.ticks_before.set(ticks);
        self.was_clean.set(is_clean);
    }

    pub fn was_clean(&self) -> bool {
        self.was_clean.get()
    }

    /// Adds statements that ran fused. Returns those so far, and the ticks that they took of the loop's `ticks`.
    #[inline]
    pub fn add_fused(&self, statements: u64, ticks: u64) -> (u64, u64) {
        self.statements.add(statements);
        (self.statements.get(), ticks.saturating_sub(self.ticks_before.get()))
    }
}
