//! Sends reports out of the program. Making them is the profiler's work, so it is not counted.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::record::os::{self, Stream};
use crate::record::{self, internal};
use crate::report::{Reader, files};
use crate::{Error, Format, Profile, Table};

impl Table<'_> {
    /// Prints to stdout, in place of the table at exit. On a terminal it fits the width, and has
    /// colour unless `NO_COLOR` or `CLICOLOR=0` is set. Under `TIMEIT=off` an empty profile prints nothing.
    pub fn print(&self) {
        super::report_at_exit(false);
        if !self.profile().is_empty() || record::start() {
            let text = internal(|| self.clone().on(Stream::Stdout).text());
            let _ = internal(move || io::stdout().write_all(text.as_bytes()));
        }
    }

    /// Prints to stderr, as [`print`](Self::print) does to stdout.
    pub fn eprint(&self) {
        super::report_at_exit(false);
        if !self.profile().is_empty() || record::start() {
            internal(|| os::write_stderr(&self.clone().on(Stream::Stderr).text()));
        }
    }

    /// As the report at exit.
    pub(super) fn fitted_to(self, stream: Stream) -> Self {
        self.read_by(Reader::AtExit).on(stream)
    }

    /// With the stream's width and colour, as no-color.org and bixense.com/clicolors define its variables.
    fn on(self, stream: Stream) -> Self {
        let is_terminal = match stream {
            Stream::Stdout => io::stdout().is_terminal(),
            Stream::Stderr => io::stderr().is_terminal(),
        };
        let variable = |name| std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        let is_forced = !matches!(&*variable("CLICOLOR_FORCE"), "" | "0");
        let is_usual = is_terminal && variable("CLICOLOR") != "0" && variable("TERM") != "dumb";
        let width = || os::terminal_width(stream).or_else(|| variable("COLUMNS").parse().ok());
        self.or_stream(
            is_terminal.then(width).flatten(),
            variable("NO_COLOR").is_empty() && (is_forced || is_usual),
        )
    }

    /// Writes the file in the [`Format`] that its extension names. A reader never sees half of it.
    ///
    /// # Errors
    /// If the extension is unknown or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        internal(|| {
            let format = Format::of(path)?;
            files::replace(path, |out| format.write(self, out))
        })
    }

    /// Writes in any format. Text and Markdown follow the table's options; the others hold the whole profile.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: Format, mut out: impl Write) -> io::Result<()> {
        internal(|| format.write(self, &mut out))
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
        let text = internal(|| self.text());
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

/// The text of the table for `cargo timeit`: for stderr after a run, and else for stdout.
pub fn cli_text(table: Table<'_>, is_after_run: bool) -> String {
    let (reader, stream) =
        if is_after_run { (Reader::Run, Stream::Stderr) } else { (Reader::Show, Stream::Stdout) };
    table.read_by(reader).on(stream).text()
}
