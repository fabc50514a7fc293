//! A program as Cargo would start it, so that it can be started many times without Cargo.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use super::supervise;

/// The first argument of a process that has itself traced, and then becomes the program.
pub const SAMPLED_FLAG: &str = "--timeit-sampled";

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Program {
    /// The user's own, or none.
    runner: Vec<OsString>,
    file: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

impl Program {
    /// In this process's environment, as `command` would change it.
    pub(super) fn new(runner: &[OsString], file: &Path, command: &Command) -> Result<Self> {
        let mut environment: BTreeMap<_, _> = std::env::vars_os().collect();
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => environment.insert(name.into(), value.into()),
                None => environment.remove(name),
            };
        }
        Ok(Self {
            runner: runner.into(),
            file: std::path::absolute(file)?,
            environment: Vec::from_iter(environment),
        })
    }

    /// Without its arguments.
    pub fn command(&self) -> Command {
        self.behind(&[])
    }

    /// The same, traced by the sampler with this id.
    pub fn sampled_command(&self, sampler: u32) -> Result<Command> {
        let own = std::env::current_exe().context("cannot find this program's own file")?;
        Ok(self.behind(&[
            own.into(),
            SAMPLED_FLAG.into(),
            sampler.to_string().into(),
            self.file.clone().into(),
        ]))
    }

    fn behind(&self, front: &[OsString]) -> Command {
        let words = [front, &self.runner, &[self.file.clone().into()]].concat();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(self.environment.iter().cloned());
        command
    }
}

pub fn become_sampled(words: &[OsString]) -> Result<ExitCode> {
    let [sampler, file, first, arguments @ ..] = words else {
        bail!("{SAMPLED_FLAG} is for `cargo timeit` to call")
    };
    timeit_sample::enlist(sampler.to_string_lossy().parse()?, file.as_ref())?;
    supervise::hand_over_to(Command::new(first).args(arguments))
}
