//! The saved profile. `docs/format.md` describes it.
//!
//! It is read and written by hand because linking `serde_json` changes type inference in the user's crate.

mod parser;
mod read;
mod write;

pub(super) use write::{Quoted, write};

use crate::profile::{Costs, Figures, Flags, Measured, Metric};

const FORMAT: &str = "timeit-profile";
const VERSION: u64 = 1;

type FlagField = fn(&mut Flags) -> &mut bool;

pub(super) const FLAGS: [(&str, FlagField); 3] = [
    ("sampled", |flags| &mut flags.sampled),
    ("recursive", |flags| &mut flags.recursive),
    ("overflow", |flags| &mut flags.overflow),
];

/// A row's figures by name, in the same order for every row. `None` was not measured for this one.
pub(super) fn figures(
    measured: Measured,
    own: &Figures,
    total: &Costs,
) -> impl Iterator<Item = (&'static str, Option<u64>)> {
    let spread = own.spread.as_deref();
    let first = [
        ("calls", Some(own.calls)),
        ("first_ns", own.first_ns),
        ("self_ns", Some(own.costs[Metric::Time])),
        ("wait_ns", Some(own.wait_ns)),
    ];
    let metrics = Metric::ALL.iter().filter(move |&&metric| measured.has(metric));
    let last = [
        ("min_ns", spread.map(|spread| spread.min)),
        ("max_ns", spread.map(|spread| spread.max)),
        ("std_ns", spread.map(|spread| spread.std_dev())),
        ("mean_ns", spread.map(|spread| spread.mean.round() as u64)),
        ("finished", spread.map(|spread| spread.count)),
    ];
    first.into_iter().chain(metrics.map(|&metric| (metric.word(), Some(total[metric])))).chain(last)
}
