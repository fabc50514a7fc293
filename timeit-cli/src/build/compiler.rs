//! Runs the compiler, and holds back what it says for as long as another attempt may replace it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::plan::Plan;
use crate::project::cannot_run;

/// Tells the attribute that it sees a mirror, and where the names of the originals start.
const ORIGINAL_ROOT: &str = "TIMEIT_ORIGINAL_ROOT";

pub struct Attempt {
    pub status: ExitStatus,
    /// What it has said, unless that was passed on.
    held: Option<Vec<u8>>,
}

impl Attempt {
    pub fn of(call: &Invocation, plan: &Plan) -> Result<Self> {
        let mut command = command(plan, &call.programs)?;
        let mut file = None;
        if call.is_long {
            let file = file.insert(tempfile::NamedTempFile::new_in(&plan.folder)?);
            file.write_all(call.arguments.join("\n").as_bytes())?;
            command.arg(format!("@{}", file.path().display()));
        } else {
            command.args(&call.arguments);
        }
        command.env(ORIGINAL_ROOT, std::env::current_dir()?).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| cannot_run(&command))?;
        let mut held = Some(Vec::new());
        for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
            let mut line = line?;
            // Once its metadata is announced, Cargo starts on the crate's dependents.
            let is_final = line.ends_with(br#""emit":"metadata"}"#);
            line.push(b'\n');
            match &mut held {
                Some(earlier) if !is_final => earlier.extend(line),
                _ => std::io::stderr().write_all(&[held.take().unwrap_or_default(), line].concat())?,
            }
        }
        Ok(Self { status: child.wait()?, held })
    }

    /// The first error, if it failed and Cargo has heard nothing of it.
    pub fn error(&self) -> Option<String> {
        self.status.code().filter(|code| *code != 0)?;
        let text = String::from_utf8_lossy(self.held.as_ref()?);
        let mut notes = text.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let first = notes.find(|note| note["level"] == "error");
        Some(
            first
                .and_then(|note| note["message"].as_str().map(String::from))
                .unwrap_or(self.status.to_string()),
        )
    }

    /// Lets Cargo hear it.
    pub fn accept(self) -> Result<ExitStatus> {
        std::io::stderr().write_all(&self.held.unwrap_or_default())?;
        Ok(self.status)
    }
}

/// The words, behind the user's wrapper. The command inherits the descriptors of Cargo's jobserver.
pub fn command(plan: &Plan, words: &[std::ffi::OsString]) -> Result<Command> {
    let mut words =
        plan.wrapper.iter().map(|wrapper| wrapper.as_os_str()).chain(words.iter().map(|word| &**word));
    let mut command = Command::new(words.next().context("Cargo named no compiler")?);
    command.args(words);
    Ok(command)
}
