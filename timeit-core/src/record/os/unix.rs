//! Unix, through libc: `std` would allocate, take locks that the program may hold, and use up thread ids.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

use super::Stream;

/// Starts a detached thread that takes none of the program's signals.
pub(crate) fn spawn(run: fn()) -> bool {
    extern "C" fn start(run: *mut c_void) -> *mut c_void {
        #[cfg(target_os = "linux")]
        // SAFETY: the name is a C string within the limit of 16 bytes.
        let _ = unsafe { libc::pthread_setname_np(libc::pthread_self(), c"timeit".as_ptr()) };
        // SAFETY: `spawn` passes a `fn()`.
        let run = unsafe { std::mem::transmute::<*mut c_void, fn()>(run) };
        run();
        ptr::null_mut()
    }

    let _inherited = Blocked::signals(None);
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised before they are used, and `start` suits its argument.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) != 0 {
            return false;
        }
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), 2 << 20);
        let status =
            libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), start, run as *mut c_void);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        status == 0
    }
}

/// Holds the calling thread's former signal mask.
struct Blocked(libc::sigset_t);

impl Blocked {
    /// Blocks one signal, or all.
    fn signals(signal: Option<libc::c_int>) -> Self {
        let mut former = signal_set(None);
        // SAFETY: both sets are initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signal_set(signal), &mut former) };
        Self(former)
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

fn signal_set(only: Option<libc::c_int>) -> libc::sigset_t {
    // SAFETY: a set is plain integers, and these calls only write to it.
    unsafe {
        let mut set = std::mem::zeroed();
        match only {
            Some(signal) => libc::sigemptyset(&mut set) | libc::sigaddset(&mut set, signal),
            None => libc::sigfillset(&mut set),
        };
        set
    }
}

pub(crate) fn at_exit(run: extern "C" fn()) {
    // SAFETY: `run` is a safe function that lasts as long as the program.
    unsafe { libc::atexit(run) };
}

/// # Safety
/// `parent` and `child` must be sound to call after `before`, on the same thread.
pub(in super::super) unsafe fn at_fork(
    before: extern "C" fn(),
    parent: unsafe extern "C" fn(),
    child: unsafe extern "C" fn(),
) {
    // SAFETY: `fork` calls them in the order that the caller allows.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}

/// Has `run` called when this thread ends. With glibc that is after the destructors of
/// thread-locals, so annotated code in them is recorded like any other.
pub(in super::super) fn at_thread_end(run: fn()) {
    extern "C" fn ended(run: *mut c_void) {
        // SAFETY: the key's value is always a `fn()`.
        let run = unsafe { std::mem::transmute::<*mut c_void, fn()>(run) };
        run();
    }

    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is writable, and `ended` suits the values that are set below.
        (unsafe { libc::pthread_key_create(&mut key, Some(ended)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key exists and is never deleted.
        unsafe { libc::pthread_setspecific(key, run as *const c_void) };
    }
}

/// Reads a setting without allocating. Case and surrounding space do not count.
pub(in super::super) fn variable_is(name: &CStr, word: &str) -> bool {
    // SAFETY: the result is null or a C string. Whoever changes the environment must see to it
    // that no other thread is reading.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        !value.is_null()
            && CStr::from_ptr(value).to_bytes().trim_ascii().eq_ignore_ascii_case(word.as_bytes())
    }
}

/// Writes without the lock of `std`, which a thread may hold at exit, and without raising `SIGPIPE`.
pub(crate) fn write_stderr(text: &str) {
    let _blocked = Blocked::signals(Some(libc::SIGPIPE));
    let (mut rest, mut stalls) = (text.as_bytes(), 0);
    while !rest.is_empty() && stalls < 1000 {
        // SAFETY: the pointer and length are those of a slice.
        let written = unsafe { libc::write(libc::STDERR_FILENO, rest.as_ptr().cast(), rest.len()) };
        match (usize::try_from(written), std::io::Error::last_os_error().raw_os_error()) {
            (Ok(count @ 1..), _) => rest = &rest[count..],
            (Err(_), Some(libc::EINTR | libc::EAGAIN)) => {
                stalls += 1;
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            (Err(_), Some(libc::EPIPE)) => return discard_sigpipe(),
            _ => return,
        }
    }
}

fn discard_sigpipe() {
    let mut pending = signal_set(None);
    // SAFETY: the sets are initialised, and `sigwait` returns at once for a pending signal.
    unsafe {
        if libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, libc::SIGPIPE) == 1 {
            libc::sigwait(&signal_set(Some(libc::SIGPIPE)), &mut 0);
        }
    }
}

pub(crate) fn terminal_width(stream: Stream) -> Option<usize> {
    let descriptor = match stream {
        Stream::Stdout => libc::STDOUT_FILENO,
        Stream::Stderr => libc::STDERR_FILENO,
    };
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request writes one `winsize`.
    let status = unsafe { libc::ioctl(descriptor, libc::TIOCGWINSZ, &raw mut size) };
    (status == 0 && size.ws_col > 0).then_some(size.ws_col.into())
}
