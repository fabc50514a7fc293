//! The sampler of `cargo timeit`. It finds the rows of a program that has no probes, by looking at its stacks from outside.

mod code;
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
pub use refusal::check_target;
