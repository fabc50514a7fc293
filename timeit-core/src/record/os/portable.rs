//! Windows and other systems, through `std` and the C runtime.

use std::cell::Cell;
use std::ffi::CStr;

use super::Stream;

#[cfg(any(unix, windows))]
unsafe extern "C" {
    safe fn atexit(run: extern "C" fn()) -> std::ffi::c_int;
    fn getenv(name: *const std::ffi::c_char) -> *const std::ffi::c_char;
}

pub(crate) fn spawn(run: fn()) -> bool {
    super::super::internal(|| std::thread::Builder::new().name("timeit".into()).spawn(run).is_ok())
}

pub(crate) fn at_exit(_run: extern "C" fn()) {
    #[cfg(any(unix, windows))]
    atexit(_run);
}

/// # Safety
/// Nothing is required: there is no `fork` here.
pub(in super::super) unsafe fn at_fork(
    _: extern "C" fn(),
    _: unsafe extern "C" fn(),
    _: unsafe extern "C" fn(),
) {
}

/// Has `run` called when this thread ends, unless that is already under way.
pub(in super::super) fn at_thread_end(run: fn()) {
    struct AtEnd(Cell<fn()>);

    impl Drop for AtEnd {
        fn drop(&mut self) {
            self.0.get()();
        }
    }

    thread_local!(static AT_END: AtEnd = const { AtEnd(Cell::new(|| ())) });
    let _ = AT_END.try_with(|at_end| at_end.0.set(run));
}

/// Reads a setting without allocating. Case and surrounding space do not count.
#[cfg(any(unix, windows))]
pub(in super::super) fn variable_is(name: &CStr, word: &str) -> bool {
    // SAFETY: the result is null or a C string, in a copy of the environment that `std` leaves alone.
    unsafe {
        let value = getenv(name.as_ptr());
        !value.is_null()
            && CStr::from_ptr(value).to_bytes().trim_ascii().eq_ignore_ascii_case(word.as_bytes())
    }
}

#[cfg(not(any(unix, windows)))]
pub(in super::super) fn variable_is(_: &CStr, _: &str) -> bool {
    false
}

/// Writes through a second handle, since a thread may hold the lock of `std` at exit.
pub(crate) fn write_stderr(text: &str) {
    use std::io::Write;

    #[cfg(windows)]
    if !std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        use std::os::windows::io::AsHandle;
        let handle = std::io::stderr().as_handle().try_clone_to_owned();
        let _ = handle.and_then(|handle| std::fs::File::from(handle).write_all(text.as_bytes()));
        return;
    }
    // A console needs the conversion that `std` does, so write from a thread and wait only so long.
    let (text, (done, written)) = (text.to_owned(), std::sync::mpsc::channel());
    let write = move || done.send(std::io::stderr().write_all(text.as_bytes()));
    if std::thread::Builder::new().spawn(write).is_ok() {
        let _ = written.recv_timeout(std::time::Duration::from_secs(5));
    }
}

#[cfg(windows)]
pub(crate) fn terminal_width(stream: Stream) -> Option<usize> {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetConsoleScreenBufferInfo(console: RawHandle, info: *mut [i16; 11]) -> i32;
    }

    let console = match stream {
        Stream::Stdout => std::io::stdout().as_raw_handle(),
        Stream::Stderr => std::io::stderr().as_raw_handle(),
    };
    let mut info = [0; 11];
    // SAFETY: the call writes eleven 16-bit fields, and fails for a handle that is no console.
    let found = unsafe { GetConsoleScreenBufferInfo(console, &mut info) } != 0;
    let [.., left, _, right, _, _, _] = info;
    usize::try_from(right - left + 1).ok().filter(|_| found)
}

#[cfg(not(windows))]
pub(crate) fn terminal_width(_: Stream) -> Option<usize> {
    None
}
