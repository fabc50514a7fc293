//! Progress, warnings and errors. They go to stderr, and never carry a terminal's control codes.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use itertools::Itertools;
use timeit_profile::host::{Host, Stream};
use timeit_profile::printable;

/// Fits reports to the terminal.
pub struct Terminal;

impl Host for Terminal {
    fn terminal_width(&self, stream: Stream) -> Option<usize> {
        let size = match stream {
            Stream::Stdout => terminal_size::terminal_size_of(std::io::stdout()),
            Stream::Stderr => terminal_size::terminal_size_of(std::io::stderr()),
        };
        size.map(|(width, _)| width.0.into())
    }

    #[cfg(windows)]
    fn enable_colour(&self, _: Stream) -> bool {
        anstyle_query::windows::enable_ansi_colors() != Some(false)
    }
}

pub fn say(label: &str, message: impl Display) {
    let lines: Vec<_> = message.to_string().lines().map(|line| printable(line).into_owned()).collect();
    // A closed stderr is no reason to stop.
    let _ = writeln!(std::io::stderr(), "{label}: {}", lines.join("\n"));
}

/// The error and what led to it, on one line.
pub fn causes(error: &anyhow::Error) -> String {
    // The library's errors name their own causes.
    error.chain().take_while_inclusive(|cause| !cause.is::<timeit_profile::Error>()).join(": ")
}

/// Says what went wrong, and gives the exit code of an error of ours, as of a usage error.
/// 1 is a failed `--fail-on`.
pub fn fail(error: anyhow::Error) -> ExitCode {
    say("error", causes(&error));
    2.into()
}

pub fn progress(message: impl Display) {
    say("timeit", message);
}

pub fn warn(message: impl Display) {
    say("warning", message);
}

/// Writes a result to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write to stdout: {error}")
        }
        _ => Ok(()),
    }
}
