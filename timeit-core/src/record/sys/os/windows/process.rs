//! The process: its environment, and the libraries in it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{CStr, OsStr, c_void};
use std::ptr;

use super::api::{self, Handle};

/// Of a variable's value and of a path, with its closing zero.
const MOST_UNITS: usize = 1 << 15;
const PIN: u32 = 0x1;
const UNCHANGED_COUNT: u32 = 0x2;
const FROM_ADDRESS: u32 = 0x4;

/// Reads a short variable without allocating. It is empty if it is not set.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    let mut value = [0; 64];
    // SAFETY: the name is a C string, and the buffer has this length.
    let length =
        unsafe { api::GetEnvironmentVariableA(name.as_ptr(), value.as_mut_ptr(), value.len() as u32) };
    read(value.get(..length as usize).unwrap_or_default())
}

/// A copy that is never freed.
pub fn variable(name: &CStr) -> Option<&'static OsStr> {
    let mut wide = [0; 64];
    wide[..63].iter_mut().zip(name.to_bytes()).for_each(|(unit, &byte)| *unit = byte.into());
    // SAFETY: the name ends with a zero, and `leaked` gives a buffer of this length.
    leaked(|value, length| unsafe { api::GetEnvironmentVariableW(wide.as_ptr(), value, length) })
}

/// A copy that is never freed.
pub fn current_folder() -> Option<&'static OsStr> {
    // SAFETY: `leaked` gives a buffer of this length.
    leaked(|path, length| unsafe { api::GetCurrentDirectoryW(length, path) })
}

/// The program or library that holds this copy of the recorder.
pub fn own_file() -> Option<&'static OsStr> {
    let module = module_at(own_file as *const c_void, UNCHANGED_COUNT)?;
    // SAFETY: the module is this code's, and `leaked` gives a buffer of this length.
    leaked(|path, length| unsafe { api::GetModuleFileNameW(module, path, length) })
}

/// The text that `fill` puts in a buffer, and whose length it returns. `None` if it is empty.
fn leaked(fill: impl FnOnce(*mut u16, u32) -> u32) -> Option<&'static OsStr> {
    let layout = Layout::new::<[u16; MOST_UNITS]>();
    // SAFETY: no size is zero, and each block is used within its size. Only the first is freed, after its last use.
    unsafe {
        let wide = System.alloc_zeroed(layout).cast::<[u16; MOST_UNITS]>().as_mut()?;
        let length = fill(wide.as_mut_ptr(), MOST_UNITS as u32) as usize;
        let text = wide.get(..length).filter(|text| !text.is_empty()).and_then(|text| {
            let bytes = ptr::NonNull::new(System.alloc_zeroed(Layout::array::<u8>(3 * length).ok()?))?;
            Some(api::to_utf8(text, std::slice::from_raw_parts_mut(bytes.as_ptr(), 3 * length)))
        });
        System.dealloc(ptr::from_mut(wide).cast(), layout);
        text.map(OsStr::new)
    }
}

fn module_at(address: *const c_void, flags: u32) -> Option<Handle> {
    let mut module = ptr::null_mut();
    // SAFETY: with `FROM_ADDRESS` the name is only compared, and the handle is writable.
    (unsafe { api::GetModuleHandleExW(FROM_ADDRESS | flags, address, &mut module) } != 0).then_some(module)
}

/// Whether this address is in a DLL, and not in the program itself.
pub fn is_in_library(address: *const c_void) -> bool {
    // SAFETY: without a name it gives the program's handle.
    module_at(address, UNCHANGED_COUNT) != Some(unsafe { api::GetModuleHandleA(ptr::null()) })
}

/// Makes `FreeLibrary` leave the library that holds this address in place. False if it is in no library.
pub fn keep_loaded(address: *const c_void) -> bool {
    is_in_library(address) && module_at(address, PIN).is_some()
}
