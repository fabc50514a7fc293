//! The sampler proper, which is a process of its own.

mod cpu;
mod fold;
mod link;
mod samples;
mod service;
mod stack;
mod trace;

pub use link::{Sampler, enlist};
pub use service::help;
