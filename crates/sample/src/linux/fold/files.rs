//! Finds the project's file that a path in the debug info stands for.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use crate::code::File;

/// How the paths of std and of its dependencies begin.
const TOOLCHAIN: [&str; 2] = ["/rustc/", "/rust/deps/"];

/// What is known of each path, as indices into the files.
#[derive(Default)]
pub struct Paths(HashMap<String, Meaning>);

enum Meaning {
    Real(Option<usize>),
    /// The project remaps its paths, and all that is left is their end. The likeliest file comes first.
    Remapped(Vec<usize>),
}

#[derive(Clone, Copy)]
pub struct Found {
    pub index: usize,
    /// Whether it may be a namesake, such as a file of another version of the crate.
    pub is_likely: bool,
}

impl Paths {
    /// `crate_name` is that of the function in the file, and is asked for only if the path leaves a doubt.
    pub fn find(
        &mut self,
        path: &str,
        files: &[File],
        crate_name: impl FnOnce() -> Option<String>,
    ) -> Option<Found> {
        match self.0.entry(path.into()).or_insert_with(|| Meaning::of(path, files)) {
            Meaning::Real(index) => Some(Found { index: (*index)?, is_likely: false }),
            Meaning::Remapped(candidates) => {
                let name = (!candidates.is_empty()).then(crate_name)??;
                let index = *candidates.iter().find(|&&index| files[index].crates.contains(&name))?;
                Some(Found { index, is_likely: true })
            }
        }
    }
}

impl Meaning {
    fn of(text: &str, files: &[File]) -> Self {
        let path = Path::new(text);
        // The compiler's own paths are absolute, so a relative one is remapped even if it leads to a file.
        if let Some(real) = path.is_absolute().then(|| dunce::canonicalize(path).ok()).flatten() {
            return Self::Real(files.iter().position(|file| file.path == real));
        }
        if TOOLCHAIN.iter().any(|start| text.starts_with(start)) {
            return Self::Real(None);
        }
        let shared_end =
            |other: &Path| path.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
        // The path with links resolved is the longer, and the shown one is as the compiler reached the file.
        let likeness = |file: &File| shared_end(&file.path).max(shared_end(file.shown.as_ref()));
        let mut candidates: Vec<_> = (0..files.len()).filter(|&index| likeness(&files[index]) > 0).collect();
        candidates.sort_by_key(|&index| (Reverse(likeness(&files[index])), files[index].path.iter().count()));
        Self::Remapped(candidates)
    }
}

#[cfg(test)]
mod tests {
    use super::{File, Paths};

    #[test]
    fn a_remapped_path_is_the_file_of_its_crate_that_ends_most_like_it() {
        let file = |(name, shown): (&str, &str)| File {
            path: format!("/nowhere/{shown}").into(),
            shown: shown.into(),
            crates: vec![name.into()],
            text: String::new(),
            functions: Vec::new(),
        };
        let files = [
            ("app", "src/a/util.rs"),
            ("app", "src/util.rs"),
            ("app", "src/lib.rs"),
            ("engine", "engine/src/lib.rs"),
        ];
        let (files, mut paths) = (files.map(file), Paths::default());
        for (path, name, expected) in [
            ("/build/src/lib.rs", "app", Some("src/lib.rs")),
            ("src/lib.rs", "engine", Some("engine/src/lib.rs")),
            ("src/lib.rs", "serde", None),
            ("/hidden/util.rs", "app", Some("src/util.rs")),
            ("/hidden/a/util.rs", "app", Some("src/a/util.rs")),
            ("/hidden/other.rs", "app", None),
            ("/rust/deps/engine-1.0.0/src/lib.rs", "engine", None),
        ] {
            let found = paths.find(path, &files, || Some(name.into()));
            assert_eq!(found.map(|found| &*files[found.index].shown), expected, "{path} of {name}");
        }
    }
}
