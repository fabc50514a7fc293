//! The workspace's own code: its files, the functions in them, and which of those to time.

mod body;
mod list;
mod scan;
mod select;
mod splice;
mod tokens;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Package, Target};

use crate::messages;
use crate::project::{Project, folder_of, normalized};
pub use list::List;
use scan::Scan;
pub use select::Selection;
pub use splice::{ALLOCATOR_CFG, ROOT_VARIABLE, dependency_name, instrumented};

/// The profiler cannot time itself.
pub const LIBRARY: &str = "timeit-core";

/// By path, with the links in its folder resolved, so a file that crates share is there once.
pub type Sources<'a> = BTreeMap<PathBuf, Source<'a>>;

pub struct Source<'a> {
    /// From the workspace's root, by the way it was first reached.
    pub shown: PathBuf,
    pub bytes: Vec<u8>,
    /// Empty if the file does not parse.
    pub scan: Scan,
    pub uses: Vec<Use<'a>>,
}

/// A file's place in one crate.
pub struct Use<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    /// Begins with the crate's name.
    pub module: String,
    pub is_root: bool,
}

impl Use<'_> {
    /// Code that runs during the build is compiled from the originals.
    pub fn can_be_timed(&self) -> bool {
        let Self { package, target, .. } = self;
        let is_macro_tool = target.is_bin() && is_macro_package(package);
        !(target.is_custom_build() || target.is_proc_macro() || is_macro_tool || is_profiler(package))
    }
}

pub fn is_macro_package(package: &Package) -> bool {
    package.targets.iter().any(Target::is_proc_macro)
}

pub fn is_profiler(package: &Package) -> bool {
    [LIBRARY, "timeit-macros", "timeit-rewrite"].contains(&package.name.as_str())
}

/// Follows the `mod` items of every target, whatever their `cfg`.
pub fn read(project: &Project) -> Result<Sources<'_>> {
    // The parser recurses, and generated code can nest deeply.
    let builder = std::thread::Builder::new().stack_size(128 << 20);
    std::thread::scope(|scope| {
        let reader = builder.spawn_scoped(scope, || {
            let mut sources = Sources::new();
            for package in &project.members {
                package.targets.iter().for_each(|target| read_crate(project, package, target, &mut sources));
            }
            sources
        })?;
        Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn read_crate<'a>(project: &Project, package: &'a Package, target: &'a Target, sources: &mut Sources<'a>) {
    let mut pending = vec![(PathBuf::from(&target.src_path), target.name.replace('-', "_"), true)];
    let mut seen = HashSet::new();
    while let Some((path, module, owns_folder)) = pending.pop() {
        // A missing file is behind a `cfg`, or is the compiler's to report.
        let Some(key) = resolved(&path).filter(|key| seen.insert(key.clone())) else { continue };
        if !sources.contains_key(&key) {
            let Ok(bytes) = std::fs::read(&path) else { continue };
            let shown = project.relative(&normalized(&path)).to_owned();
            let scan = scan::scan(&bytes, &path, owns_folder).unwrap_or_else(|problem| {
                messages::warn(format_args!("{} is left untimed: {problem}", shown.display()));
                Scan::default()
            });
            sources.insert(key.clone(), Source { shown, bytes, scan, uses: Vec::new() });
        }
        let Some(source) = sources.get_mut(&key) else { continue };
        let children = source.scan.modules.iter();
        pending.extend(
            children.map(|child| (child.file.clone(), format!("{module}{}", child.path), child.owns_folder)),
        );
        source.uses.push(Use { package, target, module, is_root: seen.len() == 1 });
    }
}

/// A link to a file is kept: its modules are looked for beside the link.
fn resolved(path: &Path) -> Option<PathBuf> {
    Some(dunce::canonicalize(folder_of(path)).ok()?.join(path.file_name()?))
}
