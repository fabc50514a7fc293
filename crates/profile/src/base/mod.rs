//! What knows nothing of profiles: errors, words, units and the program that this crate is linked into.

pub(crate) mod choice;
pub(crate) mod error;
pub(crate) mod hash;
pub mod host;
pub(crate) mod text;
pub mod units;

pub use error::{Error, ErrorKind};
pub use hash::{QuickHasher, QuickMap};
pub use text::printable;
