//! The saved profile. `docs/format.md` describes it.
//!
//! It is read and written by hand because linking `serde_json` changes type inference in the user's crate.

mod object;
mod parser;
mod read;
mod rows;
mod timeline;
mod write;

pub(crate) use object::{Object, Quoted, list};
pub(super) use write::write;

const FORMAT: &str = "timeit-profile";
const VERSION: u64 = 3;
