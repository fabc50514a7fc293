//! Signal masks, and what they tell about where a thread is.

use std::ffi::c_int;
use std::ptr;

/// Holds the calling thread's former signal mask.
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub(super) fn all() -> Self {
        let mut all = set_of([]);
        // SAFETY: the set is writable.
        unsafe { libc::sigfillset(&mut all) };
        Self::set(&all)
    }

    pub(super) fn set(signals: &libc::sigset_t) -> Self {
        let mut former = set_of([]);
        // SAFETY: both sets are initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut former) };
        Self(former)
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

pub(super) fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: a set is plain integers, and these calls only write to it.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn contains(set: &libc::sigset_t, signal: c_int) -> bool {
    // SAFETY: the set is initialised.
    unsafe { libc::sigismember(set, signal) == 1 }
}

pub(super) fn is_pending(signal: c_int) -> bool {
    let mut pending = set_of([]);
    // SAFETY: the set is writable.
    unsafe { libc::sigpending(&mut pending) == 0 && contains(&pending, signal) }
}

/// The signals that the program handles, each with its flags. A handler for one delivery only
/// has been reset by the time that it runs, but its flag stays.
fn handled() -> impl Iterator<Item = (c_int, c_int)> + Clone {
    (1..=64).filter_map(|signal| {
        // SAFETY: an action is plain data, which this call only fills in.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (libc::sigaction(signal, ptr::null(), &mut action) == 0).then_some(action)?
        };
        let has_handler = ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction);
        (has_handler || action.sa_flags & libc::SA_RESETHAND != 0).then_some((signal, action.sa_flags))
    })
}

/// A handler runs with its signal blocked, unless it asked otherwise.
pub fn may_be_in_signal_handler() -> bool {
    let mask = Blocked::set(&set_of([]));
    handled().any(|(signal, flags)| contains(&mask.0, signal) || flags & libc::SA_NODEFER != 0)
}

/// Keeps the program's handlers from running on this thread during `work`, at exit. Had `work` not
/// been done, the process would have ended before such a signal came, so one that comes stays blocked.
pub fn defer_handlers(work: impl FnOnce()) {
    const FAULTS: [c_int; 6] =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];
    let mut signals = handled().map(|(signal, _)| signal).filter(|signal| !FAULTS.contains(signal));
    let blocked = Blocked::set(&set_of(signals.clone()));
    work();
    if signals.any(is_pending) {
        std::mem::forget(blocked);
    }
}
