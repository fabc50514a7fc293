//! Standard error and the console.

use std::os::windows::io::AsRawHandle;
use std::ptr;

use super::api::{self, Handle};

const PROCESSED_OUTPUT: u32 = 0x1;
const VIRTUAL_TERMINAL_PROCESSING: u32 = 0x4;

/// `None` if it is no console.
fn console_mode(stream: Handle) -> Option<u32> {
    let mut mode = 0;
    // SAFETY: the mode is writable, and the call fails for any other handle.
    (unsafe { api::GetConsoleMode(stream, &mut mode) } != 0).then_some(mode)
}

/// Writes without the lock of `std`, which a thread may hold at exit.
pub fn write_stderr(text: &str) {
    let stream = std::io::stderr().as_raw_handle();
    if console_mode(stream).is_none() {
        // SAFETY: `write_all` gives the pointer and length of a slice, and a count that is writable.
        return write_all(text.as_bytes(), |bytes, length, written| unsafe {
            api::WriteFile(stream, bytes, length, written, ptr::null_mut())
        });
    }
    // A console takes bytes to be in its code page, which is seldom UTF-8.
    let (mut units, mut rest) = ([0; 1024], text);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(units.len()));
        let length = units.iter_mut().zip(piece.encode_utf16()).map(|(unit, next)| *unit = next).count();
        // SAFETY: as above.
        write_all(&units[..length], |units, length, written| unsafe {
            api::WriteConsoleW(stream, units, length, written, ptr::null_mut())
        });
    }
}

fn write_all<T>(mut rest: &[T], write: impl Fn(*const T, u32, *mut u32) -> i32) {
    while !rest.is_empty() {
        let mut written = 0;
        if write(rest.as_ptr(), rest.len().min(1 << 20) as u32, &mut written) == 0 || written == 0 {
            return;
        }
        rest = rest.get(written as usize..).unwrap_or_default();
    }
}

/// Has a console read escape codes, and tells whether the stream now does. Any other terminal does already.
pub fn enable_colour(stream: &impl AsRawHandle) -> bool {
    let (stream, wanted) = (stream.as_raw_handle(), PROCESSED_OUTPUT | VIRTUAL_TERMINAL_PROCESSING);
    // SAFETY: the handle is a console's.
    console_mode(stream).is_none_or(|mode| unsafe { api::SetConsoleMode(stream, mode | wanted) } != 0)
}

pub fn terminal_width(stream: &impl AsRawHandle) -> Option<usize> {
    let mut info = [0; 11];
    // SAFETY: the call writes eleven 16-bit fields, and fails for a handle that is no console.
    let found = unsafe { api::GetConsoleScreenBufferInfo(stream.as_raw_handle(), &mut info) } != 0;
    let [.., left, _, right, _, _, _] = info;
    usize::try_from(right - left + 1).ok().filter(|_| found)
}
