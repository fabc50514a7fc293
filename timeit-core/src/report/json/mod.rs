//! The saved profile. `docs/format.md` describes it.
//!
//! It is read and written by hand because linking `serde_json` changes type inference in the user's crate.

mod parser;
mod read;
mod rows;
mod write;

pub(super) use write::{Quoted, write};

const FORMAT: &str = "timeit-profile";
/// The newest. A file has the lowest version whose reader can open it.
const VERSION: u64 = 2;
