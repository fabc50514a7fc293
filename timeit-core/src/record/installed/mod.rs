//! The global allocator of the `allocator` feature.

// `tuned.rs` takes its place where it can. Unoptimised builds gain nothing from assembly, and may
// use a compiler backend that lacks it.
#[cfg_attr(
    all(
        target_os = "linux",
        target_arch = "x86_64",
        target_pointer_width = "64",
        not(any(debug_assertions, miri))
    ),
    path = "tuned.rs"
)]
mod global;

pub(super) use global::copy_active;
