//! The code to profile: its files, the functions in them, and which of those to time.

mod body;
mod pattern;
mod scan;
mod select;
mod splice;
mod tokens;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::project::{Crate, folder_of, normalized};
use scan::Scan;
pub use select::{Choice, Selection};
pub use splice::{COUNTER, CRATE, Splice};

/// A file in its place in one crate. A file that crates share is a source of each.
pub struct Source<'a> {
    pub owner: &'a Crate,
    /// Begins with the crate's name.
    pub module: String,
    pub is_root: bool,
    /// As the compiler reaches it, through any links and `..`.
    pub path: PathBuf,
    /// As reports spell it: from the workspace's root, if it is inside.
    pub shown: PathBuf,
    pub file: Arc<File>,
}

pub struct File {
    /// With the links in its folder resolved, so it is the same by whatever way the file is reached.
    pub real: PathBuf,
    pub bytes: Vec<u8>,
    pub scan: Scan,
}

/// Follows the `mod` items of each crate, whatever their `cfg`. `root` is the workspace's.
pub fn read<'a>(crates: &'a [Crate], root: &Path) -> Result<Vec<Source<'a>>> {
    // The parser recurses, and generated code can nest deeply.
    let builder = std::thread::Builder::new().stack_size(128 << 20);
    std::thread::scope(|scope| {
        let reader = builder.spawn_scoped(scope, || {
            let mut files = HashMap::new();
            crates.iter().flat_map(|owner| read_crate(owner, root, &mut files)).collect()
        })?;
        Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// `files` are those read so far, by their paths and whether their modules are beside them.
fn read_crate<'a>(
    owner: &'a Crate,
    root: &Path,
    files: &mut HashMap<(PathBuf, bool), Arc<File>>,
) -> Vec<Source<'a>> {
    let mut pending = vec![(owner.root.clone(), owner.name.clone(), true)];
    let (mut sources, mut seen) = (Vec::new(), HashSet::new());
    while let Some((path, module, owns_folder)) = pending.pop() {
        // A missing file is behind a `cfg`, or is the compiler's to report.
        let Some(real) = resolved(&path).filter(|real| seen.insert(real.clone())) else { continue };
        let Ok(bytes) = std::fs::read(&path) else { continue };
        let file = files
            .entry((path.clone(), owns_folder))
            .or_insert_with(|| Arc::new(File { real, scan: scan::scan(&bytes, &path, owns_folder), bytes }));
        let children = file.scan.modules.iter();
        pending.extend(
            children.map(|child| (child.file.clone(), format!("{module}{}", child.path), child.owns_folder)),
        );
        let whole = normalized(&path);
        let shown = whole.strip_prefix(root).unwrap_or(&whole).to_owned();
        sources.push(Source { owner, module, is_root: sources.is_empty(), path, shown, file: file.clone() });
    }
    sources
}

/// See [`File::real`]. A link to a file is kept: its modules are looked for beside the link.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    Some(dunce::canonicalize(folder_of(path)).ok()?.join(path.file_name()?))
}
