//! The sampler proper, which is a process of its own.

mod allocations;
mod cpu;
mod files;
mod fold;
mod intervals;
mod link;
mod log;
mod samples;
mod service;
mod stack;
mod trace;

#[cfg(test)]
pub use allocations::Allocations;
pub use link::{Sampler, enlist};
pub use service::help;
