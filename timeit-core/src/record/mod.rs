//! The recorder. A probe makes a row its thread's current row, and time and allocations go to the
//! current row alone. Each layer here imports only those listed after it.
//!
//! A probe may run anywhere, even inside the program's allocator. So nothing here calls that, or
//! waits for what the program may hold. Whatever cannot get memory is left out.

mod probe;

mod runtime;

mod alloc;

mod thread;

mod tree;

mod sys;

pub use alloc::{Borrowed, Counting};
pub(crate) use alloc::{allocates_from_system, divert_allocations, has_room_for, is_counting};

pub use probe::{
    Body, Ending, Exit, Items, Nest, NestDrop, NestExit, Output, Rows, Run, RunCounter, Scope, TaskRows,
    Timed, TinyExit, enter, enter_tiny, task,
};
pub(crate) use probe::{ProbeCosts, add_measurement, label, probe_costs};
pub(crate) use runtime::{
    Entry, MeasureRecord, Part, Reading, Setup, end_interval, is_any_lock_held, is_forked_child,
    keep_journal, load, read, reset, set_drop_limit, set_enabled, start,
};
#[cfg(all(target_os = "linux", feature = "enabled"))]
pub(crate) use runtime::{holding_all_locks, release_all_locks};
pub(crate) use sys::memory::{has_run_out, release_reserve};
pub(crate) use sys::{OnceCell, Scale, is_holding_a_lock, os};
pub use thread::NestLayout;
pub(crate) use thread::{Event, EventKind, internal, is_internal, unrecorded};
pub(crate) use tree::{Calls, Count, Need, Path, RowId, Source, Usage, locate};
pub use tree::{CodeSite, Site};
