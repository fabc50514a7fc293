//! Finds the source files of a profile, as they were when it was compiled.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::profile::Profile;

/// No source file is larger, and a profile from elsewhere may name any file.
const SIZE_LIMIT: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub(super) enum Problem {
    Missing,
    Changed,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "was not found",
            Self::Changed => "has changed",
        })
    }
}

/// The file's lines. It is looked for where it was compiled, then from the current folder upward.
pub(super) fn read(profile: &Profile, path: &str) -> Result<Vec<String>, Problem> {
    let file = profile.header.files.iter().find(|file| *file.path == *path);
    let current = std::env::current_dir().unwrap_or_default();
    let roots =
        file.and_then(|file| file.root.as_deref()).map(Path::new).into_iter().chain(current.ancestors());
    let is_unchanged = |lines: &[String]| match file.and_then(|file| file.hash.as_ref()) {
        Some(expected) => hash(lines.iter().map(String::as_str)) == *expected,
        // Only the attribute reads its file, so one that has just labels is checked by those.
        None => path.ends_with(".rs") && has_rows(profile, path, lines),
    };
    let mut problem = Problem::Missing;
    // The profile may be from Windows.
    let portable = path.replace('\\', "/");
    for lines in
        roots.filter_map(|root| lines_of(&root.join(path)).or_else(|| lines_of(&root.join(&portable))))
    {
        if is_unchanged(&lines) {
            return Ok(lines);
        }
        problem = Problem::Changed;
    }
    Err(problem)
}

fn lines_of(path: &PathBuf) -> Option<Vec<String>> {
    std::fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= SIZE_LIMIT)?;
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.trim_start_matches('\u{feff}').lines().map(String::from).collect())
}

/// Whether a word starts at the place of each of the file's rows.
fn has_rows(profile: &Profile, path: &str, lines: &[String]) -> bool {
    profile.nodes.iter().map(|node| &node.place).filter(|place| *place.file == *path).all(|place| {
        let line = lines.get((place.line as usize).wrapping_sub(1)).map_or("", String::as_str);
        let mut from_before = std::iter::once(' ').chain(line.chars()).skip((place.column as usize).saturating_sub(1));
        matches!((from_before.next(), from_before.next()), (Some(before), Some(first)) if !before.is_alphanumeric() && !first.is_whitespace())
    })
}

/// The `hash` that a saved profile has for a source file with this text.
pub fn source_hash(text: &str) -> String {
    hash(text.trim_start_matches('\u{feff}').lines())
}

/// FNV-1a over the lines, each ended by a line feed, as the attribute computes it.
fn hash<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let bytes = lines.flat_map(|line| line.bytes().chain([b'\n']));
    format!(
        "{:016x}",
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}
