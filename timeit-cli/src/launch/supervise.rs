//! Runs Cargo, outlives the signals that stop it, and ends as it did.

use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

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

pub fn run(command: &mut Command) -> Result<ExitStatus> {
    Supervisor::start()?.run(command)
}

/// While it lives, this process outlives the signals that stop a program.
pub struct Supervisor {
    #[cfg(unix)]
    signals: super::signals::Relay,
}

#[cfg(unix)]
impl Supervisor {
    pub fn start() -> Result<Self> {
        Ok(Self { signals: super::signals::Relay::start(&TOLD_TO_STOP).context("cannot catch signals")? })
    }

    pub fn run(&mut self, command: &mut Command) -> Result<ExitStatus> {
        super::signals::pass_on_ignored(command);
        let child = command.spawn().with_context(|| cannot_run(command))?;
        self.signals
            .until_the_end_of(child)
            .with_context(|| format!("cannot wait for {}", command.get_program().display()))
    }
}

/// The console gives Ctrl-C to every process on it, so this one only has to survive.
#[cfg(not(unix))]
impl Supervisor {
    pub fn start() -> Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&TOLD_TO_STOP))
            .context("cannot catch signals")?;
        Ok(Self {})
    }

    pub fn run(&mut self, command: &mut Command) -> Result<ExitStatus> {
        command.status().with_context(|| cannot_run(command))
    }
}

/// The processor time of all child processes that have been waited for, with theirs. Only Unix is asked.
pub fn children_cpu_time() -> Option<Duration> {
    #[cfg(unix)]
    {
        // SAFETY: zeros are a valid `rusage`, and the call only fills it in.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) == 0).then_some(usage)
        }?;
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        Some(duration(usage.ru_utime) + duration(usage.ru_stime))
    }
    #[cfg(not(unix))]
    None
}

/// Becomes the command, or else runs it and ends as it did.
pub fn hand_over_to(command: &mut Command) -> Result<ExitCode> {
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let status = run(command);
    status.map(end_like).with_context(|| cannot_run(command))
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
