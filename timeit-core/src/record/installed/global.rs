//! `Counting<System>` as it is.

use crate::record::allocator::Counting;
use crate::record::thread::Thread;

#[global_allocator]
static ALLOCATOR: Counting = Counting::new(std::alloc::System);

/// This one reads the original.
pub fn copy_active(_: &'static Thread) {}
