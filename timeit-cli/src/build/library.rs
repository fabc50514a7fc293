//! The library that crates get: the probes', or the counter of a sampled program's allocations. It is built apart
//! from any project, once for each toolchain and platform, and kept in the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::Message;
use itertools::Itertools;
use toml_edit::{DocumentMut, value};

use super::cache::{self, digest};
use crate::messages;
use crate::project::{self, CargoArguments, Config, LIBRARY, Project, folder_of, lock, output_of};
use crate::source::{COUNTER, CRATE};

/// The files of the probes' packages and a lock file for them, by their paths.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/library.rs"));

const LOCK_FILE: &str = "Cargo.lock";
/// The counter follows these.
pub const FRAME_POINTERS: &str = "-Cforce-frame-pointers=yes";

/// A crate that installs the counting allocator. Compiling that anew would be much of a small program's build.
pub const ALLOCATOR: &str = "timeit_allocator";
const ALLOCATOR_CODE: &str = "
use timeit_core::Counting;
#[global_allocator]
static ALLOCATOR: Counting = Counting::new(std::alloc::System);
";

/// The same over the counter.
const COUNTED_ALLOCATOR_CODE: &str = "
use timeit_counter::Counted;
#[global_allocator]
static ALLOCATOR: Counted = Counted(&std::alloc::System);
timeit_counter::announce!();
";
const COUNTER_MANIFEST: &str = r#"package = { name = "timeit-counter", edition = "2024" }"#;
const COUNTER_ROOT: &str = r#"
mod counter;
pub use counter::{Counted, announce};
#[used]
#[unsafe(link_section = ".init_array")]
static ATTACH: extern "C" fn() = counter::attach;
// As a macro of another crate, it is clear of the user's lints and edition.
#[macro_export]
macro_rules! announce {
    () => {
        #[used]
        #[unsafe(link_section = ".init_array")]
        static __TIMEIT_ANNOUNCE: extern "C" fn() = $crate::announce;
    };
}
"#;

/// The allocator's package, through which the library is built. The profile says all that matters,
/// so that the user's own settings for `release` change nothing.
const MANIFEST: &str = r#"
package = { name = "timeit-allocator", edition = "2024", resolver = "3" }
lib = { path = "lib.rs" }
workspace = {}

[dependencies]

[patch.crates-io]

[profile.timeit]
inherits = "release"
opt-level = 3
debug = false
debug-assertions = false
overflow-checks = false
incremental = false
lto = false
panic = "unwind"
# These two keep a small program small. No probe calls the profile's crate.
codegen-units = 1
package.timeit-profile.opt-level = "s"
# An unusual number gives the macro another file name than Cargo's own build of it has in a project.
build-override.codegen-units = 255
"#;

#[derive(Hash, serde::Serialize, serde::Deserialize)]
pub struct Library {
    /// The crate that inserted code names.
    pub name: String,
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

/// What a library is built from.
pub struct Origin {
    name: &'static str,
    /// The allocator's package, and any that are inside its folder.
    files: Vec<(PathBuf, Vec<u8>)>,
    /// Stands for the sources of the packages that are elsewhere.
    elsewhere: String,
    /// For the compiler.
    flags: &'static [&'static str],
    /// Set for the build.
    variables: &'static [&'static str],
}

impl Origin {
    /// A project that has the library keeps its own, which its code was written for. Only then do programs
    /// make reports of their own.
    pub fn of_probes(project: &Project, arguments: &CargoArguments, config: &Config) -> Result<Self> {
        let graph = if project.may_depend_on(LIBRARY) {
            project.dependencies(arguments, config)?
        } else {
            Vec::new()
        };
        let own = project.members.iter().chain(&graph).filter(|package| project::is_profiler(package));
        let own = own
            .unique_by(|package| &package.name)
            .map(|package| (&**package.name, folder_of(package.manifest_path.as_ref())));
        let own = Some(own.collect_vec())
            .filter(|own| own.iter().any(|(name, _)| *name == LIBRARY))
            .unwrap_or_default();

        let mut manifest: DocumentMut = MANIFEST.parse()?;
        manifest["dependencies"][LIBRARY] =
            format!(r#"{{ path = "{LIBRARY}", default-features = false, features = ["enabled"] }}"#)
                .parse()?;
        for (name, folder) in &own {
            // A library from a registry asks the registry for its other packages.
            let place = if *name == LIBRARY {
                &mut manifest["dependencies"]
            } else {
                &mut manifest["patch"]["crates-io"]
            };
            place[name]["path"] = value(&*folder.to_string_lossy());
        }
        let mut files = allocator_package(&manifest, ALLOCATOR_CODE);
        if own.is_empty() {
            files.extend(EMBEDDED.iter().map(|(name, bytes)| (name.into(), bytes.to_vec())));
        } else {
            files.extend(fs::read(project.root.join(LOCK_FILE)).map(|bytes| (LOCK_FILE.into(), bytes)));
        }
        let tops = own.iter().flat_map(|(_, folder)| [folder.join("Cargo.toml"), folder.join("src")]);
        let others = tops.flat_map(|top| walkdir::WalkDir::new(top).sort_by_file_name()).flatten();
        let elsewhere =
            digest(others.map(|entry| digest((entry.path(), fs::read(entry.path()).ok()))).collect_vec());
        let variables: &[_] = if own.is_empty() {
            &["__TIMEIT_FOR_RUNS", "__TIMEIT_WITHOUT_REPORTS"]
        } else {
            &["__TIMEIT_FOR_RUNS"]
        };
        Ok(Self { name: CRATE, files, elsewhere, flags: &[], variables })
    }

    pub fn of_counter() -> Result<Self> {
        let mut manifest: DocumentMut = MANIFEST.parse()?;
        manifest["dependencies"]["timeit-counter"]["path"] = value("counter");
        let mut files = allocator_package(&manifest, COUNTED_ALLOCATOR_CODE);
        let sources =
            timeit_sample::COUNTER_SOURCES.iter().map(|(name, text)| (format!("src/counter/{name}"), *text));
        let own = [("Cargo.toml".into(), COUNTER_MANIFEST), ("src/lib.rs".into(), COUNTER_ROOT)]
            .into_iter()
            .chain(sources);
        files.extend(own.map(|(name, text)| (Path::new("counter").join(name), text.into())));
        Ok(Self { name: COUNTER, files, elsewhere: String::new(), flags: &[FRAME_POINTERS], variables: &[] })
    }

    pub fn built(&self, config: &Config, platform: &str) -> Result<Library> {
        // Some unstable flags, such as a sanitizer's, must be the same in all crates of a program.
        let flags = config.unstable_flags(platform);
        let toolchain = cache::folder()?.join(digest(&config.toolchain));
        // A project's lock file changes for many reasons that are none of the library's.
        let sources = self.files.iter().filter(|(name, _)| name != LOCK_FILE).collect_vec();
        let folder =
            toolchain.join(digest((sources, &self.elsewhere, self.flags, self.variables, platform, &flags)));
        if !folder.exists() {
            let advice = "set XDG_CACHE_HOME to a folder that can hold the profiler's library";
            project::make_cache_folder(&toolchain).map_err(|error| anyhow!("{error:#}; {advice}"))?;
            let _lock = lock(&toolchain.join("lock"))?;
            if !folder.exists() {
                messages::progress(format_args!(
                    "building the library for {platform}, once, in {}",
                    toolchain.display()
                ));
                let job = Job { origin: self, config, platform, flags: &flags, toolchain: &toolchain };
                job.build(&self.write_to(&toolchain.join("source"))?, &folder)?;
            }
        }
        cache::keep_only_recent(&folder);
        let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let files = names.filter(|name| name.contains('.')).sorted().collect();
        Ok(Library { name: self.name.into(), folder, files })
    }

    /// Returns the manifest to build.
    fn write_to(&self, folder: &Path) -> Result<PathBuf> {
        let _ = fs::remove_dir_all(folder);
        for (name, bytes) in &self.files {
            let file = folder.join(name);
            let written = fs::create_dir_all(folder_of(&file)).and_then(|()| fs::write(&file, bytes));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(folder.join("Cargo.toml"))
    }
}

fn allocator_package(manifest: &DocumentMut, code: &str) -> Vec<(PathBuf, Vec<u8>)> {
    vec![("Cargo.toml".into(), manifest.to_string().into()), ("lib.rs".into(), code.into())]
}

struct Job<'a> {
    origin: &'a Origin,
    config: &'a Config,
    platform: &'a str,
    flags: &'a [String],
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
        cargo.arg("--target-dir").arg(self.toolchain.join("build"));
        cargo.envs(self.origin.variables.iter().map(|name| (name, "1")));
        // The metadata keeps its crates apart from the project's own copies of them. LTO needs the bitcode.
        let flags =
            ["-Cmetadata=timeit", "-Cembed-bitcode=yes", "--cap-lints=allow"].iter().chain(self.origin.flags);
        cargo.env(
            "CARGO_ENCODED_RUSTFLAGS",
            flags.copied().chain(self.flags.iter().map(String::as_str)).join("\x1f"),
        );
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

    /// Gets the library's dependencies, and returns a way to run Cargo where it finds them. It takes the locked
    /// versions from the crates downloaded already, or else online, and only failing that any others that are
    /// here. The project's registry settings come second, since they may offer only its own crates, or be the
    /// only way to a mirror.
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
            // From Cargo 1.97 the project may name its lock file in its settings, and that must not be written.
            cargo.env("CARGO_RESOLVER_LOCKFILE_PATH", manifest.with_file_name(LOCK_FILE));
            cargo
        };
        let places = [manifest.ancestors().last().unwrap_or(manifest), ".".as_ref()];
        let (lock_file, mut problem) = (manifest.with_file_name(LOCK_FILE), String::new());
        let locked = fs::read(&lock_file).unwrap_or_default();
        let online = (!self.config.is_offline).then_some((&locked[..], None));
        let ways = [(&locked[..], Some("--offline"))]
            .into_iter()
            .chain(online)
            .chain([(&[][..], Some("--offline"))]);
        for ((versions, network), place) in ways.cartesian_product(places) {
            fs::write(&lock_file, versions)
                .with_context(|| format!("cannot write {}", lock_file.display()))?;
            match output_of(cargo(place, "fetch").args(network)) {
                Ok(_) => return Ok(move |subcommand: &str| cargo(place, subcommand)),
                Err(error) if place == places[0] && versions == locked => problem = format!("{error:#}"),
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
