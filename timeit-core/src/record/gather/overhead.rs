//! Estimates what probes cost on this machine, so that reports can mark rows that are mostly probe.

use std::hint::black_box;
use std::sync::OnceLock;

use crate::record::clock;
use crate::record::frame::{FAST, Row};
use crate::record::probe::begin_if_fast;
use crate::record::thread::{Mode, Thread};
use crate::record::tree::Tree;

/// In ticks.
#[derive(Clone, Copy)]
pub(super) struct ProbeCosts {
    pub call: f64,
    pub reading: f64,
}

pub(super) fn probe_costs() -> ProbeCosts {
    static COSTS: OnceLock<ProbeCosts> = OnceLock::new();
    static ROWS: [Row; 4] = [const { Row::spare() }; 4];
    static THREAD: Thread = Thread::new(Mode::Muted, Tree::unplanted(), &ROWS[0]);
    *COSTS.get_or_init(|| {
        ROWS.iter().for_each(|row| row.calls.set(FAST));
        let (thread, rows) = black_box((&THREAD, &ROWS));
        ProbeCosts {
            call: ticks_each(|| rows.iter().for_each(|row| _ = begin_if_fast(thread, row)))
                / ROWS.len() as f64,
            reading: ticks_each(|| _ = black_box(clock::now())),
        }
    })
}

/// The quickest of a few rounds.
fn ticks_each(work: impl Fn()) -> f64 {
    const RUNS: u32 = 100;
    let round = |_| {
        let start = clock::now();
        (0..RUNS).for_each(|_| work());
        clock::now().saturating_sub(start)
    };
    (0..5).map(round).min().unwrap_or(0) as f64 / f64::from(RUNS)
}
