//! Reads another process's call stacks, as addresses in the files that it runs.

mod bytes;
mod guess;
mod image;
mod images;
mod loaded;
mod memory;
mod rule;
mod space;
mod symbols;
mod tables;
mod unwind;

pub use bytes::Bytes;
pub use image::Image;
pub use images::Images;
pub use memory::{Memory, OpenFiles};
pub use space::{AddressSpace, Frame};
pub use symbols::Symbols;
pub use unwind::{Stack, Unwinder};
