//! What `diff` and `compare` share: their options, the part of a profile that they compare, and their outputs.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use timeit_profile::diff::{self, Limit, Measure};
use timeit_profile::units::count;
use timeit_profile::{Format, Profile, fold_natives, replace};

use super::filter::Filter;
use crate::messages;

#[derive(clap::Args)]
pub struct Comparison {
    /// Exit with 1 if a total grew by more than this: cpu=5%, wall=50ms, steps=1%, alloc=1MiB, alloc-count=0
    #[arg(long, value_name = "LIMIT", value_delimiter = ',')]
    pub fail_on: Vec<Limit>,
    /// Divide each side by the calls of this function, label or FILE:LINE. The limits apply to the result
    #[arg(long, value_name = "TEXT")]
    pub per: Option<String>,
    /// time, cpu, steps, elapsed, alloc, alloc-count, live, peak, blocked, reallocs or temporaries [default: the
    /// first of --fail-on that fails, or a time]
    #[arg(long, value_name = "KEY")]
    pub sort: Option<Measure>,
    /// List this many changes, or `all`
    #[arg(long, value_name = "N", default_value = "30", value_parser = super::report::top)]
    pub top: usize,
    /// Write this file in place of the table: .html, .md or .txt
    #[arg(long, short, value_name = "FILE")]
    #[arg(value_parser = |name: &str| document(name, &[Format::Html, Format::Markdown, Format::Text]))]
    output: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    filter: Filter,
}

/// A file to write, with the one of the `formats` that its name ends in.
pub fn document(name: &str, formats: &[Format]) -> Result<(PathBuf, Format)> {
    match name.rsplit_once('.').and_then(|(_, extension)| extension.parse().ok()) {
        Some(format) if formats.contains(&format) => Ok((name.into(), format)),
        _ => bail!("cannot tell the format; end it in .{}", formats.iter().join(" or .")),
    }
}

/// Writes the files, or prints the text if there are none.
pub fn print_or_write(
    files: &[(PathBuf, Format)],
    text: impl FnOnce() -> String,
    write: impl Fn(Format, &mut dyn io::Write) -> io::Result<()>,
) -> Result<()> {
    if files.is_empty() {
        messages::print(&text())?;
    }
    for (path, format) in files {
        replace(path, |out| write(*format, out))?;
        messages::progress(format_args!("wrote {}", path.display()));
    }
    Ok(())
}

/// What is compared of one run.
pub struct Part {
    pub profile: Profile,
    /// What its costs are divided by.
    pub calls: u64,
    /// Whether no option has left anything out.
    pub is_whole: bool,
}

impl Comparison {
    /// The figures that the options name.
    pub fn asked(&self) -> Vec<Measure> {
        self.sort.into_iter().chain(self.fail_on.iter().map(|limit| limit.measure)).collect()
    }

    pub fn has_wall(&self) -> bool {
        self.filter.focus.is_empty()
    }

    pub fn keeps_all_rows(&self) -> bool {
        self.has_wall() && self.filter.hide.is_empty()
    }

    /// Refuses options that do not go together.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.has_wall() || !self.asked().contains(&Measure::Wall),
            "the wall time is that of a whole run, so it does not go with --focus; use `time` or `elapsed`"
        );
        Ok(())
    }

    /// `name` is the profile's in an error.
    pub fn part(&self, mut profile: Profile, name: impl Display) -> Result<Part> {
        let within = || format!("in {name}");
        let calls =
            self.per.as_ref().map_or(Ok(1), |text| diff::calls_of(&profile, text)).with_context(within)?;
        let mut is_whole = true;
        if let Cow::Owned(part) = self.filter.apply(&profile).with_context(within)? {
            (profile, is_whole) = (part, false);
        }
        if let Cow::Owned(folded) = fold_natives(&profile) {
            profile = folded;
        }
        Ok(Part { profile, calls, is_whole })
    }

    /// What was not measured must not pass a gate.
    pub fn require(measure: Measure, profile: &Profile, name: impl Display) -> Result<()> {
        let lack = match measure {
            _ if measure.needs_origins() => "was not recorded with TIMEIT_MEMORY=origins",
            Measure::ALLOCS | Measure::BYTES => "counted no memory",
            Measure::Steps => "counted no statements; record it with --counts or --probes",
            _ => "did not measure it",
        };
        ensure!(measure.total(profile).is_some(), "cannot compare {measure}: {name} {lack}");
        Ok(())
    }

    /// What follows a change in a sentence.
    pub fn each(&self) -> String {
        self.per.as_ref().map(|row| format!(" for each call of {row}")).unwrap_or_default()
    }

    /// The sentence on `--per`, if it was given.
    pub fn unit_of_work(&self, calls: [u64; 2]) -> Option<String> {
        let [old, new] = calls.map(count);
        self.per.as_ref().map(|text| format!("Costs are for one call of {text}: {old} → {new} calls."))
    }

    pub fn deliver(&self, report: &diff::Report<'_>) -> Result<()> {
        print_or_write(&self.output, || report.screen_text(), |format, out| report.write(format, out))
    }

    pub fn writes_files(&self) -> bool {
        !self.output.is_empty()
    }
}
