//! What the reports that a program makes itself need from the recorder.

use std::borrow::Cow;
use std::io;

use timeit_profile::host::{Host, Stream};

use super::state::report_at_exit;
use super::{environment, settings};
use crate::record::{has_room_for, internal, os};

pub(super) struct Recorder;

impl Host for Recorder {
    fn own_work(&self, work: &mut dyn FnMut()) {
        internal(work);
    }

    fn has_room(&self, bytes: usize) -> bool {
        has_room_for(bytes)
    }

    fn variable(&self, name: &str) -> Cow<'static, str> {
        environment::captured(name).unwrap_or_default().to_string_lossy()
    }

    fn terminal_width(&self, stream: Stream) -> Option<usize> {
        match stream {
            Stream::Stdout => os::terminal_width(&io::stdout()),
            Stream::Stderr => os::terminal_width(&io::stderr()),
        }
    }

    fn enable_colour(&self, stream: Stream) -> bool {
        match stream {
            Stream::Stdout => os::enable_colour(&io::stdout()),
            Stream::Stderr => os::enable_colour(&io::stderr()),
        }
    }

    fn write_stderr(&self, text: &str) {
        os::write_stderr(text);
    }

    fn before_print(&self) -> bool {
        report_at_exit(false);
        !settings::get().is_off
    }
}
