//! The sampler of `cargo timeit`. It finds the rows of a program that has no probes, by looking at its stacks from outside.

mod code;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[expect(dead_code, reason = "programs run it. It is here for its records, its tests and the lints")]
mod counter;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod elsewhere;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod orders;
mod refusal;

pub use code::{Code, File, Function};
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub use elsewhere::{Sampler, enlist, help};
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use linux::{Sampler, enlist, help};
pub use orders::Orders;
pub use refusal::{Impossible, check_target};

/// The files of the allocator that counts a sampled program's allocations, each with its name. They make a module.
pub const COUNTER_SOURCES: [(&str, &str); 9] = [
    ("mod.rs", include_str!("counter/mod.rs")),
    ("arena.rs", include_str!("counter/arena.rs")),
    ("collections.rs", include_str!("counter/collections.rs")),
    ("modules.rs", include_str!("counter/modules.rs")),
    ("paths.rs", include_str!("counter/paths.rs")),
    ("records.rs", include_str!("counter/records.rs")),
    ("stack.rs", include_str!("counter/stack.rs")),
    ("system.rs", include_str!("counter/system.rs")),
    ("threads.rs", include_str!("counter/threads.rs")),
];
