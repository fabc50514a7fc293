//! The files of a git revision, in the user's cache folder. The repository is only read.
//!
//! Inside the project, Cargo would find the working tree's workspace and settings above them. The checkout has
//! the repository's whole path repeated, with links to the folders around it, so `path = "../other"` still works.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::Package;

use super::cache::{self, digest};
use super::mirror::link;
use crate::project::{self, Project, folder_of, output_of};

/// How the index marks a submodule.
const SUBMODULE_MODE: &str = "160000";

/// No other comparison uses it while this lives.
pub struct Checkout {
    /// The top of the working tree.
    top: PathBuf,
    /// The same in the checkout.
    tree: PathBuf,
    links: Vec<PathBuf>,
    _lock: File,
}

impl Checkout {
    /// Files that are as in the last checkout keep their times, so Cargo builds only what differs.
    pub fn of(revision: &str, project: &Project) -> Result<Self> {
        let top = line_of(git(&project.root).args(["rev-parse", "--show-toplevel"]))
            .with_context(|| format!("cannot find the git repository of {}", project.root.display()))?;
        let top = dunce::canonicalize(top)?;
        let commit = commit_of(revision, &top).map_err(|_| {
            anyhow!(
                "git knows no commit `{revision}` in {}; a shallow clone may have to fetch it",
                top.display()
            )
        })?;
        let folder = cache::folder()?.join(digest("checkouts")).join(digest((&top, project.home())));
        let folder = project::make_cache_folder(&folder)?;
        let lock = project::lock(&folder.join("lock"))?;
        cache::keep_only_recent(&folder);
        let steps = top.components().filter(|step| matches!(step, Component::Normal(_)));
        // The cache may be inside some workspace. Cargo looks for none above a folder of this name.
        let tree = folder.join("target/package").join(PathBuf::from_iter(steps));
        check_out(&top, &commit, &tree)
            .with_context(|| format!("cannot check out {revision} in {}", tree.display()))?;
        let links = link_surroundings(&top, &tree);
        Ok(Self { top, tree, links, _lock: lock })
    }

    /// Where it has a file or folder of the working tree. One from elsewhere stays itself.
    pub fn counterpart(&self, path: &Path) -> PathBuf {
        let real = dunce::canonicalize(path).unwrap_or(path.into());
        real.strip_prefix(&self.top).map_or(path.into(), |rest| self.tree.join(rest))
    }

    /// An absolute path in a manifest or a `[patch]` would have the revision built from the working tree's code.
    pub fn refuse_working_tree(&self, dependencies: &[Package]) -> Result<()> {
        for package in dependencies.iter().filter(|package| package.source.is_none()) {
            let manifest = dunce::canonicalize(&package.manifest_path)?;
            ensure!(
                !manifest.starts_with(&self.top) || manifest.starts_with(&self.tree),
                "it would take `{}` from the working tree, at {}; make that path relative",
                package.name,
                folder_of(&manifest).display()
            );
        }
        Ok(())
    }

    /// Gives it what belongs to no revision, yet decides how one is built: a lock file where it has none, and the
    /// settings for Cargo in `current` and above that git ignores.
    pub fn borrow_local_files(&self, project: &Project, current: &Path) -> Result<()> {
        let is_ignored =
            |file: &Path| output_of(git(&self.top).args(["check-ignore", "--quiet"]).arg(file)).is_ok();
        let folders = current.ancestors().filter(|folder| folder.starts_with(&self.top));
        let settings =
            folders.flat_map(|folder| [".cargo/config", ".cargo/config.toml"].map(|name| folder.join(name)));
        let lock_file = dunce::canonicalize(&project.root)?.join("Cargo.lock");
        for file in settings.chain([lock_file.clone()]) {
            let name = file.strip_prefix(&self.top)?;
            if !line_of(git(&self.tree).args(["--literal-pathspecs", "ls-files", "--"]).arg(name))?.is_empty()
            {
                continue;
            }
            let copy = self.tree.join(name);
            let _ = fs::remove_file(&copy);
            if file.is_file() && (file == lock_file || is_ignored(&file)) {
                let copied = fs::create_dir_all(folder_of(&copy)).and_then(|()| fs::copy(&file, &copy));
                copied.with_context(|| format!("cannot write {}", copy.display()))?;
            }
        }
        Ok(())
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        for link in &self.links {
            // Windows takes a link to a folder for a folder.
            let _ = fs::remove_file(link).or_else(|_| fs::remove_dir(link));
        }
    }
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Git sets these for a hook, and they would win over the folder.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    for setting in ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.sparseCheckout=false"] {
        git.args(["-c", setting]);
    }
    git.current_dir(folder);
    git
}

fn line_of(git: &mut Command) -> Result<String> {
    Ok(output_of(git)?.trim_end_matches(['\r', '\n']).into())
}

fn commit_of(revision: &str, repository: &Path) -> Result<String> {
    line_of(git(repository).args([
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ]))
}

/// Makes `tree` a worktree that the repository does not know of. It has a `HEAD` and an index of its own and shares
/// the rest, as gitrepository-layout(5) describes, so a build script that asks git gets the revision.
fn check_out(repository: &Path, commit: &str, tree: &Path) -> Result<()> {
    let common = repository.join(line_of(git(repository).args(["rev-parse", "--git-common-dir"]))?);
    let own = tree.join(".git");
    fs::create_dir_all(&own)?;
    fs::write(own.join("commondir"), common.as_os_str().as_encoded_bytes())?;
    // A build script may be run again whenever this file's time changes.
    let head = format!("{commit}\n");
    if fs::read_to_string(own.join("HEAD")).ok().as_ref() != Some(&head) {
        fs::write(own.join("HEAD"), head)?;
    }
    // Only a killed checkout can have left it.
    let _ = fs::remove_file(own.join("index.lock"));
    output_of(git(tree).args([
        "--git-dir=.git",
        "--work-tree=.",
        "read-tree",
        "--reset",
        "-u",
        "--no-recurse-submodules",
        commit,
    ]))?;
    for entry in output_of(git(tree).args(["ls-files", "--stage", "-z"]))?.split_terminator('\0') {
        let Some((facts, path)) = entry.split_once('\t') else { continue };
        if let [SUBMODULE_MODE, commit, _] = facts.split(' ').collect::<Vec<_>>()[..]
            && let Some(submodule) = submodule_at(path, [repository, &common, tree])
        {
            ensure!(
                commit_of(commit, &submodule).is_ok(),
                "the submodule {path} lacks the commit {commit}; fetch it"
            );
            check_out(&submodule, commit, &tree.join(path))?;
        }
    }
    Ok(())
}

/// The repository of the checkout's submodule. One that the working tree has moved is found by its name, as
/// gitsubmodules(7) describes. One that was never fetched is left empty.
fn submodule_at(path: &str, [repository, common, tree]: [&Path; 3]) -> Option<PathBuf> {
    let by_name = || {
        let settings =
            output_of(git(tree).args(["config", "--file=.gitmodules", "--null", "--list"])).ok()?;
        let ending = format!(".path\n{path}");
        let name =
            settings.split('\0').find_map(|entry| entry.strip_prefix("submodule.")?.strip_suffix(&ending))?;
        Some(common.join("modules").join(name)).filter(|folder| folder.is_dir())
    };
    Some(repository.join(path)).filter(|folder| folder.join(".git").exists()).or_else(by_name)
}

/// Returns the links. A folder that cannot be listed, or linked to, is one that the build will name if it needs it.
fn link_surroundings(top: &Path, tree: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for (original, copy) in top.ancestors().zip(tree.ancestors()).skip(1) {
        for path in original.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default();
            // Cargo finds the settings above the checkout by itself.
            let is_found = name == ".cargo" && tree.starts_with(original);
            if !top.starts_with(&path) && !is_found && (path.is_dir() || name == "Cargo.toml") {
                let _ = link(&path, &copy.join(name));
                links.push(copy.join(name));
            }
        }
    }
    links
}
