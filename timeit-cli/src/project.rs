//! The user's workspace, as Cargo describes it. Nothing here writes to it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cargo_metadata::{MetadataCommand, Package};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Project")]
pub struct Location {
    /// The project's Cargo.toml [default: the nearest one]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Cargo's target folder. Everything is written under `timeit` in it
    #[arg(long, value_name = "FOLDER")]
    target_dir: Option<PathBuf>,
}

pub struct Project {
    /// The manifest that Cargo would start from, which decides the default packages.
    pub manifest: PathBuf,
    pub root: PathBuf,
    pub target: PathBuf,
    pub members: Vec<Package>,
}

impl Location {
    pub fn load(&self) -> Result<Project> {
        let current = std::env::current_dir().context("cannot find the current folder")?;
        let manifest = match &self.manifest_path {
            Some(path) => normalized(&current.join(path)),
            None => {
                let mut candidates = current.ancestors().map(|folder| folder.join("Cargo.toml"));
                let problem = || format!("there is no Cargo.toml in {} or above it", current.display());
                candidates.find(|path| path.is_file()).with_context(problem)?
            }
        };
        // Without dependencies, Cargo leaves the lock file alone.
        let metadata = match MetadataCommand::new().manifest_path(&manifest).no_deps().exec() {
            Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
                bail!("{}", stderr.trim().trim_start_matches("error: "))
            }
            result => result.context("cannot run `cargo metadata`")?,
        };
        let target = self.target_dir.as_ref().map(|folder| normalized(&current.join(folder)));
        Ok(Project {
            manifest,
            root: metadata.workspace_root.into(),
            target: target.unwrap_or(metadata.target_directory.into()),
            members: metadata.packages,
        })
    }
}

impl Project {
    /// The one folder that this tool writes to.
    pub fn home(&self) -> PathBuf {
        self.target.join("timeit")
    }

    /// As reports spell it: from the root, if it is inside.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Resolves `..` without looking at the disk, as Cargo does.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}
