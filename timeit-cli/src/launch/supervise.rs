//! Runs Cargo, outlives the signals that stop it, and ends as it did.

use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use once_cell::sync::Lazy;

use crate::project::cannot_run;

static TOLD_TO_STOP: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);

/// Whether a signal has asked for the end of a run, however the program then ended.
pub fn was_told_to_stop() -> bool {
    TOLD_TO_STOP.load(Ordering::Relaxed)
}

/// For one that went to the program alone.
pub fn note_request_to_stop() {
    TOLD_TO_STOP.store(true, Ordering::Relaxed);
}

#[cfg(unix)]
pub fn run(command: &mut Command) -> Result<ExitStatus> {
    let signals = super::signals::Relay::start(command, &TOLD_TO_STOP).context("cannot catch signals")?;
    let child = command.spawn().with_context(|| cannot_run(command))?;
    signals.until_the_end_of(child).context("cannot wait for Cargo")
}

/// The console gives Ctrl-C to every process on it, so this one only has to survive.
#[cfg(not(unix))]
pub fn run(command: &mut Command) -> Result<ExitStatus> {
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&TOLD_TO_STOP))
        .context("cannot catch signals")?;
    command.status().with_context(|| cannot_run(command))
}

pub fn was_killed_by_sandbox(_status: ExitStatus) -> bool {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::signal(&_status) == Some(libc::SIGSYS);
    #[cfg(not(unix))]
    false
}

pub fn end_like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    let code = status.code().unwrap_or_else(|| super::signals::end_like(status));
    #[cfg(not(unix))]
    let code = status.code().unwrap_or(1);
    std::process::exit(code)
}
