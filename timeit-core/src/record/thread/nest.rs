//! Decides whether a loop nest runs without probes, and adds its counts to its rows when it has.
//!
//! A nest is on trial until its rows have proved cheap and clean. Its loop's row is watched after
//! that, and if the nest allocates, calls timed code or turns slow, it gets its probes back.

use super::record::{Mode, Record};
use crate::record::sys::Handle;
use crate::record::tree::{Count, Row, Trial};

/// A statement that takes longer gains little from fusing, and is worth its own time.
const CHEAP_NANOS: u64 = 40;
/// Less time than this says too little about a fused nest.
const TELLING_NANOS: u64 = 2_000_000;

/// How a nest runs, from its entry to its exit.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u8)]
pub enum Run {
    Probed,
    Fused = 2,
    /// Probes have counted some of its calls.
    FusedLater,
}

impl Record {
    /// Begins the nest of the loop in `own`, whose rows are `inner`.
    pub fn enter_nest(&self, own: Handle<Row>, inner: Handle<[Row]>) -> Run {
        if !self.records_in(own) {
            return Run::Fused;
        }
        let (own, first) = (self.routed(own), inner[0].slot());
        if own.detail.fuses().get() {
            self.switch(own);
            return Run::Fused;
        }
        if own.detail.trial().is_none()
            && self.services.heartbeat().is_allowed()
            && let Ok(mut tree) = self.tree.try_borrow_mut()
            && let Some(trial) = tree.new_trial(first..first + inner.len())
        {
            rows_of(own, trial).each().chain([own]).for_each(|row| row.detail.set_trial(trial));
        }
        Run::Probed
    }

    /// The probe of a row in a nest that is not fused. It begins the row if it `counts`, and else goes back to it.
    #[inline(always)]
    pub fn probe_in_nest(&self, row: Handle<Row>, counts: bool) {
        let row = self.routed(row);
        let trial = row.detail.trial().filter(|trial| !trial.is_over());
        trial.inspect(|trial| trial.end_run(|| self.clock().now()));
        self.go_to(row);
        if counts {
            row.add_calls(1);
            trial.inspect(|trial| trial.begin_run(row.slot(), || self.clock().now()));
        }
    }

    /// Ends a turn of the outermost loop, and tells how the nest goes on.
    #[inline(always)]
    pub fn lap(&self, own: Handle<Row>) -> Run {
        let own = self.routed(own);
        let Some(trial) = own.detail.trial() else { return Run::Probed };
        trial.end_run(|| self.clock().now());
        if !trial.is_due() || !self.judge(own, trial) {
            return Run::Probed;
        }
        self.switch_precisely(own);
        Run::FusedLater
    }

    /// Tells whether the nest is fused from now on.
    #[cold]
    fn judge(&self, own: Handle<Row>, trial: Handle<Trial>) -> bool {
        let reading = (0..8).map(|_| self.clock().now().abs_diff(self.clock().now())).min().unwrap_or(0);
        let is_clean = rows_of(own, trial).iter().all(Row::is_clean);
        let is_fused = is_clean && trial.is_cheap(self.clock().rough_ticks(CHEAP_NANOS) + reading);
        if is_fused {
            // Its runs are about to get long, which is when a reading is cheap and a sample is coarse.
            own.turn_exact();
            trial.pass(self.computed_ticks(own), own.is_clean());
            set_fused(own, trial, true);
        } else {
            trial.fail(!is_clean);
        }
        is_fused
    }

    fn computed_ticks(&self, row: Handle<Row>) -> u64 {
        let blocked = row.detail.get(Count::BlockedNanos);
        row.detail.get(Count::Ticks).saturating_sub(if blocked == 0 {
            0
        } else {
            self.clock().rough_ticks(blocked)
        })
    }

    /// Ends a nest. `table` has three bytes for each of its rows, as the attribute writes them: the
    /// row's counter; the row, plus one, from whose calls that is taken away; and the counter, plus
    /// one, that its calls are added to.
    #[inline(always)]
    pub fn leave_nest(&self, own: Handle<Row>, run: Run, table: &[u8], counters: &mut [u64]) {
        let own = self.routed(own);
        let Some(trial) = own.detail.trial() else { return };
        let (rows, mut statements) = (rows_of(own, trial), 1);
        if run == Run::Probed && trial.is_over() {
            return;
        } else if run == Run::Probed {
            trial.end_run(|| self.clock().now());
            (0..rows.len()).for_each(|index| _ = trial.take_probed(index));
            if trial.is_due() {
                self.judge(own, trial);
            }
            return;
        }
        let (formulas, _) = table.as_chunks();
        for (index, (row, &[counter, base, feeds])) in rows.iter().zip(formulas).enumerate() {
            // Each row has a counter of its own, which takes its calls once they are known.
            let base = formulas
                .get(usize::from(base).wrapping_sub(1))
                .and_then(|base| counters.get(usize::from(base[0])));
            let base = base.copied();
            let Some(counter) = counters.get_mut(usize::from(counter)) else { continue };
            *counter = base.map_or(*counter, |base| base.wrapping_sub(*counter));
            let calls = *counter;
            if let Some(fed) = counters.get_mut(usize::from(feeds).wrapping_sub(1)) {
                *fed = fed.wrapping_add(calls);
            }
            let unprobed = calls.saturating_sub(if run == Run::Fused { 0 } else { trial.take_probed(index) });
            if unprobed > 0 && row.detail.is_fresh() {
                row.note_first_run(self.clock().now(), self.mode == Mode::Recording);
            }
            row.add_calls(unprobed);
            statements += unprobed;
        }
        self.watch(own, trial, statements);
    }

    #[inline(always)]
    fn watch(&self, own: Handle<Row>, trial: Handle<Trial>, statements: u64) {
        // A loop whose header allocates or calls cannot be watched for more of that.
        let is_clean = !trial.was_clean() || own.is_clean();
        let (statements, ticks) = trial.add_fused(statements, own.detail.get(Count::Ticks));
        // The first test of the time is only a quick one.
        if !is_clean || ticks > statements && self.has_turned_slow(own, trial) {
            set_fused(own, trial, false);
            trial.fail(!is_clean);
        }
    }

    #[cold]
    fn has_turned_slow(&self, own: Handle<Row>, trial: Handle<Trial>) -> bool {
        let (statements, ticks) = trial.add_fused(0, self.computed_ticks(own));
        self.clock().rough_nanos(ticks) > TELLING_NANOS + statements.saturating_mul(CHEAP_NANOS)
    }
}

#[inline]
fn rows_of(own: Handle<Row>, trial: Handle<Trial>) -> Handle<[Row]> {
    own.frame().rows.part(trial.slots()).unwrap_or(Handle::of_static(&[]))
}

fn set_fused(own: Handle<Row>, trial: Handle<Trial>, is_fused: bool) {
    own.detail.fuses().set(is_fused);
    rows_of(own, trial).iter().for_each(|row| row.detail.is_fused().set(is_fused));
}
