//! Finds the source files of a profile, as they were when it was compiled.

use std::fmt;
use std::path::Path;

use crate::data::Profile;
use crate::source_text;

/// No source file is larger, and a profile from elsewhere may name any file.
const SIZE_LIMIT: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Problem {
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
pub(crate) fn read(profile: &Profile, path: &str) -> Result<Vec<String>, Problem> {
    let file = profile.header.files.iter().find(|file| *file.path == *path);
    let current = std::env::current_dir().unwrap_or_default();
    let roots =
        file.and_then(|file| file.root.as_deref()).map(Path::new).into_iter().chain(current.ancestors());
    let is_unchanged = |text: &str, lines: &[String]| match file.and_then(|file| file.hash.as_ref()) {
        Some(expected) => source_text::hash(text) == *expected,
        // Only the attribute reads its file, so one that has just labels is checked by those.
        None => path.ends_with(".rs") && has_rows(profile, path, lines),
    };
    let mut problem = Problem::Missing;
    // The profile may be from Windows.
    let portable = path.replace('\\', "/");
    for text in roots.filter_map(|root| text_of(&root.join(path)).or_else(|| text_of(&root.join(&portable))))
    {
        let lines: Vec<_> = source_text::lines(&text).map(String::from).collect();
        if is_unchanged(&text, &lines) {
            return Ok(lines);
        }
        problem = Problem::Changed;
    }
    Err(problem)
}

fn text_of(path: &Path) -> Option<String> {
    std::fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= SIZE_LIMIT)?;
    std::fs::read_to_string(path).ok()
}

/// Whether a word starts at the place of each of the file's rows.
fn has_rows(profile: &Profile, path: &str, lines: &[String]) -> bool {
    profile.nodes.iter().map(|node| &node.place).filter(|place| *place.file == *path).all(|place| {
        let line = lines.get((place.line as usize).wrapping_sub(1)).map_or("", String::as_str);
        let mut from_before = std::iter::once(' ').chain(line.chars()).skip((place.column as usize).saturating_sub(1));
        matches!((from_before.next(), from_before.next()), (Some(before), Some(first)) if !before.is_alphanumeric() && !first.is_whitespace())
    })
}
