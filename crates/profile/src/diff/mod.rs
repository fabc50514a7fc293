//! Compares two profiles. `pairs` matches their rows and `edits` tells which were added or removed; the text,
//! Markdown and HTML all show those results.

mod edits;
mod layout;
mod limit;
pub(crate) mod lines;
mod measure;
mod page;
mod pairs;
mod report;
mod tables;
mod work;

pub use limit::Limit;
pub use measure::Measure;
pub use pairs::Diff;
pub use report::Report;
pub use work::{UnevenWork, calls_of};
