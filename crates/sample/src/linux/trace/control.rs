//! Stops and resumes traced threads. Signals are plain numbers here, since `nix` has no real-time ones.

use nix::libc::{self, c_int};
use nix::sys::ptrace::{self, Options, Request};
use nix::unistd::Pid;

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

/// A thread that has ended stays to be read until [`reap`] is called.
pub fn next_event() -> Option<(Pid, Event)> {
    let options = libc::WEXITED | libc::WSTOPPED | libc::WNOWAIT | libc::WNOHANG | libc::__WALL;
    // SAFETY: zeros are a valid `siginfo_t`, and the call fills in the fields that are read, or none.
    let (id, code) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_ALL, 0, &mut info, options);
        (info.si_pid(), info.si_code)
    };
    let thread = (id != 0).then(|| Pid::from_raw(id))?;
    // gVisor gives stops the wrong code. The request works only on a stopped thread.
    if code != libc::CLD_TRAPPED && ptrace::getevent(thread).is_err() {
        return Some((thread, Event::Ended));
    }
    // A thread that was killed just now may have no news yet, and is reported again when it has.
    let Some(status) = reap(thread) else { return next_event() };
    let event = match (libc::WSTOPSIG(status), status >> 16) {
        _ if !libc::WIFSTOPPED(status) => Event::Ended,
        (signal, 0) if signal == libc::SIGTRAP | 0x80 => Event::Call,
        (signal, 0) => Event::Signal(signal),
        (libc::SIGTRAP, libc::PTRACE_EVENT_STOP) => Event::Paused,
        (_, libc::PTRACE_EVENT_STOP) => Event::Suspended,
        (_, libc::PTRACE_EVENT_EXEC) => Event::Executed,
        _ => Event::Spawned,
    };
    Some((thread, event))
}

/// Takes the thread's news off the kernel's list, and returns its status.
pub fn reap(thread: Pid) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: the kernel writes only to `status`.
    (unsafe { libc::waitpid(thread.as_raw(), &mut status, libc::WNOHANG | libc::__WALL) } > 0)
        .then_some(status)
}

/// The process that sent the signal which a stopped thread is about to take.
pub fn sender(thread: Pid) -> Option<Pid> {
    // SAFETY: the kernel fills in the whole `siginfo_t`, and any bytes are a valid id.
    ptrace::getsiginfo(thread).ok().map(|info| Pid::from_raw(unsafe { info.si_pid() }))
}

pub fn is_thread_of(thread: Pid, process: Pid) -> bool {
    // SAFETY: it takes no pointer, and signal 0 is not sent.
    unsafe { libc::syscall(libc::SYS_tgkill, process.as_raw(), thread.as_raw(), 0) == 0 }
}

/// Has this thread woken on time, and given a processor at once even if the program is using it.
///
/// Since Linux 6.12, a thread with a shorter time slice preempts one with a longer. It gets no larger share for that.
pub fn ask_for_prompt_wakeups() -> std::io::Result<()> {
    const SHORTEST_SLICE_NS: u64 = 100_000;
    nix::sys::prctl::set_timerslack(1)?;
    // SAFETY: zeros are a valid `sched_attr`, and both calls stay within the size that they are given.
    let has_failed = unsafe {
        let mut settings: libc::sched_attr = std::mem::zeroed();
        libc::syscall(libc::SYS_sched_getattr, 0, &raw mut settings, size_of_val(&settings), 0) != 0 || {
            settings.sched_runtime = SHORTEST_SLICE_NS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const settings, 0) != 0
        }
    };
    if has_failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

/// Lets the thread go on as if it were not traced, or to its next system call's start or end.
pub fn resume(thread: Pid, event: Event, to_call: bool) {
    let request = match event {
        // It stays stopped, and tells us when it is continued.
        Event::Suspended => Request::PTRACE_LISTEN,
        _ if to_call => Request::PTRACE_SYSCALL,
        _ => Request::PTRACE_CONT,
    };
    send(request, thread, event);
}

/// Stops tracing a stopped thread.
pub fn detach(thread: Pid, event: Event) {
    send(Request::PTRACE_DETACH, thread, event);
}

fn send(request: Request, thread: Pid, event: Event) {
    let signal = if let Event::Signal(signal) = event { signal as usize } else { 0 };
    // SAFETY: these requests take no pointer. They fail only if the thread was killed, which is an event.
    unsafe { libc::ptrace(request as _, thread.as_raw(), 0usize, signal) };
}

/// Whether a signal waits for any thread of this stopped thread's process, and this one would take it.
pub fn has_shared_signal(thread: Pid) -> bool {
    /// The kernel's `ptrace_peeksiginfo_args`: where to start, flags, and how many to copy.
    #[repr(C)]
    struct Peek(u64, u32, i32);
    const SHARED: u32 = 1;
    const MOST: usize = 16;
    let (peek, mut blocked) = (Peek(0, SHARED, MOST as i32), 0u64);
    // SAFETY: zeros are a valid `siginfo_t`. The kernel reads `peek`, and writes no more than it is asked for.
    unsafe {
        let mut signals: [libc::siginfo_t; MOST] = std::mem::zeroed();
        let count =
            libc::ptrace(libc::PTRACE_PEEKSIGINFO, thread.as_raw(), &raw const peek, &raw mut signals);
        if count > 0 {
            libc::ptrace(libc::PTRACE_GETSIGMASK as _, thread.as_raw(), size_of::<u64>(), &raw mut blocked);
        }
        signals[..count.max(0) as usize].iter().any(|signal| blocked >> (signal.si_signo - 1) & 1 == 0)
    }
}
