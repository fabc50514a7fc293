//! The code that gets rows of its own, as it was before the build.

use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::source::{Choice, Selection, Source};

#[derive(Serialize, Deserialize)]
pub struct Code {
    /// The folder that shown paths are relative to.
    pub root: PathBuf,
    pub files: Vec<File>,
    /// How many levels of statements get rows.
    pub depth: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    /// With its links resolved.
    pub path: PathBuf,
    pub shown: String,
    pub crate_name: String,
    pub text: String,
    /// A function comes before those inside it.
    pub functions: Vec<Function>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    /// With its module and type.
    pub name: String,
    /// From its first attribute to its closing brace.
    pub bytes: Range<usize>,
    pub is_selected: bool,
}

impl Code {
    /// `root` is the workspace's.
    pub fn new(root: &Path, sources: &[Source<'_>], selection: &Selection) -> Self {
        let by_file = selection.functions(sources).into_iter().chunk_by(|(source, ..)| &source.file.real);
        let files = by_file.into_iter().filter_map(|(_, functions)| {
            let functions = functions.collect_vec();
            let (source, ..) = functions.iter().find(|(.., choice)| *choice == Choice::Timed)?;
            let described = functions.iter().map(|(source, function, choice)| Function {
                name: format!("{}{}", source.module, function.path),
                bytes: function.bytes.clone(),
                is_selected: *choice == Choice::Timed,
            });
            Some(File {
                path: dunce::canonicalize(&source.path).ok()?,
                shown: source.shown.to_string_lossy().into(),
                crate_name: source.owner.name.clone(),
                text: String::from_utf8(source.file.bytes.clone()).ok()?,
                functions: described.collect(),
            })
        });
        Self { root: root.into(), files: files.collect(), depth: selection.depth }
    }
}
