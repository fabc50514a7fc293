//! One thread's state: its record, with the current row, open sections and histories.

mod calls;
mod drops;
mod history;
mod local;
mod nest;
mod open;
mod pulse;
mod read;
mod record;
mod sections;
mod switch;
#[cfg(test)]
mod tests;

pub(super) use calls::Visit;
pub(super) use history::Events;
pub(crate) use history::{Event, Kind as EventKind, Origin, PROFILER};
pub(super) use local::{Measuring, active, adopt, disown, is_own, own_records};
pub(crate) use local::{internal, is_internal, unrecorded};
pub(super) use nest::Run;
pub(super) use open::SectionKey;
pub(super) use pulse::Services;
pub(super) use read::Figures;
pub(super) use record::{Identity, Mode, Record};
