//! The recorder's start, threads coming and going, the heartbeat and `fork`.

mod accounts;
mod fork;
mod heartbeat;
mod journal;
mod load;
mod reading;
mod state;
mod tally;
mod threads;

pub(crate) use accounts::Part;
#[cfg(all(target_os = "linux", feature = "enabled"))]
pub(crate) use fork::{holding_all_locks, release_all as release_all_locks};
pub(crate) use fork::{is_any_lock_held, is_forked_child};
pub(crate) use load::load;
pub(crate) use reading::{
    MeasureRecord, Reading, end_interval, keep_journal, read, reset, set_drop_limit, set_enabled,
};
pub(super) use state::services;
pub(crate) use state::{Setup, start};
pub(crate) use tally::Entry;
pub(super) use threads::started;
