//! Decides whether a loop nest is fused on one call path, by timing it with its probes and without them.
//!
//! Costs are in ticks for each statement. The trial is short, so it misses a line that is slow but rare, or that
//! turns slow later. So a fused nest is watched, and goes back on trial when fusing no longer saves enough.

use std::cell::Cell;

/// A nest is first timed after this many statements, so a small loop keeps the time of each line. Each failure
/// makes the wait four times as long.
const FIRST_WAIT: u64 = 10_000;
/// A row that has not run yet is waited for until this many.
const PATIENCE: u64 = 200_000;
/// The statements of one timing.
const WINDOW: u64 = 2048;
/// Of these timings the quickest counts, since any may meet a cold cache or an interrupt.
const PROBED_WINDOWS: u32 = 3;
const FUSED_WINDOWS: u32 = 2;
/// A nest is fused if it takes this many times as long with its probes, when its lines would show mostly those.
const SLOWDOWN: f64 = 2.0;
/// Not even the slower probes under a section's guard do that to statements that take this long.
const COSTLY_NANOS: f64 = 60.0;
/// A fused nest may take this many times what fusing saves, which is twice what the trial allows.
const ALLOWANCE: f64 = 2.0 / (SLOWDOWN - 1.0);
/// It may run over that allowance by its credit, which starts small and grows while it keeps under.
const FIRST_CREDIT_NANOS: f64 = 2e6;
const MOST_CREDIT_NANOS: f64 = 100e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Waiting,
    TimingProbed,
    TimingFused,
    Fused,
    /// It has allocated, called timed code, or used an iterator that may.
    NeverFused,
}

/// What the row of a nest's outermost loop has recorded so far. All that a fused nest does lands there.
#[derive(Clone, Copy)]
pub struct LoopFigures {
    pub ticks: u64,
    pub blocked_nanos: u64,
    /// Whether it has never allocated, freed or called timed code.
    pub is_clean: bool,
}

/// Only the thread that owns the record uses it.
pub struct Trial {
    ticks_per_nano: f64,
    /// The ticks of one reading of the clock.
    reading: u64,
    stage: Cell<Stage>,
    failures: Cell<u32>,
    /// Since the wait or the window began.
    statements: Cell<u64>,
    ticks: Cell<u64>,
    /// When the chunk that is being timed began.
    started: Cell<Option<u64>>,
    /// How many have been timed in this stage.
    windows: Cell<u32>,
    probed_cost: Cell<f64>,
    watch: Watch,
}

#[derive(Default)]
struct Watch {
    allowed_cost: Cell<f64>,
    credit: Cell<f64>,
    /// The ticks that the loop's own row had computed at the last look.
    computed: Cell<f64>,
    /// A loop whose header allocates or calls timed code cannot be watched for more of that.
    was_clean: Cell<bool>,
}

impl Trial {
    pub fn new(ticks_per_milli: u64, reading: u64) -> Self {
        Self {
            ticks_per_nano: ticks_per_milli as f64 / 1e6,
            reading,
            stage: Cell::new(Stage::Waiting),
            failures: Cell::new(0),
            statements: Cell::new(0),
            ticks: Cell::new(0),
            started: Cell::new(None),
            windows: Cell::new(0),
            probed_cost: Cell::new(0.0),
            watch: Watch::default(),
        }
    }

    #[inline]
    pub fn stage(&self) -> Stage {
        self.stage.get()
    }

    fn begin(&self, stage: Stage) {
        self.stage.set(stage);
        self.statements.set(0);
        self.ticks.set(0);
        self.started.set(None);
        self.windows.set(0);
    }

    #[cold]
    fn fail(&self) {
        self.failures.set((self.failures.get() + 1).min(20));
        self.begin(Stage::Waiting);
    }

    #[cold]
    pub fn give_up(&self) {
        self.begin(Stage::NeverFused);
    }

    /// Adds a chunk that ran while it was waiting.
    pub fn wait(&self, statements: u64, have_all_rows_run: impl FnOnce() -> bool) {
        let waited = self.statements.get() + statements;
        self.statements.set(waited);
        if waited >= FIRST_WAIT << (2 * self.failures.get()) && (waited >= PATIENCE || have_all_rows_run()) {
            self.probed_cost.set(f64::INFINITY);
            self.begin(Stage::TimingProbed);
        }
    }

    /// Begins a chunk at this tick, or one that is not to be timed.
    pub fn start_clock(&self, now: Option<u64>) {
        self.started.set(now);
    }

    /// Adds a chunk that ran while it was being timed.
    pub fn time(&self, statements: u64, now: u64, own: LoopFigures) {
        let Some(started) = self.started.take() else { return };
        self.ticks.set(self.ticks.get() + now.saturating_sub(started + self.reading));
        self.statements.set(self.statements.get() + statements);
        if self.statements.get() < WINDOW {
            return;
        }
        let cost = self.ticks.take() as f64 / self.statements.take() as f64;
        self.windows.set(self.windows.get() + 1);
        if self.stage() == Stage::TimingProbed {
            self.end_probed_window(cost);
        } else if self.probed_cost.get() > SLOWDOWN * cost {
            self.fuse(self.probed_cost.get() - cost, own);
        } else if self.windows.get() == FUSED_WINDOWS {
            self.fail();
        }
    }

    fn end_probed_window(&self, cost: f64) {
        self.probed_cost.set(self.probed_cost.get().min(cost));
        match self.windows.get() {
            ..PROBED_WINDOWS => {}
            _ if self.probed_cost.get() > COSTLY_NANOS * self.ticks_per_nano => self.fail(),
            _ => self.begin(Stage::TimingFused),
        }
    }

    fn fuse(&self, saving: f64, own: LoopFigures) {
        self.watch.allowed_cost.set(ALLOWANCE * saving);
        self.watch.credit.set(FIRST_CREDIT_NANOS * self.ticks_per_nano);
        self.watch.computed.set(self.computed_ticks(own));
        self.watch.was_clean.set(own.is_clean);
        self.begin(Stage::Fused);
    }

    /// Time off the processor is left out, or a busy machine would give every loop its probes back.
    #[inline]
    fn computed_ticks(&self, own: LoopFigures) -> f64 {
        own.ticks as f64 - own.blocked_nanos as f64 * self.ticks_per_nano
    }

    /// Adds a chunk that ran fused.
    #[inline]
    pub fn watch(&self, statements: u64, own: LoopFigures) {
        let (watch, computed) = (&self.watch, self.computed_ticks(own));
        let spent = computed - watch.computed.replace(computed);
        let credit = watch.credit.get() + statements as f64 * watch.allowed_cost.get() - spent;
        watch.credit.set(credit);
        if watch.was_clean.get() && !own.is_clean {
            self.give_up();
        } else if credit < 0.0 {
            self.fail();
        } else if credit > MOST_CREDIT_NANOS * self.ticks_per_nano {
            watch.credit.set(MOST_CREDIT_NANOS * self.ticks_per_nano);
            self.failures.set(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: LoopFigures = LoopFigures { ticks: 0, blocked_nanos: 0, is_clean: true };

    /// Waits for a trial, in which windows have these costs. A tick is a nanosecond.
    fn judge(trial: &Trial, costs: &[u64]) -> Stage {
        while trial.stage() == Stage::Waiting {
            trial.wait(FIRST_WAIT, || true);
        }
        for cost in costs {
            trial.start_clock(Some(100));
            trial.time(WINDOW, 110 + cost * WINDOW, CLEAN);
        }
        trial.stage()
    }

    fn new_trial() -> Trial {
        Trial::new(1_000_000, 10)
    }

    #[test]
    fn a_nest_is_fused_only_if_its_probes_take_most_of_its_time() {
        assert_eq!(judge(&new_trial(), &[3, 3, 3, 1]), Stage::Fused);
        assert_eq!(judge(&new_trial(), &[10, 10, 10, 8, 8]), Stage::Waiting);
        // Such a loop does not even lose a window to the trial.
        assert_eq!(judge(&new_trial(), &[90, 90, 90]), Stage::Waiting);
    }

    #[test]
    fn an_interrupted_window_decides_nothing() {
        assert_eq!(judge(&new_trial(), &[900, 10, 900, 8, 8]), Stage::Waiting);
        assert_eq!(judge(&new_trial(), &[3, 900, 3, 900, 1]), Stage::Fused);
    }

    #[test]
    fn a_failure_and_a_row_that_has_not_run_make_the_wait_longer() {
        let waits = |trial: &Trial, have_all_rows_run: bool| {
            (1..).find(|_| {
                trial.wait(FIRST_WAIT, || have_all_rows_run);
                trial.stage() != Stage::Waiting
            })
        };
        let trial = new_trial();
        assert_eq!(waits(&trial, false), Some(PATIENCE / FIRST_WAIT));
        judge(&trial, &[90; 3]);
        assert_eq!(waits(&trial, true), Some(4));
    }

    #[test]
    fn a_fused_nest_gets_its_probes_back_when_it_computes_longer_or_allocates() {
        let after_a_million = |own| {
            let trial = new_trial();
            judge(&trial, &[3, 3, 3, 1]);
            trial.watch(1_000_000, own);
            trial.stage()
        };
        assert_eq!(after_a_million(LoopFigures { ticks: 3_000_000, ..CLEAN }), Stage::Fused);
        assert_eq!(after_a_million(LoopFigures { ticks: 9_000_000, ..CLEAN }), Stage::Waiting);
        let preempted = LoopFigures { ticks: 9_000_000, blocked_nanos: 8_000_000, ..CLEAN };
        assert_eq!(after_a_million(preempted), Stage::Fused);
        assert_eq!(after_a_million(LoopFigures { is_clean: false, ..CLEAN }), Stage::NeverFused);
    }
}
