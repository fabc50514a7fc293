//! Standard input, for a program that is run more than once.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::messages;

/// A pipe that is silent for this long after the builds is taken for one that nobody writes to, as in many CI jobs.
const PATIENCE: Duration = Duration::from_millis(300);
const MOST_PIPED_BYTES: u64 = 1 << 30;

/// Standard input, and where it stood before the first run if it is a file.
pub struct Input {
    stream: Option<(File, Option<u64>)>,
    /// Whether it is a pipe that was given up on.
    was_silent: bool,
}

impl Input {
    fn of(stream: Option<(File, Option<u64>)>) -> Self {
        Self { stream, was_silent: false }
    }

    pub fn mark() -> Self {
        #[cfg(unix)]
        let file = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().ok().map(File::from);
        #[cfg(not(unix))]
        let file =
            std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned().ok().map(File::from);
        Self::of(file.map(|mut file| {
            // Some systems give a position for a pipe or a terminal too.
            let is_pipe = cfg!(not(unix)) && !file.metadata().is_ok_and(|metadata| metadata.is_file());
            let position = file.stream_position().ok().filter(|_| !is_pipe && !file.is_terminal());
            (file, position)
        }))
    }

    /// Whether the next program can be given the same input.
    pub fn rewind(&self) -> bool {
        self.stream.as_ref().is_none_or(|(file, position)| match *position {
            Some(position) => (&*file).seek(SeekFrom::Start(position)).is_ok(),
            None => file.is_terminal(),
        })
    }

    /// One that every run can read alike: a file as it is, piped input in a file in `folder`, and else nothing.
    pub fn repeatable(folder: &Path) -> Result<Self> {
        let pipe = match Self::mark().stream {
            Some((pipe, None)) if !pipe.is_terminal() => pipe,
            stream => return Ok(Self::of(stream.filter(|(_, position)| position.is_some()))),
        };
        let (sender, first_bytes) = mpsc::channel();
        std::thread::spawn(move || {
            let mut start = Vec::new();
            let _ = sender
                .send((&pipe).take(1).read_to_end(&mut start).map(|_| io::Cursor::new(start).chain(pipe)));
        });
        let Ok(all) = first_bytes.recv_timeout(PATIENCE) else {
            return Ok(Self { stream: None, was_silent: true });
        };
        messages::progress("reading the piped input to its end");
        let copy = || {
            let mut file = tempfile::tempfile_in(folder)?;
            io::Result::Ok((io::copy(&mut all?.take(MOST_PIPED_BYTES + 1), &mut file)?, file))
        };
        let (size, file) = copy().context("cannot keep the piped input for each run")?;
        ensure!(
            size <= MOST_PIPED_BYTES,
            "the piped input is over 1 GiB; save it, and give it with `< FILE`"
        );
        Ok(Self::of(Some((file, Some(0)))))
    }

    pub fn warning(&self) -> Option<String> {
        let text =
            "nothing came through the pipe on stdin, so each run had an empty input; give it with `< FILE`";
        self.was_silent.then(|| text.into())
    }

    /// From its start, if it is [`repeatable`](Self::repeatable).
    pub fn for_a_run(&self) -> Result<Stdio> {
        ensure!(self.rewind(), "cannot go back to the start of the input");
        Ok(match &self.stream {
            Some((file, _)) => file.try_clone()?.into(),
            None => Stdio::null(),
        })
    }
}
