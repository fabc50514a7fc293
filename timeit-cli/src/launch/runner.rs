//! Cargo calls this program in front of each one that it runs. That takes back what was set for
//! the build, and tells the program where to save.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use super::program::Program;
use super::supervise;
use crate::project::{Action, Config};

/// The first argument of a runner. The run's folder is in the variable.
pub const FLAG: &str = "--timeit-runner";
const VARIABLE: &str = "__TIMEIT_RUNNER";
/// Files in the run's folder. The first holds a [`Runner`], and the second is made once a program starts.
const ORDERS: &str = "runner";
const STARTED: &str = "started";

/// How the programs of a run are started.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Programs {
    pub action: Action,
    /// Where they were built.
    pub build: PathBuf,
    pub times_doctests: bool,
    /// Added to their environment.
    pub variables: Vec<(String, OsString)>,
    /// The id of the sampler that traces them. Any probes of their own are then switched off.
    pub sampler: Option<u32>,
    /// If given, the program is not started, and this file gets it as a [`Program`].
    pub description: Option<PathBuf>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Runner {
    programs: Programs,
    /// The user's own for each platform, which this one stands in front of.
    theirs: Vec<Vec<OsString>>,
    /// What the variables that were set for Cargo were before.
    former: BTreeMap<String, Option<OsString>>,
}

pub fn has_started(run: &Path) -> bool {
    run.join(STARTED).exists()
}

impl Programs {
    /// Call it after all else that sets a variable or `--config` for `cargo`.
    pub fn install(self, cargo: &mut Command, config: &Config, run: &Path) -> Result<()> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        let mut theirs = Vec::new();
        for (index, platform) in config.platforms().iter().enumerate() {
            theirs.push(config.runner(platform)?);
            config.replace_runner(cargo, platform, &[&program.to_string_lossy(), FLAG, &index.to_string()]);
        }
        cargo.env(VARIABLE, run);
        let names = cargo.get_envs().filter_map(|(name, _)| name.to_str());
        let former = names.map(|name| (name.into(), std::env::var_os(name))).collect();
        let (file, runner) = (run.join(ORDERS), Runner { programs: self, theirs, former });
        std::fs::write(&file, serde_json::to_vec(&runner)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Whether the program is one whose rows belong in the report.
    fn wants(&self, program: &Path, arguments: &[OsString]) -> bool {
        // A doctest has no counting allocator, and would cost the whole run its memory figures.
        let is_doctest = !dunce::canonicalize(program).is_ok_and(|real| real.starts_with(&self.build));
        let is_listing =
            self.action == Action::Nextest && arguments.first().is_some_and(|first| first == "--list");
        !is_listing && (!is_doctest || self.times_doctests)
    }
}

pub fn execute(words: &[OsString]) -> Result<ExitCode> {
    let ([platform, program, arguments @ ..], Some(run)) =
        (words, std::env::var_os(VARIABLE).map(PathBuf::from))
    else {
        bail!("{FLAG} is for Cargo to call, during a run")
    };
    let orders =
        std::fs::read(run.join(ORDERS)).with_context(|| format!("the run in {} has ended", run.display()))?;
    let Runner { programs, mut theirs, former } = serde_json::from_slice(&orders)?;

    let mut words = std::mem::take(
        theirs.get_mut(platform.to_string_lossy().parse::<usize>()?).context("no such platform")?,
    );
    words.push(program.clone());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(arguments);
    for (name, value) in former {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.envs(programs.variables.iter().cloned());
    // The command writes those files, from the sum of all processes.
    command.env_remove("TIMEIT_OUTPUT");
    if let Some(file) = &programs.description {
        let program = Program::new(&words[..words.len() - 1], program.as_ref(), &command)?;
        std::fs::write(file, serde_json::to_vec(&program)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let is_wanted = programs.wants(program.as_ref(), arguments);
    if !is_wanted || programs.sampler.is_some() {
        command.env("TIMEIT", "off");
    }
    if let Some(sampler) = programs.sampler.filter(|_| is_wanted) {
        timeit_sample::enlist(sampler, program.as_ref())?;
    }
    let marker = run.join(STARTED);
    std::fs::write(&marker, "").with_context(|| format!("cannot write {}", marker.display()))?;
    supervise::hand_over_to(&mut command)
}
