//! What generated code and guards call: statements, loops, sections and futures.

mod body;
mod iterators;
mod nest;
mod overhead;
mod runs;
mod section;
mod task;

pub use body::{Body, Ending, Exit, Rows, TinyExit, enter, enter_tiny};
pub use nest::{Nest, NestDrop, NestExit};
pub(crate) use overhead::{ProbeCosts, probe_costs};
pub use runs::{Items, Run, RunCounter};
pub use section::Scope;
pub(crate) use section::{add_measurement, label};
pub use task::{Output, TaskRows, Timed, task};
