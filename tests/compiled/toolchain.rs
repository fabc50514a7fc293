//! Builds the library once in each configuration, and compiles single files against it.
//!
//! `.ci/platforms` has all that done for another platform, by `TEST_TARGET`, `TEST_LINKER` and `TEST_RUNNER`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use timeit_core::Profile;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub fn is_for_windows() -> bool {
    setting("TEST_TARGET").map_or(cfg!(windows), |target| target.contains("windows"))
}

/// The variable that lets the compiler take these flags.
fn unstable(flags: &[&str]) -> Option<(&'static str, &'static str)> {
    flags.iter().any(|flag| flag.starts_with("-Z")).then_some(("RUSTC_BOOTSTRAP", "1"))
}

fn target_flag() -> Option<String> {
    setting("TEST_TARGET").map(|target| format!("--target={target}"))
}

/// With bitcode, so that programs can be linked with LTO.
const RELEASE: [&str; 2] = ["--release", "--config=build.rustflags=\"-Cembed-bitcode=yes\""];

pub static DEFAULT: LazyLock<Library> = LazyLock::new(|| Library::build(&[]));
pub static WITHOUT_ALLOCATOR: LazyLock<Library> =
    LazyLock::new(|| Library::build(&["--no-default-features", "--features=enabled"]));
pub static OPTIMISED: LazyLock<Library> = LazyLock::new(|| Library::build(&RELEASE));
pub static OPTIMISED_WITHOUT_ALLOCATOR: LazyLock<Library> = LazyLock::new(|| {
    Library::build(&[&RELEASE[..], &["--no-default-features", "--features=enabled"]].concat())
});
pub static DISABLED: LazyLock<Library> = LazyLock::new(|| Library::build(&["--no-default-features"]));

pub struct Library {
    rlib: PathBuf,
    /// Where the attribute's crate is, which is built for this machine.
    macros: PathBuf,
    /// Every package that was built for it.
    pub packages: Vec<String>,
}

impl Library {
    pub fn build(arguments: &[&str]) -> Self {
        // Every configuration writes the same unhashed copy of the library.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        // That variable makes Cargo build the dependencies again, which other tests are using.
        let folder = if unstable(arguments).is_some() { "unstable-library" } else { "library" };
        let output = Command::new(env!("CARGO"))
            .args(["rustc", "--package=timeit-core", "--lib", "--message-format=json", "--target-dir"])
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder))
            .args(target_flag())
            .args(arguments)
            .envs(unstable(arguments))
            .current_dir(ROOT)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let mut artifacts = messages(&output.stdout);
        artifacts.retain(|message| message["reason"] == "compiler-artifact");
        let artifact = |name| artifacts.iter().find(|artifact| artifact["target"]["name"] == name).unwrap();
        let files = artifact("timeit_core")["filenames"].as_array().unwrap();
        let metadata = files.iter().filter_map(Value::as_str).find(|file| file.ends_with(".rmeta")).unwrap();
        let macros =
            Path::new(artifact("timeit_macros")["filenames"][0].as_str().unwrap()).parent().unwrap().into();
        let packages = artifacts.iter().map(|artifact| artifact["target"]["name"].as_str().unwrap().into());
        Self { rlib: Path::new(metadata).with_extension("rlib"), macros, packages: packages.collect() }
    }

    pub fn compile(&self, source: &str) -> Program {
        self.compile_with("rustc", source, &[])
    }

    /// A `//! edition:` line chooses the edition, which is otherwise 2021.
    pub fn compile_with(&self, compiler: &str, source: &str, flags: &[&str]) -> Program {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        std::fs::write(folder.path().join("main.rs"), source).unwrap();
        let edition = source.lines().find_map(|line| line.strip_prefix("//! edition: ")).unwrap_or("2021");
        let output = Command::new(compiler)
            .args(["main.rs", "--error-format=json", "--edition", edition])
            .arg(format!("--extern=timeit_core={}", self.rlib.display()))
            .args(
                [self.rlib.parent().unwrap(), &self.macros]
                    .map(|at| format!("-Ldependency={}", at.display())),
            )
            .args(target_flag())
            .args(setting("TEST_LINKER").map(|linker| format!("-Clinker={linker}")))
            .args(flags)
            .envs(unstable(flags))
            .current_dir(&folder)
            .output()
            .unwrap();
        let mut diagnostics = messages(&output.stderr);
        diagnostics.retain(|message| message["spans"][0].is_object() || !output.status.success());
        Program { folder, diagnostics, compiles: output.status.success() }
    }
}

fn messages(lines: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(lines).into_iter().map(Result::unwrap).collect()
}

pub fn fixture(path: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join("tests/fixtures").join(path)).unwrap()
}

/// The source without the profiler, on the same lines.
pub fn plain(source: &str) -> String {
    const OURS: [&str; 3] = ["#[timeit_all]", "use timeit_core::timeit_all;", "extern crate timeit_core;"];
    source.lines().flat_map(|line| [if OURS.contains(&line.trim()) { "" } else { line }, "\n"]).collect()
}

pub struct Program {
    folder: TempDir,
    pub diagnostics: Vec<Value>,
    pub compiles: bool,
}

impl Program {
    /// What the compiler printed.
    pub fn rendered(&self) -> String {
        let located = self.diagnostics.iter().filter(|message| message["spans"][0].is_object());
        located.filter_map(|message| message["rendered"].as_str()).collect()
    }

    /// Each diagnostic's code, line and column.
    pub fn findings(&self) -> Vec<String> {
        let describe = |message: &Value| {
            let span = message["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
            Some(format!("{} at {}:{}", message["code"]["code"], span["line_start"], span["column_start"]))
        };
        let mut findings: Vec<_> = self.diagnostics.iter().filter_map(describe).collect();
        findings.sort();
        findings
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, settings: &[(&str, &str)]) -> Command {
        assert!(self.compiles, "{:#?}\n{}", self.diagnostics.first(), self.rendered());
        let program = self.path(if is_for_windows() { "main.exe" } else { "main" });
        let mut command = Command::new(setting("TEST_RUNNER").map_or(program.clone(), PathBuf::from));
        command.args(setting("TEST_RUNNER").map(|_| program));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TIMEIT"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.folder).env_remove("RUST_BACKTRACE").envs(settings.iter().copied());
        command
    }

    /// A run that hangs is killed, and has no code.
    pub fn run_or_kill(&self, settings: &[(&str, &str)]) -> Run {
        let mut child = self.command(settings).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn run(&self, settings: &[(&str, &str)]) -> Run {
        self.command(settings).output().unwrap().into()
    }

    /// Runs with `TIMEIT_OUTPUT` set, and reads the file.
    pub fn profile(&self, settings: &[(&str, &str)]) -> (Run, Profile) {
        let folder = TempDir::new().unwrap();
        let saved = folder.path().join("profile.json");
        let run = self.run(&[settings, &[("TIMEIT_OUTPUT", saved.to_str().unwrap())]].concat());
        let profile = Profile::load(saved).unwrap_or_else(|error| panic!("{error}\n{run:#?}"));
        (run, profile)
    }
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

/// The calls of the rows with this text, over all call paths.
pub fn calls(profile: &Profile, text: &str) -> u64 {
    profile.find(text).map(|row| row.calls()).sum()
}
