//! A profile as text and files. A view arranges rows into sheets, and `grid` or `markdown` lays those out.

mod budget;
mod column;
mod csv;
mod fields;
pub(crate) mod files;
mod folded;
mod grid;
mod html;
mod json;
mod markdown;
mod sheet;
mod sort;
mod source;
mod summary;
mod table;
pub(crate) mod units;
mod views;

pub use column::Column;
pub use files::Format;
pub use sort::SortBy;
pub use table::Table;
pub use views::View;
