//! A scratch folder to run the binary in, with a copy of a fixture or with made-up profiles.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use timeit_profile::Profile;
use walkdir::WalkDir;

pub struct Sandbox {
    /// Where commands run.
    pub current: PathBuf,
    pub root: PathBuf,
    _folder: tempfile::TempDir,
    /// Fixtures share a target folder, and take turns.
    turn: Option<File>,
}

pub const RUN: &str = "run --profile dev";

pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli")
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("with spaces é").tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        Self { current: root.clone(), root, _folder: folder, turn: None }
    }

    /// For a project that the test writes.
    pub fn building() -> Self {
        let mut sandbox = Self::new();
        fs::create_dir_all(target()).unwrap();
        sandbox.turn.insert(File::create(target().join("turn")).unwrap()).lock().unwrap();
        sandbox
    }

    pub fn of(fixture: &str) -> Self {
        let sandbox = Self::building();
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
        for entry in WalkDir::new(&from).min_depth(1) {
            let path = entry.unwrap().into_path();
            let to = sandbox.root.join(path.strip_prefix(&from).unwrap());
            if path.is_dir() { fs::create_dir(to) } else { fs::copy(path, to).map(drop) }.unwrap();
        }
        sandbox
    }

    pub fn within(mut self, folder: &str) -> Self {
        self.current = self.root.join(folder);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.current.join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes the manifest of a package that is named after its folder, or `app`, and one of its files.
    pub fn package(&self, folder: &str, more: &str, file: &str, code: &str) {
        let name = if folder == "." { "app" } else { folder };
        let manifest = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{more}");
        self.write(&format!("{folder}/Cargo.toml"), manifest);
        self.write(&format!("{folder}/src/{file}"), code);
    }

    pub fn host(&self) -> String {
        Outcome::of(&mut self.program("rustc", "--print host-tuple")).stdout.trim().into()
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    pub fn program(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.current);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TIMEIT")) {
            command.env_remove(name);
        }
        command.env_remove("RUSTFLAGS").env_remove("RUSTC_WRAPPER").env("CARGO_TERM_COLOR", "never");
        // Building this test has downloaded all that the library needs.
        command.env("CARGO_TARGET_DIR", target()).env("CARGO_NET_OFFLINE", "true");
        // Most tests read exact calls. A flag wins over this.
        command.env("TIMEIT_METHOD", "probes");
        command.env("XDG_CACHE_HOME", target().with_extension("cache"));
        // A test run in the background, or under `nohup`, would pass on ignored signals.
        #[cfg(unix)]
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_cargo-timeit"), &format!("timeit {arguments}"))
    }

    pub fn timeit(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Runs a command that must succeed and leave the project as it was, and loads what it saved.
    pub fn profile(&self, arguments: &str) -> (Outcome, Profile) {
        let before = self.contents();
        let outcome = self.timeit(arguments).ended_with(0);
        let mut after = self.contents();
        // Cargo writes a lock file where there is none.
        after.retain(|path, _| before.contains_key(path) || !path.ends_with("Cargo.lock"));
        assert_eq!(after, before, "the project was changed");
        let profile = outcome.saved(self);
        (outcome, profile)
    }

    pub fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = WalkDir::new(&self.root).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let entries = self.turn.iter().flat_map(|_| target().join("timeit").read_dir()).flatten().flatten();
        for entry in entries
            .filter(|entry| !["probes", "sampled", "counted"].iter().any(|name| entry.file_name() == *name))
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ended_with(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "{text:?} in:\n{}", self.stderr);
        self
    }

    /// The packages that Cargo compiled, sorted.
    pub fn compiled(&self) -> Vec<&str> {
        let lines = self.stderr.lines().filter_map(|line| line.trim().strip_prefix("Compiling "));
        let mut names: Vec<_> = lines.filter_map(|line| line.split(' ').next()).collect();
        names.sort();
        names
    }

    /// The profile that the printed `show` command names.
    #[track_caller]
    pub fn saved(&self, sandbox: &Sandbox) -> Profile {
        let Some((_, rest)) = self.stderr.split_once("cargo timeit show ") else { panic!("{}", self.stderr) };
        Profile::load(sandbox.path(&shlex::split(rest.lines().next().unwrap()).unwrap()[0])).unwrap()
    }
}

pub fn calls(profile: &Profile, name: &str) -> u64 {
    profile.find(name).map(|row| row.calls()).sum()
}

/// The timed functions, sorted.
pub fn functions(profile: &Profile) -> Vec<&str> {
    let rows = profile.rows().filter(|row| row.kind() == timeit_profile::Kind::Function);
    rows.map(|row| row.function()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A row whose totals are `millis` ms, and as many allocations of 1 KiB.
pub fn row(parent: Option<usize>, function: &str, line: u32, text: &str, millis: u64) -> Value {
    let kind = if text.starts_with("fn ") { "function" } else { "statement" };
    json!({
        "parent": parent, "kind": kind, "function": function, "file": "app.rs", "line": line, "column": 1,
        "text": text, "calls": 1, "time_ns": millis * 1_000_000, "allocs": millis, "alloc_bytes": millis * 1024,
    })
}

pub fn saved(rows: Vec<Value>) -> String {
    let mut profile = json!({"format": "timeit-profile", "version": 1, "wall_ns": 1_000_000_000});
    (profile["threads"], profile["sections"]) = (json!([{"name": "main"}]), rows.into());
    profile.to_string()
}

pub const SOURCE: &str = "fn main() {\n    load();\n    solve();\n}\nfn solve() {\n    step();\n}\n";

/// The profile of `SOURCE`, moved down by `shift` lines: 30 ms in `load();` and `step` ms in `step();`.
pub fn sample(shift: u32, step: u64) -> String {
    saved(vec![
        row(None, "app::main", 1 + shift, "fn main()", 30 + step),
        row(Some(0), "app::main", 2 + shift, "load();", 30),
        row(Some(0), "app::main", 3 + shift, "solve();", step),
        row(Some(2), "app::solve", 5 + shift, "fn solve()", step),
        row(Some(3), "app::solve", 6 + shift, "step();", step),
    ])
}

/// With `app.rs`, and `app.json` in which it took 100 ms.
pub fn with_sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.rs", SOURCE);
    sandbox.write("app.json", sample(0, 70));
    sandbox
}

/// Each line, with one space between its words.
pub fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}
