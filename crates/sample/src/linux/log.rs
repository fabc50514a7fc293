//! The sampler's log, which a user can attach to a bug report. What happens often is counted, so it stays short.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

const MOST_LINES: usize = 500;

/// A log that cannot be written is no reason to stop.
pub struct Log {
    file: Option<File>,
    start: Instant,
    lines: usize,
    counts: BTreeMap<&'static str, u64>,
    /// By what was tried and the error's number.
    failures: BTreeMap<(&'static str, Option<i32>), u64>,
}

impl Log {
    pub fn create(path: &Path) -> Self {
        let (file, start) = (File::create(path).ok(), Instant::now());
        let mut log = Self { file, start, lines: 0, counts: BTreeMap::new(), failures: BTreeMap::new() };
        let kernel = std::fs::read_to_string("/proc/version").unwrap_or_default();
        let processors = std::thread::available_parallelism().map_or(0, usize::from);
        let (version, arch) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
        log.note(format_args!("timeit {version} on {arch}, {processors} processors, {}", kernel.trim()));
        log
    }

    pub fn note(&mut self, line: impl Display) {
        self.lines += 1;
        if self.lines <= MOST_LINES {
            self.write(line);
        }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    /// The first of each kind gets a line. `action` completes "cannot".
    pub fn failure(&mut self, action: &'static str, thread: impl Display, error: &std::io::Error) {
        let count = self.failures.entry((action, error.raw_os_error())).or_default();
        *count += 1;
        if *count == 1 {
            self.write(format_args!("thread {thread}: cannot {action}: {error}"));
        }
    }

    pub fn write_totals(&mut self) {
        for (what, count) in std::mem::take(&mut self.counts) {
            self.write(format_args!("{what}: {count}"));
        }
        for ((action, error), count) in std::mem::take(&mut self.failures) {
            self.write(format_args!("failures to {action}, with error {}: {count}", error.unwrap_or(0)));
        }
    }

    fn write(&mut self, line: impl Display) {
        let line = format!("{:9.3} {line}\n", self.start.elapsed().as_secs_f64());
        let _ = self.file.as_ref().map(|mut file| file.write_all(line.as_bytes()));
    }
}
