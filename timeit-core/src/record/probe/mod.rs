//! What generated code and guards call: statements, sections and futures.

mod body;
mod overhead;
mod section;
mod task;

pub use body::{Body, Ending, Exit, Rows, enter};
pub(crate) use overhead::{ProbeCosts, probe_costs};
pub use section::Scope;
pub(crate) use section::{add_measurement, label};
pub use task::{Output, TaskRows, Timed, task};
