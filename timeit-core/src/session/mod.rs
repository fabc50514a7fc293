//! What happens without being asked: settings are read when the program starts, and a report is made at exit.

mod copies;
mod environment;
mod exit;
mod files;
mod fixed;
mod messages;
mod output;
mod periodic;
mod run;
mod settings;
mod start;
mod state;
mod streams;

pub use run::{LATEST_RUN, RUN_SETTINGS, RUN_VARIABLE};
pub use settings::{RunSettings, run_settings};
pub use start::keep_drops;
pub(crate) use start::{load, snapshot, start};
pub use state::report_at_exit;
pub use streams::cli_text;
