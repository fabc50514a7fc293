//! What happens without being asked: settings are read when the program starts, and a report is made at exit.

mod copies;
mod environment;
mod exit;
mod files;
mod fixed;
mod host;
#[cfg(all(target_os = "linux", feature = "enabled"))]
mod interrupt;
mod messages;
mod periodic;
mod report;
mod run;
mod settings;
mod start;
mod state;

pub use start::keep_drops;
pub(crate) use start::{load, snapshot, start};
pub use state::report_at_exit;
