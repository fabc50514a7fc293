//! Makes rows of stacks: addresses become functions and positions, and those become the attribute's rows.

mod debug_info;
mod files;
mod folder;
mod places;
mod source;
mod tree;

pub use folder::Folder;
