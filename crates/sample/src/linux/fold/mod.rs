//! Makes rows of stacks: addresses become functions and positions, and those become the attribute's rows.

mod calls;
mod debug_info;
mod elapsed;
mod files;
mod folder;
mod journal;
mod places;
mod source;
mod tree;
mod waits;

pub use folder::Folder;
