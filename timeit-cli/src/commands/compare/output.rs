//! What the two programs print. A faster program that prints something else may just be a broken one.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::saved::history::as_typed;

const STREAMS: [&str; 2] = ["stdout", "stderr"];
/// So many runs show whether a program prints the same each time.
const CHECKED_RUNS: usize = 3;
/// How much of the end of stderr an error quotes.
const QUOTED_BYTES: u64 = 2000;

/// The files that take one side's streams, which hold its last run's.
pub struct Output {
    files: [PathBuf; 2],
    /// Of each stream in the first runs.
    digests: Vec<[u64; 2]>,
}

impl Output {
    pub fn new(folder: &Path, side: &str) -> Self {
        Self { files: STREAMS.map(|stream| folder.join(format!("{side}.{stream}"))), digests: Vec::new() }
    }

    pub fn take(&self, command: &mut Command) -> Result<()> {
        let create = |file: &PathBuf| {
            // Some file systems flush a file that was emptied and written again, when the program closes it.
            let _ = fs::remove_file(file);
            File::create(file).with_context(|| format!("cannot write {}", file.display()))
        };
        command.stdout(create(&self.files[0])?).stderr(create(&self.files[1])?);
        Ok(())
    }

    /// After a run that went well.
    pub fn note(&mut self) -> Result<()> {
        if self.digests.len() < CHECKED_RUNS {
            self.digests.push([digest(&self.files[0])?, digest(&self.files[1])?]);
        }
        Ok(())
    }

    pub fn end_of_stderr(&self) -> String {
        let read = || {
            let (mut file, mut end) = (File::open(&self.files[1])?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(QUOTED_BYTES)))?;
            file.take(QUOTED_BYTES).read_to_end(&mut end).map(|_| end)
        };
        String::from_utf8_lossy(&read().unwrap_or_default()).trim().into()
    }
}

fn digest(file: &Path) -> io::Result<u64> {
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 16, File::open(file)?), DefaultHasher::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.write(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(hasher.finish())
}

/// A warning for the first stream in which the two never printed the same.
pub fn difference(sides: [&Output; 2]) -> Option<String> {
    (0..STREAMS.len()).find_map(|stream| {
        let [old, new] = sides.map(|side| side.digests.iter().map(|run| run[stream]).collect::<Vec<_>>());
        let varies = [&old, &new].iter().all(|runs| runs.iter().any(|run| *run != runs[0]));
        let (name, [old_file, new_file]) = (STREAMS[stream], sides.map(|side| as_typed(&side.files[stream])));
        match varies {
            _ if old.iter().any(|run| new.contains(run)) => None,
            // Logs have times in them.
            true if name == "stderr" => None,
            true => Some(format!("each run prints something else, so the two may not do the same: see {old_file} and {new_file}")),
            false => Some(format!("the two print different output on {name}: see {old_file} and {new_file}")),
        }
    })
}
