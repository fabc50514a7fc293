//! Follows programs with `ptrace`, through their threads and child processes, and samples them.

mod control;
mod mend;
mod names;
mod pace;
mod status;
mod stretch;
mod tracer;
mod watch;

pub use control::seize;
pub use status::is_traced;
pub use tracer::{Summary, Tracer};
