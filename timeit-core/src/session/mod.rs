//! What happens without being asked: settings are read when the program starts, and a report is made at exit.

mod environment;
mod exit;
mod files;
mod messages;
mod output;
mod periodic;
mod settings;
mod start;
mod state;
mod streams;

pub use settings::setting_problems;
pub use start::keep_drops;
pub(crate) use start::{load, snapshot, start};
pub use state::report_at_exit;
pub use streams::cli_text;
