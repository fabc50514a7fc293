//! What `cargo timeit` needs beyond the public API.

use std::path::Path;

pub use std::alloc::System;

pub use crate::record::Borrowed;
pub use crate::report::files::replace;
pub use crate::report::units::{bytes, count, counted, percent, time};
pub use crate::report::{Comparison, write_html_comparison};
pub use crate::text::printable;
use crate::{Kind, Profile};

/// Where the sources of `timeit-core`, `timeit-macros` and `timeit-rewrite` are.
#[cfg(feature = "__sources")]
pub const SOURCE_FOLDERS: [&str; 3] = {
    let [macros, rewrite] = timeit_macros::manifest_folders!();
    [env!("CARGO_MANIFEST_DIR"), macros, rewrite]
};

/// Whether the row above one of this kind called it.
pub fn is_called(kind: Kind) -> bool {
    kind.is_called()
}

/// Each source file whose root is known, with the folder that it is relative to.
pub fn source_roots(profile: &Profile) -> impl Iterator<Item = (&str, &Path)> {
    profile.header.files.iter().filter_map(|file| Some((&*file.path, Path::new(file.root.as_ref()?))))
}
