//! Follows programs with `ptrace`, through their threads and child processes, and samples them.

mod account;
mod control;
mod delays;
mod finisher;
mod names;
mod observer;
mod pace;
mod status;
mod tracee;
mod tracer;

pub use control::seize;
pub use status::is_traced;
pub use tracer::{Summary, Tracer};
