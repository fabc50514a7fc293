//! The calls of `kernel32` that the profiler makes, and their text.

use std::ffi::{c_char, c_void};

pub type Handle = *mut c_void;

#[link(name = "kernel32")]
unsafe extern "system" {
    pub fn CloseHandle(handle: Handle) -> i32;
    pub fn CreateThread(
        security: *const c_void,
        stack: usize,
        start: extern "system" fn(*mut c_void) -> u32,
        argument: *mut c_void,
        flags: u32,
        id: *mut u32,
    ) -> Handle;
    pub safe fn FlsAlloc(ended: extern "system" fn(*mut c_void)) -> u32;
    pub fn FlsSetValue(index: u32, value: *const c_void) -> i32;
    pub fn GetConsoleMode(console: Handle, mode: *mut u32) -> i32;
    pub fn GetConsoleScreenBufferInfo(console: Handle, info: *mut [i16; 11]) -> i32;
    pub fn GetCurrentDirectoryW(length: u32, path: *mut u16) -> u32;
    pub safe fn GetCurrentThread() -> Handle;
    pub fn GetEnvironmentVariableA(name: *const c_char, value: *mut u8, length: u32) -> u32;
    pub fn GetEnvironmentVariableW(name: *const u16, value: *mut u16, length: u32) -> u32;
    pub safe fn GetLastError() -> u32;
    pub fn GetModuleFileNameW(module: Handle, path: *mut u16, length: u32) -> u32;
    pub fn GetModuleHandleA(name: *const c_char) -> Handle;
    pub fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut Handle) -> i32;
    pub fn GetProcAddress(module: Handle, name: *const c_char) -> *const c_void;
    pub fn LocalFree(block: *mut c_void) -> *mut c_void;
    pub fn SetConsoleMode(console: Handle, mode: u32) -> i32;
    pub safe fn SetLastError(code: u32);
    pub safe fn TlsAlloc() -> u32;
    pub fn TlsGetValue(index: u32) -> *mut c_void;
    pub fn TlsSetValue(index: u32, value: *const c_void) -> i32;
    pub fn WriteConsoleW(
        console: Handle,
        text: *const u16,
        length: u32,
        written: *mut u32,
        _: *mut c_void,
    ) -> i32;
    pub fn WriteFile(file: Handle, bytes: *const u8, length: u32, written: *mut u32, _: *mut c_void) -> i32;
}

#[link(name = "ntdll")]
unsafe extern "system" {
    pub safe fn RtlDllShutdownInProgress() -> u8;
}

/// As much of the text as fits the buffer, which three bytes for each unit always do.
pub fn to_utf8<'a>(text: &[u16], buffer: &'a mut [u8]) -> &'a str {
    let mut length = 0;
    for character in char::decode_utf16(text.iter().copied()) {
        let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
        let Some(room) = buffer.get_mut(length..length + character.len_utf8()) else { break };
        length += character.encode_utf8(room).len();
    }
    str::from_utf8(&buffer[..length]).unwrap_or_default()
}
