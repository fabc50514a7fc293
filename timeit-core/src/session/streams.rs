//! Fits a table to the stream that it goes to.

use std::io::{self, IsTerminal};

use super::environment::text;
use crate::record::os;
use crate::report::{Reader, Table};

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

impl Table<'_> {
    /// With the stream's width and colour, as no-color.org and bixense.com/clicolors define its variables.
    pub(super) fn on(self, stream: Stream) -> Self {
        let (is_terminal, width) = match stream {
            Stream::Stdout => (io::stdout().is_terminal(), os::terminal_width(&io::stdout())),
            Stream::Stderr => (io::stderr().is_terminal(), os::terminal_width(&io::stderr())),
        };
        let is_forced = !matches!(&*text("CLICOLOR_FORCE"), "" | "0");
        let is_usual = is_terminal && text("CLICOLOR") != "0" && text("TERM") != "dumb";
        let can_show = || match stream {
            Stream::Stdout => os::enable_colour(&io::stdout()),
            Stream::Stderr => os::enable_colour(&io::stderr()),
        };
        let width = width.or_else(|| text("COLUMNS").parse().ok()).filter(|_| is_terminal);
        self.or_stream(
            width,
            text("NO_COLOR").is_empty() && (is_forced || is_usual) && (can_show() || is_forced),
        )
    }
}

/// The text of the table for `cargo timeit`: for stderr after a run, and else for stdout.
pub fn cli_text(table: Table<'_>, is_after_run: bool) -> String {
    let (reader, stream) =
        if is_after_run { (Reader::Run, Stream::Stderr) } else { (Reader::Show, Stream::Stdout) };
    table.read_by(reader).on(stream).text()
}
