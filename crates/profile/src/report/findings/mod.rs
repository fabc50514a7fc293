//! Says in a few sentences why lines are slow, where the figures leave little doubt and it matters.

mod latency;
mod memory;
mod run;
mod stuck;
mod threads;
mod work;

use std::cmp::Reverse;

use crate::data::{Column, Place};
pub(super) use run::Run;
use run::Verdict;

const MOST_FINDINGS: usize = 5;

pub(super) struct Finding {
    pub place: Place,
    /// To follow the place's location.
    pub text: String,
    /// Those that show its figures.
    pub columns: &'static [Column],
}

type Rule = for<'a> fn(&Run<'a>) -> Vec<Verdict<'a>>;

/// In the order in which they are shown, each with the most lines that it may name.
const RULES: [(Rule, usize); 13] = [
    (stuck::stuck_futures, 2),
    (latency::held_worker, 4),
    (latency::slow_tail, 1),
    (threads::one_thread, 1),
    (threads::contended_lock, 2),
    (work::small_transfers, 2),
    (work::scan, 2),
    (work::default_hasher, 1),
    (work::copies, 2),
    (memory::allocator, 2),
    (memory::holds_memory, 1),
    (memory::reallocates, 2),
    (memory::temporary, 2),
];

/// Each rule's worst is kept before any second.
pub(super) fn of(run: &Run<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    for (order, (rule, most)) in RULES.into_iter().enumerate() {
        let mut verdicts = rule(run);
        verdicts.sort_by_key(|verdict| Reverse(verdict.saving));
        found.extend(
            verdicts.into_iter().take(most).enumerate().map(|(rank, verdict)| (rank, order, verdict)),
        );
    }
    found.sort_by_key(|&(rank, ..)| rank);
    found.truncate(MOST_FINDINGS);
    found.sort_by_key(|&(_, order, _)| order);
    let finding = |Verdict { place, text, saving, is_saving, unit, columns }: Verdict<'_>| {
        let (code, saving) = (run::quoted(place), unit.show(saving as f64));
        let gain = if is_saving { format!(" Fixing it saves at most {saving}.") } else { String::new() };
        Finding { place: place.clone(), text: format!("{code} {text}.{gain}"), columns }
    };
    found.into_iter().map(|(.., verdict)| finding(verdict)).collect()
}
