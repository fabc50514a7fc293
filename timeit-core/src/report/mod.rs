//! A profile as text and files. A `digest` sums it up, a view arranges its rows into sheets, and `grid` or
//! `markdown` lays those out.

mod budget;
mod cells;
mod column;
mod compose;
mod csv;
mod digest;
mod fields;
pub(crate) mod files;
mod findings;
mod folded;
mod grid;
mod html;
mod json;
mod markdown;
mod natives;
mod sheet;
mod sort;
mod source;
mod summary;
mod table;
pub(crate) mod units;
mod views;
mod waits;

pub use column::Column;
pub use files::Format;
pub use html::{Comparison, write_html_comparison};
pub use markdown::markdown_text;
pub use natives::folded as fold_natives;
pub use sort::SortBy;
pub use source::source_hash;
pub(crate) use table::Reader;
pub use table::{Table, View};
