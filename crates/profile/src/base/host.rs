//! What a report needs from the program that it is made in. The recorder and `cargo timeit` each provide it.

use std::borrow::Cow;
use std::io::Write;

/// Where a table is printed.
#[derive(Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Stream {
    Stdout,
    Stderr,
}

/// The program around this crate. The defaults are those of one that records nothing.
pub trait Host: Sync {
    /// Runs the profiler's own work, whose allocations are not the program's.
    fn own_work(&self, work: &mut dyn FnMut()) {
        work();
    }

    /// Whether this much memory can be had. A report asks first, since a failed allocation aborts the program.
    fn has_room(&self, _bytes: usize) -> bool {
        true
    }

    /// An environment variable, which is empty if it is not set.
    fn variable(&self, name: &str) -> Cow<'static, str> {
        std::env::var(name).unwrap_or_default().into()
    }

    /// In cells, if the stream is a terminal.
    fn terminal_width(&self, _: Stream) -> Option<usize> {
        None
    }

    /// Has the stream read escape codes, and tells whether it now does.
    fn enable_colour(&self, _: Stream) -> bool {
        true
    }

    /// A closed stream is no error.
    fn write_stderr(&self, text: &str) {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }

    /// Hears that the program prints a table itself, and tells whether anything is being recorded.
    fn before_print(&self) -> bool {
        false
    }
}

struct Plain;

impl Host for Plain {}

#[cfg(feature = "enabled")]
static HOST: once_cell::sync::OnceCell<&dyn Host> = once_cell::sync::OnceCell::new();

/// Only the first call counts. It does not allocate.
pub fn set(_host: &'static dyn Host) {
    #[cfg(feature = "enabled")]
    let _ = HOST.set(_host);
}

pub(crate) fn get() -> &'static dyn Host {
    #[cfg(feature = "enabled")]
    if let Some(host) = HOST.get() {
        return *host;
    }
    &Plain
}

pub(crate) fn own_work<T>(work: impl FnOnce() -> T) -> Option<T> {
    let (mut work, mut value) = (Some(work), None);
    get().own_work(&mut || value = work.take().map(|work| work()));
    value
}
