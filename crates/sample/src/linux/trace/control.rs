//! Stops and resumes traced threads. Signals are plain numbers here, since `nix` has no real-time ones.

use nix::libc::{self, c_int};
use nix::sys::ptrace::{self, Options};
use nix::unistd::Pid;
use rustix::process::{WaitOptions, wait};

/// Why a traced thread waits for us.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// We asked it to stop, or it is new, or it was continued.
    Paused,
    /// It is about to take this signal.
    Signal(c_int),
    /// Its process is stopped, as by Ctrl-Z.
    Suspended,
    /// It enters or leaves a system call, as [`resume`] asked.
    Call,
    /// It made a thread or a process, which is traced too.
    Spawned,
    Executed,
    Ended,
}

/// Begins to trace a process and all that it starts, without stopping it.
pub fn seize(process: Pid) -> nix::Result<()> {
    let spawns = Options::PTRACE_O_TRACECLONE | Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK;
    ptrace::seize(process, spawns | Options::PTRACE_O_TRACEEXEC | Options::PTRACE_O_TRACESYSGOOD)
}

pub fn next_event() -> Option<(Pid, Event)> {
    let (thread, status) = wait(WaitOptions::NOHANG).ok()??;
    let event = match (status.stopping_signal(), status.as_raw() >> 16) {
        (None, _) => Event::Ended,
        (Some(signal), 0) if signal == libc::SIGTRAP | 0x80 => Event::Call,
        (Some(signal), 0) => Event::Signal(signal),
        (Some(libc::SIGTRAP), libc::PTRACE_EVENT_STOP) => Event::Paused,
        (_, libc::PTRACE_EVENT_STOP) => Event::Suspended,
        (_, libc::PTRACE_EVENT_EXEC) => Event::Executed,
        _ => Event::Spawned,
    };
    Some((Pid::from_raw(thread.as_raw_pid()), event))
}

/// Lets the thread go on as if it were not traced, or to its next system call's start or end.
pub fn resume(thread: Pid, event: Event, to_call: bool) {
    let request = match event {
        // It stays stopped, and tells us when it is continued.
        Event::Suspended => libc::PTRACE_LISTEN,
        _ if to_call => libc::PTRACE_SYSCALL,
        _ => libc::PTRACE_CONT,
    };
    let signal = if let Event::Signal(signal) = event { signal as usize } else { 0 };
    // SAFETY: these requests take no pointer. They fail only if the thread was killed, which is an event.
    unsafe { libc::ptrace(request, thread.as_raw(), 0usize, signal) };
}

/// Whether a signal waits for any thread of this stopped thread's process.
pub fn has_shared_signal(thread: Pid) -> bool {
    /// The kernel's `ptrace_peeksiginfo_args`: where to start, flags, and how many to copy.
    #[repr(C)]
    struct Peek(u64, u32, i32);
    const SHARED: u32 = 1;
    let (peek, mut signal) = (Peek(0, SHARED, 1), std::mem::MaybeUninit::<libc::siginfo_t>::uninit());
    // SAFETY: the kernel reads `peek`, and writes at most the one `siginfo_t` that it asks for.
    unsafe {
        libc::ptrace(libc::PTRACE_PEEKSIGINFO, thread.as_raw(), &raw const peek, signal.as_mut_ptr()) > 0
    }
}
