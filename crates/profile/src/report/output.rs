//! Sends reports out of the program. Making them is the profiler's work, so it is not counted.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::files::{self, Format};
use super::json;
use super::table::{Reader, Table};
use crate::base::error::{Error, ErrorKind};
use crate::base::host::{self, Stream};
use crate::data::{Node, Profile, Slice};

/// The message for a report that could not be made.
pub const NO_MEMORY: &str = "there is not enough memory left to make the report";

/// Whether the host has the most memory that a report of the profile may need.
pub fn has_room_to_report(profile: &Profile) -> bool {
    const BYTES_FOR_EACH_ROW: usize = 1500;
    /// A report makes a few copies of the profile.
    const BYTES_FOR_EACH_SLICE: usize = 4 * size_of::<Slice>();
    let of_row = |node: &Node| BYTES_FOR_EACH_ROW + BYTES_FOR_EACH_SLICE * node.slices.len();
    host::get().has_room(profile.nodes.iter().map(of_row).fold(1 << 20, usize::saturating_add))
}

/// As [`Profile::save`] to a `.json` file. A program that saves only in this way links no other report.
///
/// # Errors
/// If the file cannot be written.
pub fn save_json(profile: &Profile, path: &Path) -> Result<(), Error> {
    files::replace(path, |out| json::write(profile, out))
}

/// The table's text, fitted to stdout for `cargo timeit show` and to stderr for the others.
pub fn text_for(reader: Reader, mut table: Table<'_>) -> String {
    table.reader = reader;
    table.on(if reader == Reader::Show { Stream::Stdout } else { Stream::Stderr }).text()
}

impl Table<'_> {
    /// Prints to stdout, in place of the table at exit. On a terminal it fits the width, and has
    /// colour unless `NO_COLOR` or `CLICOLOR=0` is set. Under `TIMEIT=off` an empty profile prints nothing.
    pub fn print(&self) {
        self.print_with(Stream::Stdout, |text| _ = io::stdout().write_all(text.as_bytes()));
    }

    /// Prints to stderr, as [`print`](Self::print) does to stdout.
    pub fn eprint(&self) {
        self.print_with(Stream::Stderr, |text| host::get().write_stderr(text));
    }

    fn print_with(&self, stream: Stream, write: fn(&str)) {
        let is_wanted = host::get().before_print() || !self.profile.is_empty();
        if is_wanted && self.if_room(|| write(&self.clone().on(stream).text())).is_none() {
            ["timeit: ", NO_MEMORY, "\n"].into_iter().for_each(|text| host::get().write_stderr(text));
        }
    }

    /// With the stream's width and colour, as no-color.org and bixense.com/clicolors define its variables.
    fn on(self, stream: Stream) -> Self {
        let host = host::get();
        let is_terminal = match stream {
            Stream::Stdout => io::stdout().is_terminal(),
            Stream::Stderr => io::stderr().is_terminal(),
        };
        let is_forced = !matches!(&*host.variable("CLICOLOR_FORCE"), "" | "0");
        let is_usual = is_terminal && host.variable("CLICOLOR") != "0" && host.variable("TERM") != "dumb";
        let is_wanted = host.variable("NO_COLOR").is_empty() && (is_forced || is_usual);
        let width = host.terminal_width(stream).or_else(|| host.variable("COLUMNS").parse().ok());
        self.or_stream(width.filter(|_| is_terminal), is_wanted && (host.enable_colour(stream) || is_forced))
    }

    fn if_room<T>(&self, report: impl FnOnce() -> T) -> Option<T> {
        host::own_work(|| has_room_to_report(self.profile).then(report))?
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
        host::own_work(|| drop(text));
        result
    }
}

/// The default table.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
