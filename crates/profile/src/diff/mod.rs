//! Compares two profiles. `pairs` matches their rows and `edits` tells which were added or removed; the text,
//! Markdown and HTML all show those results. `evidence` judges the totals of repeated runs.

pub(crate) mod calls;
mod edits;
mod evidence;
mod hunks;
mod interval;
pub(crate) mod layout;
mod limit;
pub(crate) mod lines;
mod measure;
mod page;
mod pairs;
mod report;
mod runs;
mod tables;
mod work;

pub use evidence::{Evidence, Verdict};
pub use interval::LEAST_PAIRS;
pub use limit::Limit;
pub use measure::Measure;
pub use pairs::Diff;
pub use report::{Basis, Report};
pub use runs::{is_serial, preempted_share, with_cpu_total};
pub use work::{UnevenWork, calls_of};
