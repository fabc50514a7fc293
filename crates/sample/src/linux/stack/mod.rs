//! Reads another process's call stacks, as addresses in the files that it runs.

mod image;
mod memory;
mod space;
mod unwind;

pub use image::{Bytes, Image};
pub use memory::Memory;
pub use space::AddressSpace;
pub use unwind::{Frame, Stack, Unwinder};
