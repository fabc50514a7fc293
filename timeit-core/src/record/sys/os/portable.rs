//! Windows and other systems, through `std` and the C runtime.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_void};

#[cfg(any(unix, windows))]
unsafe extern "C" {
    safe fn atexit(run: extern "C" fn()) -> std::ffi::c_int;
    fn getenv(name: *const std::ffi::c_char) -> *const std::ffi::c_char;
}

pub fn spawn(run: fn()) -> bool {
    std::thread::Builder::new().name("timeit".into()).spawn(run).is_ok()
}

pub fn wake_on_time() {}

pub fn at_exit(_run: extern "C" fn()) {
    #[cfg(any(unix, windows))]
    atexit(_run);
}

/// # Safety
/// Nothing is required: there is no `fork` here.
pub unsafe fn at_fork(_: extern "C" fn(), _: unsafe extern "C" fn(), _: unsafe extern "C" fn()) {}

pub fn may_be_in_signal_handler() -> bool {
    false
}

pub fn defer_handlers(work: impl FnOnce()) {
    work();
}

pub fn in_a_copy_of_the_process(_is_usable: fn() -> bool, _work: &dyn Fn()) -> Option<bool> {
    None
}

/// Makes `FreeLibrary` leave the module that holds this address in place.
#[cfg(windows)]
pub fn keep_loaded(address: *const c_void) -> bool {
    const PIN: u32 = 0x1;
    const FROM_ADDRESS: u32 = 0x4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut *mut c_void) -> i32;
    }
    // SAFETY: with `FROM_ADDRESS` the name is only compared, and the handle is writable.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address, &mut std::ptr::null_mut()) != 0 }
}

#[cfg(not(windows))]
pub fn keep_loaded(_: *const c_void) -> bool {
    false
}

/// Calls a function with a thread's value when that thread ends, unless that is already under way.
pub struct ThreadEnd(unsafe extern "C" fn(*mut c_void));

impl ThreadEnd {
    pub fn new(ended: unsafe extern "C" fn(*mut c_void)) -> Self {
        Self(ended)
    }

    /// # Safety
    /// The function must be sound to call with this value at the thread's end.
    pub unsafe fn set(&self, value: *const c_void) {
        struct AtEnd(Cell<Option<(ThreadEnd, *const c_void)>>);

        impl Drop for AtEnd {
            fn drop(&mut self) {
                if let Some((ThreadEnd(ended), value)) = self.0.take() {
                    // SAFETY: the caller of `set` promised it.
                    unsafe { ended(value.cast_mut()) }
                }
            }
        }

        thread_local!(static AT_END: AtEnd = const { AtEnd(Cell::new(None)) });
        let _ = AT_END.try_with(|at_end| at_end.0.set(Some((Self(self.0), value))));
    }
}

/// The name is empty if the thread has none.
pub fn with_thread_name<T>(read: impl FnOnce(&[u8]) -> T) -> T {
    // `current` panics late in a thread's end, when the handle is gone.
    let thread = std::panic::catch_unwind(std::thread::current);
    read(thread.as_ref().ok().and_then(|thread| thread.name()).unwrap_or_default().as_bytes())
}

/// Windows counts a thread's time in steps of 15 ms, which is too coarse for a line.
pub struct CpuClock;

impl CpuClock {
    pub const EXISTS: bool = false;

    pub const fn none() -> Self {
        Self
    }

    pub fn adopt(&self) {}

    pub fn nanos(&self) -> Option<u64> {
        None
    }
}

/// Reads a variable without allocating. It is empty if it is not set.
pub fn with_variable<T>(_name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    #[cfg(any(unix, windows))]
    // SAFETY: the result is null or a C string, in a copy of the environment that `std` leaves alone.
    if let Some(value) = unsafe { getenv(_name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) } {
        return read(value.to_bytes());
    }
    read(b"")
}

/// A copy that is never freed.
pub fn variable(name: &CStr) -> Option<&'static OsStr> {
    Some(std::env::var_os(name.to_str().ok()?)?.leak())
}

/// A copy that is never freed.
pub fn current_folder() -> Option<&'static OsStr> {
    Some(std::env::current_dir().ok()?.into_os_string().leak())
}

/// The program, even if this copy of the recorder is in a library.
pub fn own_file() -> Option<&'static OsStr> {
    Some(std::env::current_exe().ok()?.into_os_string().leak())
}

pub fn add_named_mapping(_: &CStr) -> bool {
    false
}

/// Writes through a second handle, since a thread may hold the lock of `std` at exit.
pub fn write_stderr(text: &str) {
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
pub fn terminal_width(stream: &impl std::os::windows::io::AsRawHandle) -> Option<usize> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetConsoleScreenBufferInfo(console: *mut c_void, info: *mut [i16; 11]) -> i32;
    }

    let mut info = [0; 11];
    // SAFETY: the call writes eleven 16-bit fields, and fails for a handle that is no console.
    let found = unsafe { GetConsoleScreenBufferInfo(stream.as_raw_handle(), &mut info) } != 0;
    let [.., left, _, right, _, _, _] = info;
    usize::try_from(right - left + 1).ok().filter(|_| found)
}

#[cfg(not(windows))]
pub fn terminal_width<S>(_: &S) -> Option<usize> {
    None
}
