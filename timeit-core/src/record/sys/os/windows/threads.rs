//! Threads: starting one, its name, and its last error.

use std::ffi::c_void;
use std::ptr;

use super::api::{self, Handle};
use super::ending;

/// Starts a detached thread.
pub fn spawn(run: fn()) -> bool {
    extern "system" fn start(run: *mut c_void) -> u32 {
        ending::leave_thread_uncounted();
        // SAFETY: `spawn` passes a `fn()`.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(run)() };
        0
    }

    const SIZE_IS_RESERVED: u32 = 0x1_0000;
    // SAFETY: `start` suits its argument, and the handle is closed once.
    unsafe {
        let thread = api::CreateThread(
            ptr::null(),
            2 << 20,
            start,
            run as *mut c_void,
            SIZE_IS_RESERVED,
            ptr::null_mut(),
        );
        if !thread.is_null() {
            api::CloseHandle(thread);
        }
        !thread.is_null()
    }
}

/// The name is empty if the thread has none. `std` tells the system each name, and calls the first thread `main`.
pub fn with_thread_name<T>(read: impl FnOnce(&[u8]) -> T) -> T {
    type Describe = unsafe extern "system" fn(Handle, *mut *mut u16) -> i32;
    let (mut buffer, mut wide) = ([0; 256], ptr::null_mut());
    // SAFETY: the function has this type where it exists, and gives a string that ends with a zero and is ours to free.
    let name = unsafe {
        // The first releases of Windows 10 do not have it.
        let found = api::GetProcAddress(
            api::GetModuleHandleA(c"kernelbase".as_ptr()),
            c"GetThreadDescription".as_ptr(),
        );
        let describe = std::mem::transmute::<*const c_void, Option<Describe>>(found);
        if describe.is_none_or(|describe| describe(api::GetCurrentThread(), &mut wide) < 0) {
            return read(b"");
        }
        let length = (0..).take_while(|&index| *wide.add(index) != 0).count();
        let name = api::to_utf8(std::slice::from_raw_parts(wide, length), &mut buffer);
        api::LocalFree(wide.cast());
        name
    };
    read(name.as_bytes())
}

/// Puts the thread's last error back when it is dropped: the program may be about to read it.
pub struct KeptError(u32);

impl KeptError {
    #[inline]
    pub fn new() -> Self {
        Self(api::GetLastError())
    }
}

impl Drop for KeptError {
    #[inline]
    fn drop(&mut self) {
        api::SetLastError(self.0);
    }
}
