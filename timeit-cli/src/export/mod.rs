//! The files of `--output`: the library's formats, and two that need more crates than it may link.

mod flame;
mod pprof;

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use timeit_core::__private::replace;
use timeit_core::{Format, Profile, Table};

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
}

impl FromStr for Output {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let writer = match lower.rsplit_once('.').unwrap_or_default() {
            (_, "svg") => Writer::Flame,
            (_, "pprof") => Writer::Pprof,
            (stem, "gz") if stem.ends_with(".pb") => Writer::Pprof,
            (_, extension) => Writer::Library(extension.parse().ok().context(
                "cannot tell the format; end it in one of .json .csv .txt .md .folded .html .svg .pprof .pb.gz",
            )?),
        };
        Ok(Self { path: name.into(), writer })
    }
}

impl Output {
    pub fn is(&self, format: Format) -> bool {
        self.writer == Writer::Library(format)
    }

    /// `title` and `is_reversed` are for a flame graph; `table` has them for the library's formats.
    pub fn save(
        &self,
        profile: &Profile,
        table: &Table<'_>,
        title: Option<&str>,
        is_reversed: bool,
    ) -> Result<()> {
        Ok(replace(&self.path, |out| match self.writer {
            Writer::Library(format) => table.write(format, out),
            Writer::Flame => flame::write(profile, title, is_reversed, out),
            Writer::Pprof => pprof::write(profile, out),
        })?)
    }
}
