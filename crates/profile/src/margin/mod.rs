//! What an editor shows beside the source.
//!
//! A [`Margin`] has a run's figures for one file. A [`Placement`] says on which lines of a text they belong, while
//! that text is edited, and gives a [`Note`] for each of those lines.

mod code;
mod file;
mod hover;
mod label;
mod names;
mod note;
mod placement;
mod search;

pub use file::Margin;
pub use note::Note;
pub use placement::Placement;
