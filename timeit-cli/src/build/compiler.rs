//! Runs the compiler, and holds back what it says where another attempt may replace it.

use std::io::Write;
use std::process::{Command, ExitStatus, Output, Stdio};

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::plan::Plan;
use crate::project::cannot_run;

/// Tells the attribute that it sees a mirror, and where the names of the originals start.
const ORIGINAL_ROOT: &str = "TIMEIT_ORIGINAL_ROOT";

/// A call that has ended, of which Cargo has heard nothing. So Cargo has not started on the crate's dependents.
pub struct Attempt(Output);

impl Attempt {
    pub fn of(call: &Invocation, plan: &Plan) -> Result<Self> {
        run(call, plan, Stdio::piped()).map(Self)
    }

    fn errors(&self) -> impl Iterator<Item = serde_json::Value> {
        let notes = self.0.stderr.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
        notes.filter(|note: &serde_json::Value| note["level"] == "error")
    }

    /// The first error, or how the compiler ended, if it failed.
    pub fn error(&self) -> Option<String> {
        let message = self.errors().next().and_then(|note| note["message"].as_str().map(String::from));
        (!self.0.status.success()).then(|| message.unwrap_or(self.0.status.to_string()))
    }

    /// Whether the crate defines what `std` does too, as a program without `std` does its panic handler.
    pub fn clashes_with_std(&self) -> bool {
        self.errors().any(|note| note["code"]["code"] == "E0152")
    }

    /// Lets Cargo hear it.
    pub fn accept(self) -> Result<ExitStatus> {
        std::io::stderr().write_all(&self.0.stderr)?;
        Ok(self.0.status)
    }
}

/// Makes a call that nothing will replace.
pub fn status(call: &Invocation, plan: &Plan) -> Result<ExitStatus> {
    Ok(run(call, plan, Stdio::inherit())?.status)
}

fn run(call: &Invocation, plan: &Plan, messages: Stdio) -> Result<Output> {
    let mut command = command(plan, &call.programs)?;
    let mut file = None;
    if call.is_long {
        let file = file.insert(tempfile::NamedTempFile::new_in(&plan.folder)?);
        file.write_all(call.arguments.join("\n").as_bytes())?;
        command.arg(format!("@{}", file.path().display()));
    } else {
        command.args(&call.arguments);
    }
    command.env(ORIGINAL_ROOT, std::env::current_dir()?).stdin(Stdio::inherit()).stdout(Stdio::inherit());
    command.stderr(messages).output().with_context(|| cannot_run(&command))
}

/// The words, behind the user's wrapper. The command inherits the descriptors of Cargo's jobserver.
pub fn command(plan: &Plan, words: &[std::ffi::OsString]) -> Result<Command> {
    let mut words =
        plan.wrapper.iter().map(|wrapper| wrapper.as_os_str()).chain(words.iter().map(|word| &**word));
    let mut command = Command::new(words.next().context("Cargo named no compiler")?);
    command.args(words);
    Ok(command)
}
