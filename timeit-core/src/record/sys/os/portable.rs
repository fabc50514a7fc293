//! Any other system, through `std`. A Unix build that records nothing has this too, and so needs no `libc`.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_void};
use std::io::Write;

pub use super::absent::*;

pub fn spawn(run: fn()) -> bool {
    std::thread::Builder::new().name("timeit".into()).spawn(run).is_ok()
}

pub fn at_exit(_: extern "C" fn()) {}

pub fn keep_loaded(_: *const c_void) -> bool {
    false
}

thread_local!(static AT_END: AtEnd = const { AtEnd(Cell::new(None)) });

struct AtEnd(Cell<Option<(ThreadEnd, *const c_void)>>);

impl Drop for AtEnd {
    fn drop(&mut self) {
        if let Some((ThreadEnd(ended), value)) = self.0.take() {
            // SAFETY: the caller of `set` promised it.
            unsafe { ended(value.cast_mut()) }
        }
    }
}

/// Calls a function with a thread's value when that thread ends, unless that is already under way.
#[derive(Clone, Copy)]
pub struct ThreadEnd(unsafe extern "C" fn(*mut c_void));

impl ThreadEnd {
    pub fn new(ended: unsafe extern "C" fn(*mut c_void)) -> Self {
        Self(ended)
    }

    /// Null if the thread has none.
    pub fn get(&self) -> *const c_void {
        AT_END.try_with(|at_end| at_end.0.get()).ok().flatten().map_or(std::ptr::null(), |(_, value)| value)
    }

    /// # Safety
    /// The function must be sound to call with this value at the thread's end.
    pub unsafe fn set(&self, value: *const c_void) {
        let _ = AT_END.try_with(|at_end| at_end.0.set(Some((*self, value))));
    }
}

/// The name is empty if the thread has none.
pub fn with_thread_name<T>(read: impl FnOnce(&[u8]) -> T) -> T {
    // `current` panics late in a thread's end, when the handle is gone.
    let thread = std::panic::catch_unwind(std::thread::current);
    read(thread.as_ref().ok().and_then(|thread| thread.name()).unwrap_or_default().as_bytes())
}

pub struct KeptError;

impl KeptError {
    pub fn new() -> Self {
        Self
    }
}

/// `std` cannot read a variable without allocating, so every one is empty.
pub fn with_variable<T>(_: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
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

pub fn write_stderr(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn terminal_width<S>(_: &S) -> Option<usize> {
    None
}
