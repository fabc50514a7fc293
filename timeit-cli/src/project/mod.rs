//! The user's workspace, as Cargo describes it, and how Cargo is told to build it.

mod arguments;
mod config;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Edition, Metadata, Package};

pub use arguments::{Action, CargoArguments};
pub use config::Config;

use crate::messages;

/// The package that timed code calls.
pub const LIBRARY: &str = "timeit-core";

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Project")]
pub struct Location {
    /// The project's Cargo.toml [default: the nearest one]
    #[arg(long, short, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Cargo's target folder. Builds and runs are kept under `timeit` in it
    #[arg(long, value_name = "FOLDER")]
    target_dir: Option<PathBuf>,
}

pub struct Project {
    /// The manifest that Cargo would start from, which decides the default packages.
    pub manifest: PathBuf,
    pub root: PathBuf,
    target: PathBuf,
    pub members: Vec<Package>,
    /// Whether Cargo takes every member without `--workspace`.
    pub defaults_to_all: bool,
}

impl Location {
    pub fn is_given(&self) -> bool {
        self.manifest_path.is_some()
    }

    pub fn load(&self, arguments: &CargoArguments) -> Result<Project> {
        self.load_from(&std::env::current_dir().context("cannot find the current folder")?, arguments)
    }

    /// As if `current` were the current folder.
    pub fn load_from(&self, current: &Path, arguments: &CargoArguments) -> Result<Project> {
        let manifest = match &self.manifest_path {
            Some(path) => normalized(&current.join(path)),
            None => {
                let mut candidates = current.ancestors().map(|folder| folder.join("Cargo.toml"));
                let problem = || format!("there is no Cargo.toml in {} or above it", current.display());
                candidates.find(|path| path.is_file()).with_context(problem)?
            }
        };
        // Without dependencies, Cargo needs no network and leaves the lock file alone.
        let metadata = metadata(
            &manifest,
            cargo().current_dir(current).args(arguments.only(&["--config", "-Z"])),
            &["--no-deps"],
        )?;
        let target = self.target_dir.as_ref().map(|folder| normalized(&current.join(folder)));
        Ok(Project {
            manifest,
            defaults_to_all: metadata.workspace_default_members.len() == metadata.packages.len(),
            root: metadata.workspace_root.into(),
            target: target.unwrap_or(metadata.target_directory.into()),
            members: metadata.packages,
        })
    }
}

impl Project {
    /// The place of another project, which is built in this one's target folder.
    pub fn sharing_target(&self, manifest: PathBuf) -> Location {
        Location { manifest_path: Some(manifest), target_dir: Some(self.target.clone()) }
    }

    /// The one folder of the project that this tool writes to.
    pub fn home(&self) -> PathBuf {
        self.target.join("timeit")
    }

    /// Makes [`home`](Self::home), and the target folder as Cargo would.
    pub fn make_home(&self) -> Result<PathBuf> {
        if !self.target.exists() {
            make_cache_folder(&self.target)?;
        }
        make_cache_folder(&self.home())
    }

    /// The packages of the graph that are not members. Cargo may have to download them.
    pub fn dependencies(&self, arguments: &CargoArguments, config: &Config) -> Result<Vec<Package>> {
        let mut cargo = cargo();
        cargo.env("CARGO_TARGET_DIR", self.home()).args(arguments.only(&["--config", "-Z"]));
        let platforms = config.platforms().iter().map(|platform| format!("--filter-platform={platform}"));
        let flags: Vec<_> =
            platforms.chain(arguments.only(CargoArguments::RESOLUTION).map(String::from)).collect();
        let Metadata { mut packages, workspace_members, .. } = metadata(&self.manifest, &mut cargo, &flags)?;
        packages.retain(|package| !workspace_members.contains(&package.id));
        Ok(packages)
    }

    /// Whether a package may be in the graph, as far as can be told without resolving it.
    pub fn may_depend_on(&self, name: &str) -> bool {
        let lock = fs::read_to_string(self.root.join("Cargo.lock")).unwrap_or_default();
        lock.contains(&format!("name = \"{name}\""))
            || self.members.iter().flat_map(|member| &member.dependencies).any(|wanted| wanted.name == name)
    }
}

/// The Cargo that called this program, if one did.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn metadata(manifest: &Path, cargo: &mut Command, flags: &[impl AsRef<std::ffi::OsStr>]) -> Result<Metadata> {
    cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(manifest).args(flags);
    serde_json::from_str(&output_of(cargo)?).context("cannot read the output of `cargo metadata`")
}

/// What the command prints. If it fails, its own message is the error.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_run(command))?;
    let problem = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", problem.trim().trim_start_matches("error: "));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

pub fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// Keeps other runs waiting while the file is open.
pub fn lock(path: &Path) -> Result<File> {
    let attempt = || {
        let lock = File::create(path)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            messages::progress("waiting for another `cargo timeit` to finish");
            lock.lock()?;
        }
        std::io::Result::Ok(lock)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder that backup tools leave out, and returns its real path.
pub fn make_cache_folder(folder: &Path) -> Result<PathBuf> {
    const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
        # This cache folder was made by `cargo timeit`. See https://bford.info/cachedir/\n";
    let attempt = || {
        fs::create_dir_all(folder)?;
        let tag = folder.join("CACHEDIR.TAG");
        if !tag.exists() {
            fs::write(tag, TAG)?;
        }
        dunce::canonicalize(folder)
    };
    attempt().with_context(|| format!("cannot write to {}", folder.display()))
}

/// What the compiler builds in one go: a library, a program, a test.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Crate {
    /// As code spells it.
    pub name: String,
    /// Its first file.
    pub root: PathBuf,
    pub package: String,
    pub version: cargo_metadata::semver::Version,
    /// The package's.
    pub folder: PathBuf,
    pub has_script: bool,
    pub is_2015: bool,
}

impl Crate {
    /// The crates of a package that can be timed: not what runs during the build, nor the profiler itself.
    pub fn all_of(package: &Package, is_member: bool) -> impl Iterator<Item = Self> {
        let targets = package.targets.iter().filter(move |target| {
            let is_library = target.is_lib() || target.is_rlib() || target.is_dylib() || target.is_cdylib();
            !(target.is_custom_build() || target.is_proc_macro() || is_profiler(package))
                && (is_member || is_library)
        });
        targets.map(move |target| Self {
            name: target.name.replace('-', "_"),
            root: normalized(target.src_path.as_ref()),
            package: package.name.to_string(),
            version: package.version.clone(),
            folder: folder_of(package.manifest_path.as_ref()).into(),
            has_script: package.targets.iter().any(|target| target.is_custom_build()),
            is_2015: target.edition == Edition::E2015,
        })
    }
}

/// Whether it is a part of the library.
pub fn is_profiler(package: &Package) -> bool {
    [LIBRARY, "timeit-macros", "timeit-profile", "timeit-rewrite"].contains(&package.name.as_str())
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
