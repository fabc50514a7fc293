//! The profiles of the timeit profiler as plain data, with their views and files.
//!
//! Programs depend on `timeit-core`, which re-exports the types that they may use. All else here is for the
//! recorder, the sampler and `cargo timeit`, and changes without notice.
//!
//! Whoever measures fills a [`Builder`], which gives a [`Profile`]. A [`Table`] shows or saves that.

#![forbid(unsafe_code)]

#[cfg(feature = "profiles")]
mod base;
#[cfg(feature = "profiles")]
mod data;
#[cfg(feature = "command")]
pub mod diff;
#[cfg(feature = "command")]
pub mod margin;
#[cfg(feature = "profiles")]
mod report;
#[cfg(feature = "command")]
pub mod scale;
#[cfg(feature = "profiles")]
pub mod settings;
pub mod source_text;

#[cfg(feature = "profiles")]
pub use {base::*, data::*, report::*};

/// The folder of this crate's manifest.
#[cfg(feature = "__sources")]
pub const MANIFEST_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
