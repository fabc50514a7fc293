//! The operating system, clocks, locks, cells and the profiler's own memory.

mod arena;
mod cell;
mod clock;
mod lock;
pub mod memory;
pub mod os;

pub(super) use arena::{Arena, Forever};
pub(super) use cell::{Counter, Flag, Link, SmallCounter};
pub(super) use clock::Clock;
pub(crate) use clock::Scale;
pub(crate) use lock::is_holding_a_lock;
pub(super) use lock::{Latch, Lock, Rank};
pub(super) use memory::{List, Map};

/// Whether this build records at all. Every entry to the recorder is behind this constant.
pub(crate) const ON: bool = cfg!(all(feature = "enabled", not(timeit_off)));
