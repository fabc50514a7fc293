//! A profile as text and files. A `digest` sums it up, a view arranges its rows into sheets, and `grid` or
//! `markdown` lays those out.

mod budget;
mod causes;
pub(crate) mod cells;
mod column;
mod compose;
mod csv;
mod digest;
mod fields;
mod files;
mod findings;
mod folded;
mod grid;
pub(crate) mod html;
mod json;
#[cfg(feature = "command")]
pub(crate) mod lines;
#[cfg(feature = "command")]
pub mod live;
pub(crate) mod markdown;
mod natives;
mod output;
mod phases;
mod sheet;
mod sort;
pub(crate) mod source;
mod summary;
pub(crate) mod table;
mod views;
mod waits;

pub use files::{Format, replace};
pub use natives::folded as fold_natives;
pub use output::{NO_MEMORY, has_room_to_report, save_json, text_for};
#[cfg(feature = "command")]
pub use summary::share_found;
pub use table::{Reader, Table, View};
