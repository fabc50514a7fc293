//! The sampler proper, which is a process of its own.

mod cpu;
mod files;
mod fold;
mod link;
mod log;
mod samples;
mod service;
mod stack;
mod trace;

pub use link::{Sampler, enlist};
pub use service::help;
