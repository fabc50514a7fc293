//! A per-line profiler: one attribute shows which line takes the time and allocates the memory.
//!
//! ```
//! use timeit_core::timeit_all;
//!
//! #[timeit_all]
//! fn word_lengths(text: &str) -> Vec<usize> {
//!     let words: Vec<String> = text.split(' ').map(String::from).collect();
//!     words.iter().map(String::len).collect()
//! }
//!
//! word_lengths("every line gets a row");
//! ```
//!
//! When the program exits, a table of every statement, loop and branch goes to stderr.
//!
//! - [`timeit_all`] times code line by line. [`timeit!`], [`section`] and [`timed`] time it under a label.
//! - [`snapshot`] and [`measure`] give a [`Profile`], to read, transform, save or show as a [`Table`].
//! - A [`Timer`] shows a part of the recording, and is reset or disabled on its own.
//!
//! The `docs` folder of the repository has the settings, the file format and the limits.

mod choice;
mod cli;
mod error;
mod hash;
mod profile;
mod record;
mod report;
mod session;
mod snapshot;
mod text;
mod timing;

pub use error::{Error, ErrorKind};
pub use profile::{Kind, LargeDrop, Location, Method, Metric, Origin, Profile, Row};
pub use record::{Counting, Timed};
pub use report::{Column, Format, SortBy, Table, View};
pub use session::{keep_drops, report_at_exit};
pub use timing::{
    Section, Timer, disable, enable, measure, record, reset, section, snapshot, timed, unrecorded,
};

#[doc = include_str!("timeit_all.md")]
#[cfg(all(feature = "enabled", not(timeit_off)))]
pub use timeit_macros::timeit_all;
#[doc = include_str!("timeit_all.md")]
#[cfg(not(all(feature = "enabled", not(timeit_off))))]
pub use timeit_macros::timeit_all_off as timeit_all;

/// For generated code and `cargo timeit` only. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::any::type_name;
    pub use std::option::Option::{None, Some};
    pub use std::{column, concat, file, line, module_path, stringify};

    pub use timeit_macros::forbid_await;

    pub use crate::cli::*;
    pub use crate::profile::{
        NOISE_SIGMAS, SampledPlace, SampledProfile, SampledRow, Samples, merge_side_by_side, time_variance,
        with_counts,
    };
    pub use crate::record::{
        Body, CodeSite, Ending, Exit, Nest, NestExit, Output, Rows, Scope, Site, TaskRows, TinyExit, enter,
        enter_tiny, task,
    };
    pub use crate::report::units::excerpt;
    pub use crate::report::{fold_natives, markdown_text, source_hash};
    pub use crate::session::{LATEST_RUN, RUN_SETTINGS, RUN_VARIABLE, RunSettings, cli_text, run_settings};
    pub use crate::timing::{code_site, label_site, open_expression};
}
