//! The code that gets rows of its own, as it was before the build.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The selected source of a project.
#[derive(Serialize, Deserialize)]
pub struct Code {
    /// The folder that shown paths are relative to.
    pub root: PathBuf,
    /// Each file once.
    pub files: Vec<File>,
    /// How many levels of statements get rows.
    pub depth: Option<u32>,
}

/// A source file. One with no selected function has only its paths and crates, so that it is not taken for another.
#[derive(Serialize, Deserialize)]
pub struct File {
    /// With its links resolved.
    pub path: PathBuf,
    /// The path as reports spell it.
    pub shown: String,
    /// The names of the crates that it is compiled in.
    pub crates: Vec<String>,
    /// The whole file.
    pub text: String,
    /// A function comes before those inside it.
    pub functions: Vec<Function>,
}

/// A function of such a file.
#[derive(Serialize, Deserialize)]
pub struct Function {
    /// With its module and type.
    pub name: String,
    /// From its first attribute to its closing brace.
    pub bytes: Range<usize>,
    /// The byte of its opening brace.
    pub brace: usize,
    /// Whether its statements get rows.
    pub is_selected: bool,
}
