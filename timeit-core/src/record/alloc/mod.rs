//! The counting allocator, and the origins of blocks.

mod borrowed;
mod counting;
pub(super) mod origins;
mod tracking;

pub use borrowed::Borrowed;
pub use counting::Counting;
pub(crate) use counting::has_room_for;
pub(super) use tracking::tracks_origins;
pub(crate) use tracking::{allocates_from_system, divert_allocations, is_counting};
