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

mod record;
mod session;
mod snapshot;
mod timing;

pub use record::{Counting, Timed};
pub use session::{keep_drops, report_at_exit};
pub use timeit_profile::{
    Column, Error, ErrorKind, Format, Kind, LargeDrop, Location, Method, Metric, Origin, Profile, Row,
    SortBy, Table, View,
};
pub use timing::{
    Section, Timer, disable, enable, measure, record, reset, section, snapshot, timed, unrecorded,
};

#[doc = include_str!("timeit_all.md")]
#[cfg(all(feature = "enabled", not(timeit_off)))]
pub use timeit_macros::timeit_all;
#[doc = include_str!("timeit_all.md")]
#[cfg(not(all(feature = "enabled", not(timeit_off))))]
pub use timeit_macros::timeit_all_off as timeit_all;

/// For the build script of `timeit-cli`: the folders of this package and of the others that it is made of.
#[cfg(feature = "__sources")]
#[doc(hidden)]
pub const SOURCE_FOLDERS: [&str; 4] = {
    let [macros, rewrite] = timeit_macros::manifest_folders!();
    [env!("CARGO_MANIFEST_DIR"), macros, rewrite, timeit_profile::MANIFEST_FOLDER]
};

/// For generated code only. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::any::type_name;
    pub use std::option::Option::{None, Some};
    pub use std::primitive::{u8, u64};
    pub use std::{column, concat, file, line, module_path, stringify};

    pub use timeit_macros::forbid_await;

    pub use crate::record::{
        Body, Borrowed, CodeSite, Ending, Exit, Items, Nest, NestDrop, NestExit, NestLayout, Output, Rows,
        Run, RunCounter, Scope, Site, TaskRows, TinyExit, enter, enter_tiny, task,
    };
    pub use crate::timing::{code_site, label_site, open_expression};
}
