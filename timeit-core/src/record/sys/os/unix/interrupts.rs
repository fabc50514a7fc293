//! `SIGINT` and `SIGTERM`, in a program that would die of them.

use std::ffi::{CStr, c_int};
use std::os::fd::AsRawFd;
use std::{mem, ptr};

use super::signals::set_of;

const SIGNALS: [c_int; 2] = [libc::SIGINT, libc::SIGTERM];
const RETRY_NANOS: libc::c_long = 200_000;

pub type InterruptHandler = extern "C" fn(c_int);

/// Sets the action if one is given, and returns the one from before.
fn exchange(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: an action is plain data. A new one names the default, or a handler that suits its flags.
    unsafe {
        let mut former = mem::zeroed();
        libc::sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &mut former);
        former
    }
}

/// Replaces the handler `from` by `to`, and leaves any other alone.
fn replace(signal: c_int, from: libc::sighandler_t, to: libc::sighandler_t) {
    let mut action = exchange(signal, None);
    if action.sa_sigaction == from {
        // The program's own handlers must not run meanwhile, but a repeated signal may.
        action.sa_mask = set_of((1..=64).filter(|other| !SIGNALS.contains(other)));
        (action.sa_sigaction, action.sa_flags) = (to, libc::SA_RESTART | libc::SA_NODEFER);
        let former = exchange(signal, Some(&action));
        // Another thread has installed one just now.
        if former.sa_sigaction != from {
            exchange(signal, Some(&former));
        }
    }
}

/// Installs the handler where the action is the default one. The first process of a container ignores such signals.
pub fn catch_interrupts(handler: InterruptHandler) {
    if std::process::id() != 1 {
        SIGNALS.into_iter().for_each(|signal| replace(signal, libc::SIG_DFL, handler as usize));
    }
}

pub fn stop_catching_interrupts(handler: InterruptHandler) {
    SIGNALS.into_iter().for_each(|signal| replace(signal, handler as usize, libc::SIG_DFL));
}

pub fn is_installed(signal: c_int, handler: InterruptHandler) -> bool {
    exchange(signal, None).sa_sigaction == handler as usize
}

/// Has the signal come again in a moment, and tells whether it will.
pub fn send_again_soon(signal: c_int) -> bool {
    // SAFETY: all of these are plain data. The timer is used only once it has been made.
    unsafe {
        let (mut event, mut when, mut timer): (libc::sigevent, libc::itimerspec, libc::timer_t) =
            mem::zeroed();
        (event.sigev_notify, event.sigev_signo, when.it_value.tv_nsec) =
            (libc::SIGEV_SIGNAL, signal, RETRY_NANOS);
        libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0
            && libc::timer_settime(timer, 0, &when, ptr::null_mut()) == 0
    }
}

pub fn thread_id() -> c_int {
    // SAFETY: the call has no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) as c_int }
}

/// Sends the signal to each of the process's other threads. It does not allocate.
pub fn send_to_other_threads(signal: c_int) {
    /// Where a `linux_dirent64` has its own length, and its name.
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    let Ok(folder) = std::fs::File::open("/proc/self/task") else { return };
    let mut buffer = [0u8; 512];
    loop {
        // SAFETY: the kernel writes no more than the buffer's length.
        let filled = unsafe {
            libc::syscall(libc::SYS_getdents64, folder.as_raw_fd(), buffer.as_mut_ptr(), buffer.len())
        };
        let Ok(filled @ 1..) = usize::try_from(filled) else { return };
        let mut entries = &buffer[..filled];
        while !entries.is_empty() {
            let name = CStr::from_bytes_until_nul(&entries[NAME..]).ok();
            let thread = name.and_then(|name| name.to_str().ok()?.parse::<c_int>().ok());
            if let Some(thread) = thread.filter(|&thread| thread != thread_id()) {
                // SAFETY: the call takes no pointer.
                unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, signal) };
            }
            entries = &entries[u16::from_ne_bytes([entries[LENGTH], entries[LENGTH + 1]]).into()..];
        }
    }
}

/// Ends the process as the signal would have without a handler.
pub fn die_of(signal: c_int) {
    // SAFETY: the set is initialised, and the other calls take no pointer.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([signal]), ptr::null_mut());
        libc::raise(signal);
    }
}
