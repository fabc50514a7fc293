//! Sites, frames, rows and their counters, and the numbers that all threads give them.

mod callees;
mod catalog;
mod count;
mod durations;
mod frame;
mod grow;
mod labels;
mod paths;
mod site;
mod timer;
mod trial;

pub(super) use callees::Leaf;
pub(crate) use catalog::locate;
pub(super) use catalog::{number_root, pin_sites_from_now, raw_lock, row_id, timer_named};
pub(crate) use count::{Count, Need};
pub(crate) use durations::Calls;
pub(super) use durations::Durations;
pub(super) use frame::{Detail, FAST, Frame, Role, Row, SPARE_ROWS};
pub(super) use grow::{Tree, TreeOptions};
pub(super) use labels::{Label, LabelCache};
pub(crate) use paths::{Path, ROOT, RowId};
pub use site::{CodeSite, Site};
pub(crate) use site::{Source, Usage};
pub(crate) use timer::TimerSet;
pub(super) use timer::TimerState;
pub(super) use trial::{LoopFigures, Stage, Trial};
