//! Makes Cargo rebuild just the crates that an edit, a new selection or a new library changes.
//!
//! Cargo rebuilds a crate when a variable or file in its dep-info has changed. So the wrapper adds:
//!
//! - a variable that is set only if the crate is in the plan;
//! - a variable that identifies the library, if the crate may link it;
//! - for each file, an empty stamp whose name stands for what was spliced into it. Before a build,
//!   only the stamps of the present selection are left.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::cache::digest;
use super::mirror::Mirror;
use super::plan::Plan;
use crate::source::{self, Source, Splice};

const CHECKSUM: &str = "# checksum:";

fn library_variable(platform: &str) -> String {
    format!("__TIMEIT_LIBRARY_{}", digest(platform))
}

/// One for all crates of a package. Its value has their places, since two checkouts that share a
/// target folder look alike to Cargo.
fn package_variable(name: &str, version: &str) -> String {
    format!("__TIMEIT_PACKAGE_{}", digest((name, version)))
}

fn stamp(plan: &Plan, source: &Source<'_>, splice: &Splice) -> PathBuf {
    let Source { owner, file, .. } = source;
    plan.folder.join("stamps").join(digest((&owner.root, &owner.name, &file.real, splice)))
}

/// A stamp is older than any build, so only its absence causes one.
fn make(stamp: &Path) -> io::Result<()> {
    if stamp.exists() {
        return Ok(());
    }
    File::create(stamp)?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))
}

/// Sets the variables and stamps that fit the plan.
pub fn announce(cargo: &mut Command, plan: &Plan, sources: &[Source<'_>]) -> io::Result<()> {
    for (platform, library) in &plan.libraries {
        cargo.env(library_variable(platform), digest(library));
    }
    for owner in &plan.crates {
        cargo.env(package_variable(&owner.package, &owner.version.to_string()), digest(&owner.folder));
    }
    let folder = plan.folder.join("stamps");
    let wanted: HashSet<_> =
        sources.iter().map(|source| stamp(plan, source, &Splice::new(source, &plan.selection))).collect();
    fs::create_dir_all(&folder)?;
    for entry in folder.read_dir()? {
        Some(entry?.path()).filter(|path| !wanted.contains(path)).map(fs::remove_file).transpose()?;
    }
    wanted.iter().try_for_each(|stamp| make(stamp))
}

/// What a compilation depended on that the compiler does not know.
pub struct Inputs<'a> {
    pub sources: &'a [(Source<'a>, Splice)],
    pub mirror: &'a Mirror,
    /// Whose library it may link.
    pub platform: Option<&'a str>,
}

impl Inputs<'_> {
    /// Rewrites the compiler's dep-info, which is a makefile whose first rule has every input.
    pub fn add_to(&self, dep_info: &Path, plan: &Plan) -> io::Result<()> {
        let sources: HashMap<_, _> =
            self.sources.iter().map(|spliced| (&spliced.0.file.real, spliced)).collect();
        let text = fs::read_to_string(dep_info)?;
        let (output, list) = text.lines().find_map(|line| line.split_once(": ")).unwrap_or_default();
        // Each with the bytes that were compiled, where those were read beforehand.
        let mut inputs = Vec::new();
        for name in list.replace("\\ ", "\0").split_whitespace() {
            let file = self.mirror.original_of(&std::path::absolute(name.replace('\0', " "))?);
            let spliced = source::resolved(&file).and_then(|real| sources.get(&real));
            // What a sampled crate gets does not depend on the selection.
            if let Some((source, splice)) = spliced.filter(|_| !plan.is_sampled) {
                let stamp = stamp(plan, source, splice);
                make(&stamp)?;
                inputs.push((stamp, None));
            }
            inputs.push((file, spliced.map(|(source, _)| &source.file.bytes)));
        }
        let (checksums, comments): (Vec<_>, Vec<_>) =
            text.lines().filter(|line| line.starts_with('#')).partition(|line| line.starts_with(CHECKSUM));
        // If Cargo has asked for checksums, it takes any input that has none for changed.
        let checksums = inputs.iter().filter(|_| !checksums.is_empty()).filter_map(|(file, bytes)| {
            let bytes = bytes.cloned().or_else(|| fs::read(file).ok())?;
            Some(format!(
                "{CHECKSUM}sha256={:x} file_len:{} {}",
                Sha256::digest(&bytes),
                bytes.len(),
                file.display()
            ))
        });
        let comments = comments.into_iter().map(String::from).chain(checksums);
        let inputs = inputs.iter().map(|(file, _)| file.to_string_lossy().replace(' ', "\\ ")).join(" ");

        let read = |name: &str| std::env::var(name).unwrap_or_default();
        let package = package_variable(&read("CARGO_PKG_NAME"), &read("CARGO_PKG_VERSION"));
        let variables = std::iter::once(package).chain(self.platform.map(library_variable));
        let variables = variables.map(|name| match std::env::var(&name) {
            Ok(value) => format!("# env-dep:{name}={value}"),
            Err(_) => format!("# env-dep:{name}"),
        });
        fs::write(dep_info, format!("{output}: {inputs}\n\n{}\n", comments.chain(variables).join("\n")))
    }
}
