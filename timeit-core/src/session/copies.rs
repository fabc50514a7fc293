//! Keeps apart the files of the copies of the library in one process: a host and its plug-ins.
//!
//! The copies share no symbol. So each leaves a mark among the process's mappings, and counts the marks.

use std::ffi::CStr;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::fixed::for_each_entry;
use crate::record::os;

const MARK: &CStr = c"timeit-copy";

/// How many copies there were once this one had begun.
static NUMBER: AtomicUsize = AtomicUsize::new(0);

/// It does not allocate. Of two that begin at once, at least one sees the other.
pub(super) fn count_in() {
    if os::add_named_mapping(MARK) {
        let (mark, mut count) = (MARK.to_str().unwrap_or_default(), 0);
        for_each_entry("/proc/self/maps", b'\n', |line| {
            count += usize::from(line.split_once("/memfd:").is_some_and(|(_, name)| name.starts_with(mark)));
        });
        NUMBER.store(count, Ordering::Relaxed);
    }
}

/// What each copy but the first adds to the names of its files, as in `libplugin-2`.
pub(super) fn distinction() -> Option<String> {
    let number = Some(NUMBER.load(Ordering::Relaxed)).filter(|number| *number > 1)?;
    let file = Path::new(os::own_file().unwrap_or_default());
    Some(format!("{}-{number}", file.file_stem().unwrap_or_default().display()))
}
