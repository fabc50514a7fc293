//! The library that timed crates link. It is built apart from any project, once for each toolchain
//! and platform, and kept in the user's cache folder.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::Message;
use etcetera::BaseStrategy;
use itertools::Itertools;
use toml_edit::{DocumentMut, value};

use crate::messages;
use crate::project::{self, CargoArguments, Config, LIBRARY, Project, folder_of, output_of};

/// The files of the library's packages, by their paths.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// A crate that installs the counting allocator. Compiling that anew would be much of a small program's build.
pub const ALLOCATOR: &str = "timeit_allocator";
const ALLOCATOR_CODE: &str = "
use timeit_core::Counting;
#[global_allocator]
static ALLOCATOR: Counting = Counting::new(std::alloc::System);
";

/// The allocator's package, through which the library is built. The profile says all that matters,
/// so that the user's own settings for `release` change nothing.
const MANIFEST: &str = r#"
package = { name = "timeit-allocator", edition = "2024", resolver = "3" }
lib = { path = "lib.rs" }
workspace = {}

[dependencies.timeit-core]
default-features = false
features = ["enabled"]

[profile.timeit]
inherits = "release"
opt-level = 3
debug = false
debug-assertions = false
overflow-checks = false
incremental = false
lto = false
panic = "unwind"
# An unusual number gives the macro another file name than Cargo's own build of it has in a project.
build-override.codegen-units = 255
"#;

#[derive(Hash, serde::Serialize, serde::Deserialize)]
pub struct Library {
    pub folder: PathBuf,
    /// Its own, and those of the crates that it needs.
    pub files: Vec<String>,
}

impl Library {
    pub fn files_of(&self, crate_name: &str) -> impl Iterator<Item = PathBuf> {
        let start = format!("lib{crate_name}");
        let own = self.files.iter().filter(move |name| name.split(['-', '.']).next() == Some(&start));
        own.map(|name| self.folder.join(name))
    }
}

/// Where the library's sources are.
pub struct Origin {
    /// The names and folders of the project's own packages of it. Without any, it is the one in this program.
    packages: Vec<(String, PathBuf)>,
    /// Stands for the sources.
    version: String,
}

impl Origin {
    /// A project that has the library keeps its own, which its code was written for.
    pub fn of(project: &Project, arguments: &CargoArguments, config: &Config) -> Result<Self> {
        let graph = if project.may_depend_on(LIBRARY) {
            project.dependencies(arguments, config)?
        } else {
            Vec::new()
        };
        let own = project.members.iter().chain(&graph).filter(|package| project::is_profiler(package));
        let packages = own
            .unique_by(|package| &package.name)
            .map(|package| (package.name.to_string(), folder_of(package.manifest_path.as_ref()).to_owned()))
            .collect_vec();
        if !packages.iter().any(|(name, _)| name == LIBRARY) {
            return Ok(Self { packages: Vec::new(), version: digest((MANIFEST, ALLOCATOR_CODE, EMBEDDED)) });
        }
        let tops = packages.iter().flat_map(|(_, folder)| [folder.join("Cargo.toml"), folder.join("src")]);
        let files = tops.flat_map(|top| walkdir::WalkDir::new(top).sort_by_file_name()).flatten();
        let contents = files.map(|entry| digest((entry.path(), fs::read(entry.path()).ok())));
        let version = digest((MANIFEST, ALLOCATOR_CODE, contents.collect_vec()));
        Ok(Self { packages, version })
    }

    pub fn built(&self, config: &Config, platform: &str) -> Result<Library> {
        // Some unstable flags, such as a sanitizer's, must be the same in all crates of a program.
        let flags = config.rustflags(platform).join(" ").replace("-Z ", "-Z");
        let flags = flags.split(' ').filter(|flag| flag.starts_with("-Z")).collect_vec();
        let cache =
            etcetera::choose_base_strategy().context("cannot find the user's cache folder")?.cache_dir();
        let toolchain = cache.join("timeit").join(digest(&config.toolchain));
        let folder = toolchain.join(digest((&self.version, platform, &flags)));
        if !folder.exists() {
            let advice = "set XDG_CACHE_HOME to a folder that can hold the profiler's library";
            project::make_cache_folder(&toolchain).map_err(|error| anyhow!("{error:#}; {advice}"))?;
            let _lock = lock(&toolchain.join("lock"))?;
            if !folder.exists() {
                messages::progress(format_args!(
                    "building the library for {platform}, once, in {}",
                    toolchain.display()
                ));
                let job = Job {
                    has_reports: !self.packages.is_empty(),
                    config,
                    platform,
                    flags: &flags,
                    toolchain: &toolchain,
                };
                job.build(&self.manifest(&toolchain.join("source"))?, &folder)?;
            }
        }
        let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
        let files =
            entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).sorted().collect();
        Ok(Library { folder, files })
    }

    /// Writes the package to build.
    fn manifest(&self, folder: &Path) -> Result<PathBuf> {
        let mut manifest: DocumentMut = MANIFEST.parse()?;
        manifest["dependencies"][LIBRARY]["path"] = value(LIBRARY);
        for (name, own) in &self.packages {
            // A library from a registry asks the registry for its other packages.
            let place = if name == LIBRARY {
                &mut manifest["dependencies"]
            } else {
                &mut manifest["patch"]["crates-io"]
            };
            place[name]["path"] = value(&*own.to_string_lossy());
        }
        let manifest = manifest.to_string();
        let files = [("Cargo.toml", manifest.as_bytes()), ("lib.rs", ALLOCATOR_CODE.as_bytes())];
        let _ = fs::remove_dir_all(folder);
        for (name, bytes) in files.iter().chain(EMBEDDED) {
            let file = folder.join(name);
            let written = fs::create_dir_all(folder_of(&file)).and_then(|()| fs::write(&file, bytes));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(folder.join("Cargo.toml"))
    }
}

struct Job<'a> {
    /// Whether programs may make reports of their own, as those of a project that uses the library do.
    has_reports: bool,
    config: &'a Config,
    platform: &'a str,
    flags: &'a [&'a str],
    /// The cache's folder for this toolchain.
    toolchain: &'a Path,
}

impl Job<'_> {
    /// `folder` appears only once it is whole.
    fn build(&self, manifest: &Path, folder: &Path) -> Result<()> {
        let mut rustc = Command::new(self.config.rustc());
        let libraries = output_of(rustc.args(["--print=target-libdir", "--target", self.platform]))?;
        let advice = format!("try `rustup target add {}`", self.platform);
        ensure!(
            Path::new(libraries.trim_end()).exists(),
            "the target's standard library is not installed; {advice}"
        );

        let mut cargo = self.fetch(manifest)?("build");
        cargo.args(["--offline", "--quiet", "--profile=timeit", "--message-format=json-render-diagnostics"]);
        cargo.env("__TIMEIT_FOR_RUNS", "1").arg("--target-dir").arg(self.toolchain.join("build"));
        cargo.envs((!self.has_reports).then_some(("__TIMEIT_WITHOUT_REPORTS", "1")));
        // The metadata keeps its crates apart from the project's own copies of them. LTO needs the bitcode.
        let mut flags =
            ["-Cmetadata=timeit", "-Cembed-bitcode=yes", "--cap-lints=allow"].iter().chain(self.flags);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        let messages = output_of(&mut cargo).with_context(|| {
            format!(
                "cannot build the profiler's library for {}; it needs `std`, and Rust {} or later",
                self.platform,
                env!("CARGO_PKG_RUST_VERSION")
            )
        })?;

        let for_platform = self.toolchain.join("build").join(self.platform);
        let keep = || {
            let draft = tempfile::tempdir_in(self.toolchain)?;
            for message in Message::parse_stream(messages.as_bytes()) {
                let Message::CompilerArtifact(made) = message? else { continue };
                // The host's other crates are inside the macro.
                let is_needed = |file: &Path| made.target.is_proc_macro() || file.starts_with(&for_platform);
                let files = made.filenames.iter().map(|file| file.as_std_path());
                for file in files.filter(|file| file.is_file() && is_needed(file)) {
                    fs::copy(file, draft.path().join(file.file_name().unwrap_or_default()))?;
                }
            }
            fs::rename(draft.path(), folder)
        };
        keep().with_context(|| format!("cannot write {}", folder.display()))
    }

    /// Gets the library's dependencies, and returns a way to run Cargo where it finds them: among
    /// the crates downloaded already, or else online. The project's registry settings come second,
    /// since they may offer only its own crates, or be the only way to a mirror.
    fn fetch(&self, manifest: &Path) -> Result<impl Fn(&str) -> Command> {
        let rustc = match self.config.rustc() {
            // Away from the project, rustup might choose another toolchain.
            name if name == Path::new("rustc") => {
                Path::new(output_of(Command::new(name).arg("--print=sysroot"))?.trim_end()).join("bin/rustc")
            }
            configured => configured,
        };
        let cargo = move |place: &Path, subcommand: &str| {
            let mut cargo = project::cargo();
            cargo
                .current_dir(place)
                .arg(subcommand)
                .arg("--manifest-path")
                .arg(manifest)
                .args(["--target", self.platform]);
            cargo.env("RUSTC", &rustc).env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
            cargo.env("CARGO_BUILD_BUILD_DIR", self.toolchain.join("build"));
            cargo
        };
        let places = [manifest.ancestors().last().unwrap_or(manifest), ".".as_ref()];
        let networks = [Some("--offline"), None].into_iter().take(if self.config.is_offline { 1 } else { 2 });
        let mut problem = String::new();
        for (network, place) in networks.cartesian_product(places) {
            let _ = fs::remove_file(manifest.with_extension("lock"));
            match output_of(cargo(place, "fetch").args(network)) {
                Ok(_) => return Ok(move |subcommand: &str| cargo(place, subcommand)),
                Err(error) if place == places[0] => problem = format!("{error:#}"),
                Err(_) => {}
            }
        }
        let how = if self.config.is_offline { "without --offline" } else { "with a network" };
        Err(anyhow!(
            "the profiler's library is not built yet, and the crates that it needs cannot be downloaded.\n\
             Run `cargo timeit` once {how}, or copy {} from a machine with the same toolchain.\n\
             Cargo says: {problem}",
            self.toolchain.display()
        ))
    }
}

/// A name for a value, the same in each run of this program.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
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
