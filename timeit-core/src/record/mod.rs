//! The recorder: probes, the clock, each thread's tree, futures and the allocator.
//!
//! A probe makes a row its thread's current row. Time and allocations go to the current row alone,
//! and `gather` sums them into a [`Profile`](crate::Profile). All of the crate's `unsafe` is here.
//!
//! Probes may run inside the program's allocator, so what they reach allocates from `System` only.
//! Locks are taken in this order: book, threads, labels, timers, paths, origins.

mod allocator;
mod borrowed;
mod cell;
mod clock;
mod drops;
mod fork;
mod frame;
mod gather;
mod heartbeat;
#[cfg(all(feature = "enabled", feature = "allocator", not(timeit_off), not(timeit_no_allocator)))]
mod installed;
mod labels;
mod lifecycle;
mod lock;
mod origins;
pub(crate) mod os;
mod paths;
mod probe;
mod sections;
mod site;
mod spread;
mod switch;
mod system;
mod task;
mod thread;
mod timers;
mod tree;

pub use allocator::Counting;
pub use borrowed::Borrowed;
pub(crate) use drops::{DEFAULT_DROP_LIMIT, set_drop_limit};
pub(crate) use fork::is_forked_child;
pub(crate) use gather::{measure, reset, set_enabled, snapshot};
pub(crate) use labels::label;
pub(crate) use lifecycle::{Setup, internal, start, unrecorded};
pub use probe::{Body, Ending, Exit, Rows, enter};
pub use sections::Scope;
pub(crate) use sections::add_measurement;
pub(crate) use site::Usage;
pub use site::{Head, Site};
pub use task::{Output, Task, TaskRows};

/// Whether this build records at all. Every entry to the recorder is behind this constant.
pub(crate) const ON: bool = cfg!(all(feature = "enabled", not(timeit_off)));
