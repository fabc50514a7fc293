//! Sends reports out of the program. Making them is the profiler's work, so it is not counted.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::messages::{NO_MEMORY, say};
use super::settings::Settings;
use super::state::report_at_exit;
use super::streams::Stream;
use crate::error::{Error, ErrorKind};
use crate::profile::Profile;
use crate::record::{ON, internal, os};
use crate::report::{Format, Table, files};
use crate::snapshot::has_room_to_report;

impl Table<'_> {
    /// Prints to stdout, in place of the table at exit. On a terminal it fits the width, and has
    /// colour unless `NO_COLOR` or `CLICOLOR=0` is set. Under `TIMEIT=off` an empty profile prints nothing.
    pub fn print(&self) {
        self.print_with(Stream::Stdout, |text| _ = io::stdout().write_all(text.as_bytes()));
    }

    /// Prints to stderr, as [`print`](Self::print) does to stdout.
    pub fn eprint(&self) {
        self.print_with(Stream::Stderr, os::write_stderr);
    }

    fn print_with(&self, stream: Stream, write: fn(&str)) {
        report_at_exit(false);
        if !self.profile().is_empty() || ON && !Settings::get().is_off {
            self.if_room(|| write(&self.clone().on(stream).text())).unwrap_or_else(|| say(NO_MEMORY));
        }
    }

    fn if_room<T>(&self, report: impl FnOnce() -> T) -> Option<T> {
        internal(|| has_room_to_report(self.profile()).then(report))
    }

    /// Writes the file in the [`Format`] that its extension names. A reader never sees half of it.
    ///
    /// # Errors
    /// If the extension is unknown or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let saved = self.if_room(|| {
            let format = Format::of(path)?;
            files::replace(path, |out| format.write(self, out))
        });
        saved.unwrap_or_else(|| Err(Error::of_kind(ErrorKind::OutOfMemory, NO_MEMORY)))
    }

    /// Writes in any format. Text and Markdown follow the table's options; the others hold the whole profile.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        self.if_room(|| format.write(self, &mut out)).unwrap_or(Err(io::ErrorKind::OutOfMemory.into()))
    }
}

impl Profile {
    /// Writes the file in the [`Format`] that its extension names, as [`Table::save`] does.
    ///
    /// # Errors
    /// If the extension is unknown or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.table().save(path)
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(text) = self.if_room(|| self.text()) else { return writeln!(f, "timeit: {NO_MEMORY}") };
        let result = f.write_str(&text);
        internal(|| drop(text));
        result
    }
}

/// The default table.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
