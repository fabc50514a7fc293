//! Lines for stderr, made without allocating.

use std::fmt::{self, Display, Write};

use crate::record::os;

/// A line goes out in one piece unless it is longer than this.
struct Line {
    bytes: [u8; 1024],
    length: usize,
}

impl Line {
    fn flush(&mut self) {
        os::write_stderr(str::from_utf8(&self.bytes[..std::mem::take(&mut self.length)]).unwrap_or_default());
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if self.length + character.len_utf8() > self.bytes.len() {
                self.flush();
            }
            self.length += character.encode_utf8(&mut self.bytes[self.length..]).len();
        }
        Ok(())
    }
}

pub(super) fn say(message: impl Display) {
    let mut line = Line { bytes: [0; 1024], length: 0 };
    let _ = writeln!(line, "timeit: {message}");
    line.flush();
}
