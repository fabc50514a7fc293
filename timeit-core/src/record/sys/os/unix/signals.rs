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

/// False only if the thread is known to be outside any handler.
pub fn may_be_in_signal_handler() -> bool {
    mask_allows_a_handler() && has_signal_frame() != Some(false)
}

pub fn is_surely_in_signal_handler() -> bool {
    let _kept = super::error::KeptError::new();
    mask_allows_a_handler() && has_signal_frame() == Some(true)
}

/// A handler runs with its signal blocked, unless it asked otherwise. But a program may also block it itself.
fn mask_allows_a_handler() -> bool {
    let mask = Blocked::set(&set_of([]));
    handled().any(|(signal, flags)| contains(&mask.0, signal) || flags & libc::SA_NODEFER != 0)
}

/// Whether a signal has interrupted any of this thread's callers. `None` if the unwinder, which panics use
/// too, stops short of the outermost one.
#[cfg(all(target_os = "linux", not(target_arch = "arm")))]
fn has_signal_frame() -> Option<bool> {
    use std::ffi::c_void;

    type Visit = unsafe extern "C" fn(*mut c_void, &mut Option<bool>) -> c_int;
    unsafe extern "C" {
        #[expect(improper_ctypes, reason = "the unwinder only passes the answer on")]
        fn _Unwind_Backtrace(visit: Visit, answer: &mut Option<bool>) -> c_int;
        fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: &mut c_int) -> usize;
    }
    unsafe extern "C" fn visit(frame: *mut c_void, answer: &mut Option<bool>) -> c_int {
        let mut was_interrupted = 0;
        // SAFETY: the unwinder passes a frame.
        let address = unsafe { _Unwind_GetIPInfo(frame, &mut was_interrupted) };
        // The outermost function is marked as having no caller, whose address is then given as zero.
        *answer = (was_interrupted != 0 || address == 0).then_some(was_interrupted != 0);
        // Anything but zero ends the walk.
        answer.is_some().into()
    }
    let mut answer = None;
    // SAFETY: `visit` suits its argument, and does not unwind.
    unsafe { _Unwind_Backtrace(visit, &mut answer) };
    answer
}

#[cfg(not(all(target_os = "linux", not(target_arch = "arm"))))]
fn has_signal_frame() -> Option<bool> {
    None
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

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
fn a_handler_is_told_from_code_that_only_could_be_one() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    static WAS_FOUND: AtomicBool = AtomicBool::new(false);
    extern "C" fn handle(_: c_int) {
        WAS_FOUND.store(may_be_in_signal_handler() && is_surely_in_signal_handler(), Relaxed);
    }
    for flags in [0, libc::SA_NODEFER] {
        // SAFETY: an action is plain data, and nothing else in the tests uses this signal.
        unsafe {
            let action = libc::sigaction {
                sa_sigaction: handle as *const () as usize,
                sa_flags: flags,
                ..std::mem::zeroed()
            };
            libc::sigaction(libc::SIGUSR2, &action, ptr::null_mut());
            libc::raise(libc::SIGUSR2);
        }
        assert!(WAS_FOUND.swap(false, Relaxed) && !may_be_in_signal_handler());
        let _blocked = Blocked::all();
        assert!(mask_allows_a_handler() && !may_be_in_signal_handler());
    }
}
