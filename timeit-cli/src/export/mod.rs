//! The files of `--output`: the library's formats, and those that only the command writes.

mod flame;
mod pprof;
mod trace;

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use timeit_profile::{Format, Profile, Table, replace};

pub use pprof::PprofPart;

/// For the formats that do not follow a table's options.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub title: Option<&'a str>,
    /// A flame graph starts from the lines, and goes on to their callers.
    pub is_reversed: bool,
    pub pprof: Option<PprofPart>,
}

#[derive(Clone)]
pub struct Output {
    pub path: PathBuf,
    writer: Writer,
}

#[derive(Clone, Copy, PartialEq)]
enum Writer {
    Library(Format),
    Flame,
    Pprof,
    Trace,
}

impl FromStr for Output {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let writer = match lower.rsplit_once('.').unwrap_or_default() {
            (_, "svg") => Writer::Flame,
            (_, "pprof") => Writer::Pprof,
            (_, "trace") => Writer::Trace,
            (stem, "gz") if stem.ends_with(".pb") => Writer::Pprof,
            (_, extension) => Writer::Library(extension.parse().ok().context(
                "cannot tell the format; end it in one of .json .csv .txt .md .folded .html .svg .pprof .pb.gz .trace",
            )?),
        };
        Ok(Self { path: name.into(), writer })
    }
}

impl Output {
    pub fn is(&self, format: Format) -> bool {
        self.writer == Writer::Library(format)
    }

    pub fn save(&self, profile: &Profile, table: &Table<'_>, options: Options<'_>) -> Result<()> {
        Ok(replace(&self.path, |out| match self.writer {
            Writer::Library(format) => table.write(format, out),
            Writer::Flame => flame::write(profile, options.title, options.is_reversed, out),
            Writer::Pprof => pprof::write(profile, options.pprof, out),
            Writer::Trace => trace::write(profile, options.title, out),
        })?)
    }
}
