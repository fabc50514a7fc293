//! Runs Cargo, outlives the signals that stop it, and ends as it did.

use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};

const POLL: Duration = Duration::from_millis(20);

/// Calls `meanwhile` now and then.
pub fn run(command: &mut Command, mut meanwhile: impl FnMut()) -> Result<ExitStatus> {
    let mut signals = os::Signals::catch().context("cannot catch signals")?;
    let mut child =
        command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    loop {
        if let Some(status) = child.try_wait().context("cannot wait for Cargo")? {
            signals.release();
            return Ok(status);
        }
        signals.pass_on(&child);
        meanwhile();
        std::thread::sleep(POLL);
    }
}

pub fn why_nothing(status: ExitStatus) -> &'static str {
    match status.code() {
        Some(_) => "nothing was recorded: no selected function ran. `cargo timeit list` shows them",
        None => "nothing was recorded before the program was stopped; TIMEIT_EVERY sets how often it saves",
    }
}

pub fn end_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or_else(|| os::end_by_signal(status)))
}

#[cfg(unix)]
mod os {
    use std::os::unix::process::ExitStatusExt;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    use super::{Child, ExitStatus};

    const STOPS: [i32; 2] = [SIGINT, SIGTERM];

    pub struct Signals {
        caught: SignalsInfo<WithOrigin>,
        is_released: Arc<AtomicBool>,
    }

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            let is_released = Arc::<AtomicBool>::default();
            for signal in STOPS {
                signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_released))?;
            }
            Ok(Self { caught: SignalsInfo::new(STOPS)?, is_released })
        }

        /// The terminal's signals reach the program by themselves; another process's may not.
        pub fn pass_on(&mut self, child: &Child) {
            let sent =
                self.caught.pending().filter(|origin| origin.process.is_some_and(|sender| sender.pid != 0));
            for signal in sent.filter_map(|origin| Signal::from_named_raw(origin.signal)) {
                // It may just have ended.
                let _ = kill_process(Pid::from_child(child), signal);
            }
        }

        /// From now on they stop this process again.
        pub fn release(self) {
            self.is_released.store(true, Ordering::Relaxed);
        }
    }

    /// A shell stops its script only if we die of the signal too. A crash is not repeated, since
    /// that would dump our core over the program's.
    pub fn end_by_signal(status: ExitStatus) -> i32 {
        let signal = status.signal().unwrap_or(0);
        if STOPS.contains(&signal) || signal == SIGHUP {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        crate::messages::progress(format_args!("the program ended with {status}"));
        128 + signal
    }
}

#[cfg(not(unix))]
mod os {
    use std::sync::Arc;

    use super::{Child, ExitStatus};

    /// The console gives Ctrl-C to every process on it, so this one only has to survive.
    pub struct Signals;

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map(|_| Self)
        }

        pub fn pass_on(&mut self, _: &Child) {}

        pub fn release(self) {}
    }

    pub fn end_by_signal(_: ExitStatus) -> i32 {
        1
    }
}
