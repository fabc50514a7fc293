//! The operating system, clocks, locks, cells and the profiler's own memory.

mod arena;
mod cell;
mod clock;
mod counter;
mod handle;
mod lock;
pub mod memory;
pub mod os;
pub mod pool;

pub(super) use arena::{Arena, Forever};
pub(super) use cell::{Counter, Flag, Link, OptionalLink, SmallCounter, stop_speculation};
pub(super) use clock::Clock;
pub(crate) use clock::Scale;
pub(super) use handle::Handle;
pub(crate) use lock::is_holding_a_lock;
pub(super) use lock::{Lock, Rank, RawLock};
pub(super) use memory::{List, Map, Stack};
#[cfg(feature = "enabled")]
pub use once_cell::sync::OnceCell;
/// A build that records nothing links no third-party crate.
#[cfg(not(feature = "enabled"))]
pub use std::sync::OnceLock as OnceCell;

/// Whether this build records at all. Every entry to the recorder is behind this constant.
pub(crate) const ON: bool = cfg!(all(feature = "enabled", not(timeit_off)));
