//! Follows programs with `ptrace`, through their threads and child processes, and samples them.

mod account;
mod bursts;
mod census;
mod control;
mod delays;
mod denial;
mod finisher;
mod following;
mod names;
mod observer;
mod pace;
mod programs;
mod releases;
mod running;
mod shared;
mod status;
mod timeouts;
mod tracee;
mod tracer;
mod turns;
mod verdict;

pub use control::seize;
pub use denial::refusal;
pub use shared::Summary;
pub use tracer::Tracer;
