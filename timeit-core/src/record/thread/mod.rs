//! One thread's state: its record, with the current row, open sections and histories.

mod blocks;
mod calls;
mod drops;
mod history;
mod local;
mod mark;
mod nest;
mod open;
mod position;
mod preemption;
mod read;
mod record;
mod sections;
mod services;
mod streak;
mod switch;
mod tasks;
#[cfg(test)]
mod tests;
pub(super) mod waits;

pub(super) use calls::{Resumption, Visit};
pub(super) use history::{Bars, Events};
pub(crate) use history::{Event, Kind as EventKind, Origin, PROFILER};
pub(super) use local::{Measuring, active, adopt, disown, is_own, own_records};
pub(crate) use local::{internal, is_internal, unrecorded};
pub use nest::NestLayout;
pub(super) use nest::{Chunk, ChunkEnd};
pub(super) use open::SectionKey;
pub(super) use read::Figures;
pub(super) use record::{Identity, Mode, Record};
pub(super) use services::Services;
