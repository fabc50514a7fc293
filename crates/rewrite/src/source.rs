//! The source file behind a span: where it is, its hash and its lines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::Lazy;
use proc_macro2::Span;
use timeit_profile::source_text;

use crate::spans;

/// `cargo timeit` compiles annotated copies of the sources under the originals' names. It sets this
/// variable to the folder that those names are relative to.
const ORIGINAL_ROOT: &str = "TIMEIT_ORIGINAL_ROOT";

#[derive(Clone, PartialEq)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn start(span: Span) -> Self {
        let (line, column) = spans::bounds(span).0;
        Self { file: spans::file(span), line, column }
    }

    /// Of the span's last character.
    pub fn last(span: Span) -> Self {
        let (line, column) = spans::bounds(span).1;
        Self { file: spans::file(span), line, column: column.saturating_sub(1).max(1) }
    }
}

/// The root and hash are empty if they are not known.
#[derive(Default)]
pub struct SourceFile {
    pub root: String,
    pub hash: String,
    pub lines: Vec<String>,
}

impl SourceFile {
    pub fn of(span: Span) -> Arc<Self> {
        static FILES: Lazy<Mutex<HashMap<PathBuf, Arc<SourceFile>>>> = Lazy::new(Mutex::default);
        let path = proc_macro::is_available().then(|| span.unwrap().local_file()).flatten();
        let Some(path) = path else { return Arc::default() };
        let name = PathBuf::from(span.unwrap().file());
        let is_mirrored =
            std::env::var_os(ORIGINAL_ROOT).is_some_and(|root| Path::new(&root).join(&name).is_file());
        // A build that remaps paths for its own reasons wants none of the real ones in the binary.
        let is_remapped = !is_mirrored && path != name;
        let path = if is_mirrored { name } else { path };
        let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
        files.entry(path).or_insert_with_key(|path| Self::read(path, is_remapped).into()).clone()
    }

    fn read(path: &Path, is_remapped: bool) -> Self {
        let root =
            std::env::var_os(ORIGINAL_ROOT).map(PathBuf::from).or_else(|| std::env::current_dir().ok());
        let root = root.unwrap_or_default();
        let Ok(text) = std::fs::read_to_string(root.join(path)) else { return Self::default() };
        let root = if is_remapped { String::new() } else { root.to_string_lossy().into() };
        Self {
            root,
            hash: source_text::hash(&text),
            lines: source_text::lines(&text).map(String::from).collect(),
        }
    }
}
