//! Files of `/proc` that stay open, as far as the limit on open files allows.

use std::fs::File;
use std::os::fd::AsRawFd;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use once_cell::sync::Lazy;

/// This many descriptors are left for files that are open only for a moment.
const SPARE: u64 = 32;

static LIMIT: Lazy<u64> = Lazy::new(|| {
    let (now, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or_default();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).map_or(now, |()| most)
});

/// The kernel gives out the lowest free descriptor, so its number tells how many are in use.
pub fn may_keep(file: &File) -> bool {
    file.as_raw_fd() as u64 + SPARE < *LIMIT
}
