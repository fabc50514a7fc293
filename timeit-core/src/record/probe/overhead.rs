//! Estimates what probes cost on this machine, so that reports can mark rows that are mostly probe.

use std::hint::black_box;

use super::body::begin;
use crate::record::runtime::services;
use crate::record::sys::{Clock, Counter};
use crate::record::thread::{Identity, Mode, Record};

/// In ticks.
#[derive(Clone, Copy, Default)]
pub struct ProbeCosts {
    pub call: f64,
    pub reading: f64,
}

pub fn probe_costs() -> ProbeCosts {
    // Threads that find it empty at once each measure, so that none waits for another.
    static COSTS: [Counter; 2] = [const { Counter::new(0) }; 2];
    if COSTS[1].get() == 0 {
        let ProbeCosts { call, reading } = measure().unwrap_or_default();
        COSTS.iter().zip([call, reading]).for_each(|(known, ticks)| known.set(ticks.to_bits()));
    }
    let [call, reading] = COSTS.each_ref().map(|known| f64::from_bits(known.get()));
    ProbeCosts { call, reading }
}

fn measure() -> Option<ProbeCosts> {
    let record = Record::create(Mode::Muted, false, services()?, Identity::NONE)?;
    let clock = record.clock();
    let call = ticks_each(clock, || begin(black_box(record), record.root));
    // SAFETY: it was made above, and no body has used it.
    unsafe { Record::destroy(record) };
    Some(ProbeCosts { call, reading: ticks_each(clock, || _ = black_box(clock.now())) })
}

/// The quickest of a few rounds.
fn ticks_each(clock: &Clock, work: impl Fn()) -> f64 {
    const RUNS: u32 = 200;
    let round = |_| {
        let start = clock.now();
        (0..RUNS).for_each(|_| work());
        clock.now().saturating_sub(start)
    };
    (0..20).map(round).min().unwrap_or(0) as f64 / f64::from(RUNS)
}
