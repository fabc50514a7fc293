//! Cargo calls this binary again in front of the compiler and of each program, to hide that it
//! builds a copy: paths, the working folder and the environment become the originals.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::arguments::CargoArguments;
use super::supervise;
use crate::copy::Mirror;
use crate::project::Project;
use crate::source::{ALLOCATOR_CFG, ROOT_VARIABLE};

/// Holds a [`Shim`] as JSON.
const VARIABLE: &str = "__TIMEIT_SHIM";
/// The first argument of a runner, before the platform. A compiler's is its path.
const RUNNER: &str = "--timeit-runner";
/// Made in the scratch folder once a program starts.
const STARTED: &str = "started";

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Shim {
    mirror: Mirror,
    home: PathBuf,
    scratch: PathBuf,
    times_doctests: bool,
    /// The user's own, which we stand in front of.
    wrapper: Option<PathBuf>,
    runners: BTreeMap<String, Vec<OsString>>,
    /// What the variables that we set for Cargo were before.
    former: BTreeMap<String, Option<OsString>>,
}

pub fn has_started(scratch: &Path) -> bool {
    scratch.join(STARTED).exists()
}

impl Shim {
    pub fn install(
        cargo: &mut Command,
        project: &Project,
        mirror: Mirror,
        scratch: &Path,
        arguments: &CargoArguments<'_>,
    ) -> Result<()> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        let config = cargo_config2::Config::load().context("cannot read Cargo's configuration")?;
        let mut runners = BTreeMap::new();
        for platform in config.build_target_for_config(arguments.values("--target"))? {
            let name = platform.triple().replace("host-tuple", config.host_triple()?);
            set_runner(cargo, &name, &program.to_string_lossy());
            let theirs = config
                .runner(&*name)?
                .map(|runner| std::iter::once(runner.path.into()).chain(runner.args).collect());
            runners.insert(name, theirs.unwrap_or_default());
        }
        cargo.env("RUSTC_WRAPPER", program).env(ROOT_VARIABLE, &project.root);
        // Build scripts and macros may call timed code.
        cargo.env("TIMEIT", "off");
        let names = cargo.get_envs().filter_map(|(name, _)| name.to_str()).chain([VARIABLE]);
        let shim = Self {
            mirror,
            home: dunce::canonicalize(project.home())?,
            scratch: scratch.into(),
            times_doctests: arguments.has(&["--doc"]),
            wrapper: config.build.rustc_wrapper.clone(),
            runners,
            former: names.map(|name| (name.into(), std::env::var_os(name))).collect(),
        };
        cargo.env(VARIABLE, serde_json::to_string(&shim)?);
        Ok(())
    }

    /// The one that Cargo has called, if it has.
    pub fn current() -> Option<Self> {
        serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()
    }

    pub fn execute(&self, arguments: &[OsString]) -> Result<ExitCode> {
        match arguments {
            [first, platform, program @ ..] if first == RUNNER => {
                self.run(&platform.to_string_lossy(), program)
            }
            _ => self.compile(arguments),
        }
    }

    /// The words as a command, which sees the original manifest.
    fn command<'a>(&self, mut words: impl Iterator<Item = &'a OsString>) -> Result<Command> {
        let mut command = Command::new(words.next().context("Cargo named no program")?);
        command.args(words);
        for name in ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH"] {
            command.envs(self.original_in(name).map(|original| (name, original)));
        }
        Ok(command)
    }

    fn original_in(&self, variable: &str) -> Option<PathBuf> {
        self.mirror.original_of(std::env::var_os(variable)?.as_ref())
    }

    fn original_folder(&self) -> Option<PathBuf> {
        self.mirror.original_of(&std::env::current_dir().ok()?)
    }

    fn run(&self, platform: &str, program: &[OsString]) -> Result<ExitCode> {
        let current = std::env::current_dir()?;
        let mut program = program.to_vec();
        let file = current.join(program.first().context("Cargo named no program")?);
        let is_doctest = !dunce::canonicalize(&file)?.starts_with(&self.home);
        let folder = self.original_folder();
        if folder.is_some() {
            program[0] = file.into();
        }
        let mut command = self.command(self.runners.get(platform).into_iter().flatten().chain(&program))?;
        command.current_dir(folder.unwrap_or(current));
        for (name, former) in &self.former {
            match former {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        // The time keeps apart processes that get the same id.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        command.env("TIMEIT_OUTPUT", self.scratch.join(format!("{now}-%p.json")));
        if std::env::var_os("TIMEIT_EVERY").is_none_or(|period| period.is_empty()) {
            command.env("TIMEIT_EVERY", "1s");
        }
        // A doctest has no counting allocator, and would cost the whole run its memory figures.
        if is_doctest && !self.times_doctests {
            command.env("TIMEIT", "off");
        }
        let marker = self.scratch.join(STARTED);
        std::fs::write(&marker, "").with_context(|| format!("cannot write {}", marker.display()))?;
        become_program(command)
    }

    fn compile(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let wrapper = self.wrapper.clone().map(OsString::from);
        let command = |arguments: &[OsString]| self.command(wrapper.iter().chain(arguments));
        // Others are remote packages, and the probes of Cargo and of build scripts.
        let name = std::env::var("CARGO_CRATE_NAME")
            .ok()
            .filter(|_| self.original_in("CARGO_MANIFEST_DIR").is_some());
        let Some(name) = name else { return become_program(command(arguments)?) };
        let has = |words: &[&str]| arguments.windows(words.len()).any(|window| window == words);

        if name.starts_with("build_script_") || has(&["--extern", "proc_macro"]) {
            // These cannot use the library, yet may include a timed file.
            let original =
                |word: &OsString| self.mirror.original_of(word.as_ref()).map_or(word.clone(), Into::into);
            let mut command = command(&arguments.iter().map(original).collect::<Vec<_>>())?;
            command.current_dir(self.original_folder().unwrap_or(".".into()));
            return become_program(command);
        }
        let of_copy = || {
            let mut command = command(arguments)?;
            let Mirror { originals, copies } = &self.mirror;
            command.arg(format!("--remap-path-prefix={}={}", copies.display(), originals.display()));
            command.arg(format!("--check-cfg=cfg({ALLOCATOR_CFG}, values(any()))"));
            // A denied lint, such as an unused dependency, must not fail on what we added.
            if !arguments.iter().any(|word| word.to_string_lossy().starts_with("--cap-lints")) {
                command.arg("--cap-lints=warn");
            }
            anyhow::Ok(command)
        };
        // A test without a harness has neither `--test` nor a crate type.
        if has(&["--crate-type", "bin"]) || !has(&["--crate-type"]) {
            // Only the compiler knows whether there is an allocator already: it may be behind a
            // `cfg`, or in a dependency.
            let mut first = of_copy()?;
            first.arg(format!("--cfg={ALLOCATOR_CFG}={name:?}")).stdout(Stdio::inherit());
            let output = first.output().with_context(|| cannot_run(&first))?;
            if output.status.success()
                || !String::from_utf8_lossy(&output.stderr).contains("global allocator")
            {
                std::io::stderr().write_all(&output.stderr)?;
                return Ok(supervise::end_like(output.status));
            }
        }
        become_program(of_copy()?)
    }
}

/// The variable overrides a configured runner of any form, but is split at spaces.
fn set_runner(cargo: &mut Command, platform: &str, program: &str) {
    let words = [program, RUNNER, platform];
    if program.contains(char::is_whitespace) {
        let (key, list) = (toml_edit::Key::new(platform), toml_edit::Array::from_iter(words));
        cargo.arg("--config").arg(format!("target.{key}.runner={list}"));
    } else {
        let key = platform.to_uppercase().replace(['-', '.'], "_");
        cargo.env(format!("CARGO_TARGET_{key}_RUNNER"), words.join(" "));
    }
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

fn become_program(mut command: Command) -> Result<ExitCode> {
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let status = supervise::run(&mut command, || {});
    status.map(supervise::end_like).with_context(|| cannot_run(&command))
}
