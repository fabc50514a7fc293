//! Gives the program each signal once, as if this process were not in between.
//!
//! A signal to the process group reaches the program by itself, and one to this process alone must
//! be passed on. Nothing in a signal tells which it is. So an idle second process of the group, the
//! witness, is asked whether it got the signal too.

use std::collections::HashSet;
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use libc::{SIGABRT, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM};
use libc::{SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU};
use once_cell::sync::{Lazy, OnceCell};
use signal_hook::iterator::Signals;

pub const WITNESS_FLAG: &str = "--timeit-witness";

/// `timeout` and service managers signal this process first, and the others a moment later.
const GRACE: Duration = Duration::from_millis(50);

/// Whether the user can stop this process. One command may run Cargo twice.
static IS_OVER: Lazy<Arc<AtomicBool>> = Lazy::new(Arc::default);

/// Those that would end this process, apart from its own faults.
fn relayed() -> impl Iterator<Item = c_int> {
    let usual =
        [SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGVTALRM, SIGPROF];
    #[cfg(target_os = "linux")]
    let usual =
        usual.into_iter().chain([libc::SIGIO, libc::SIGPWR]).chain(libc::SIGRTMIN()..=libc::SIGRTMAX());
    usual.into_iter()
}

pub struct Relay {
    caught: Signals,
    witness: Child,
}

impl Relay {
    /// `told_to_stop` is set by the signals that ask a program to end.
    pub fn start(told_to_stop: &Arc<AtomicBool>) -> io::Result<Self> {
        let ignored = ignored_at_start();
        IS_OVER.store(false, Ordering::Relaxed);
        for signal in [SIGINT, SIGTERM].into_iter().filter(|signal| !ignored.contains(signal)) {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&IS_OVER))?;
        }
        // Under `nohup`, a hang-up asks for nothing.
        for signal in
            [SIGINT, SIGTERM, SIGQUIT].into_iter().chain((!ignored.contains(&SIGHUP)).then_some(SIGHUP))
        {
            signal_hook::flag::register(signal, Arc::clone(told_to_stop))?;
        }
        let mut witness = Command::new(std::env::current_exe()?);
        let witness =
            witness.arg(WITNESS_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut relay = Self { witness: witness.spawn()?, caught: Signals::new(relayed().chain([SIGCHLD]))? };
        // Once it answers, it is listening.
        relay.witnessed();
        Ok(relay)
    }

    pub fn until_the_end_of(&mut self, mut child: Child) -> io::Result<ExitStatus> {
        let mut shared = HashSet::new();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let mut signals: HashSet<_> = self.caught.wait().filter(|&signal| signal != SIGCHLD).collect();
            if signals.is_empty() {
                continue;
            }
            std::thread::sleep(GRACE);
            signals.extend(self.caught.pending().filter(|&signal| signal != SIGCHLD));
            shared.extend(self.witnessed());
            for signal in signals.into_iter().filter(|signal| !shared.remove(signal)) {
                // SAFETY: it takes no pointer, and the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as libc::pid_t, signal) };
            }
        }
    }

    /// The signals that the witness has got since it was last asked. A dead one has got none.
    fn witnessed(&mut self) -> Vec<c_int> {
        let (Some(questions), Some(answers)) = (&mut self.witness.stdin, &mut self.witness.stdout) else {
            return Vec::new();
        };
        let mut byte = [0];
        let _ = questions.write_all(&byte);
        let next =
            || answers.read_exact(&mut byte).ok().map(|()| byte[0].into()).filter(|&signal| signal != 0);
        std::iter::from_fn(next).collect()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        IS_OVER.store(true, Ordering::Relaxed);
        // This closes its input, which ends it.
        let _ = self.witness.wait();
    }
}

/// A caught signal is reset in a child, which should ignore what `nohup` or a shell had it ignore.
pub fn pass_on_ignored(command: &mut Command) {
    let ignored = ignored_at_start();
    // Without a closure the child is started without a `fork`, whose cost would count as the program's.
    if ignored.is_empty() {
        return;
    }
    // SAFETY: the closure only calls `signal`, which is safe between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            ignored.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_IGN));
            Ok(())
        })
    };
}

fn ignored_at_start() -> &'static [c_int] {
    static IGNORED: OnceCell<Vec<c_int>> = OnceCell::new();
    let is_ignored = |&signal: &c_int| {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    };
    IGNORED.get_or_init(|| relayed().filter(is_ignored).collect())
}

/// Answers each byte of its input with the numbers of the signals since the last, and a zero.
pub fn bear_witness() -> anyhow::Result<ExitCode> {
    let mut caught = Signals::new(relayed())?;
    while io::stdin().read_exact(&mut [0]).is_ok() {
        let answer: Vec<u8> = caught.pending().map(|signal| signal as u8).chain([0]).collect();
        io::stdout().write_all(&answer).and_then(|()| io::stdout().flush())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A shell stops its script only if this process dies of the signal too. A crash is not repeated,
/// since that would dump a core over the program's; the code that a shell gives for it is returned.
pub fn end_like(status: ExitStatus) -> i32 {
    let signal = status.signal().unwrap_or(0);
    if [SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM].contains(&signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    crate::messages::progress(format_args!("the program ended with {status}"));
    128 + signal
}
