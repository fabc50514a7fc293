//! Compares two profiles, and fails if a total grew too much.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use timeit_profile::diff::{self, Limit, Measure, UnevenWork};
use timeit_profile::units::count;
use timeit_profile::{Format, Metric, Profile, fold_natives, replace};

use super::filter::Filter;
use super::{history, methods};
use crate::messages;

#[derive(clap::Args)]
pub struct Diff {
    /// The profile from before the change
    old: PathBuf,
    /// The profile from after it
    new: PathBuf,
    /// Exit with 1 if a total grew by more than this: time=10%, alloc=1MiB, alloc-count=0, live=5%
    #[arg(long, value_name = "LIMIT", value_delimiter = ',')]
    fail_on: Vec<Limit>,
    /// Divide each side by the calls of this function, label or FILE:LINE. The limits apply to the result
    #[arg(long, value_name = "TEXT")]
    per: Option<String>,
    /// time, cpu, elapsed, alloc, alloc-count, live, peak, blocked, reallocs or temporaries [default: the first of
    /// --fail-on that fails, or time]
    #[arg(long, value_name = "KEY")]
    sort: Option<Measure>,
    /// List this many changes
    #[arg(long, value_name = "N", default_value = "30", value_parser = super::report::top)]
    top: usize,
    /// List every row that changed, not only the largest changes
    #[arg(long)]
    all: bool,
    /// Write this file in place of the table: .html, .md or .txt
    #[arg(long, short, value_name = "FILE", value_parser = output)]
    output: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    filter: Filter,
}

fn output(name: &str) -> Result<(PathBuf, Format)> {
    match name.rsplit_once('.').and_then(|(_, extension)| extension.parse().ok()) {
        Some(format @ (Format::Html | Format::Markdown | Format::Text)) => Ok((name.into(), format)),
        _ => bail!("cannot tell the format; end it in .html, .md or .txt"),
    }
}

/// Without their folders, since a page is passed around.
fn title(files: [&Path; 2]) -> String {
    match files.map(|file| file.file_name().unwrap_or_default().display().to_string()) {
        [old, new] if old == new => format!("old {old} → new {new}"),
        [old, new] => format!("{old} → {new}"),
    }
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        let [(old, old_calls), (new, new_calls)] = [self.load(&self.old)?, self.load(&self.new)?];
        let asked: Vec<_> =
            self.sort.into_iter().chain(self.fail_on.iter().map(|limit| limit.measure)).collect();
        asked.iter().try_for_each(|&measure| self.require([&old, &new], measure))?;
        let diff = &diff::Diff::new([&old, &new], [old_calls as f64, new_calls as f64]);
        let failed: Vec<_> =
            self.fail_on.iter().filter(|limit| limit.is_passed_by(diff.totals(limit.measure))).collect();
        let each = self.per.as_ref().map(|row| format!(" for each call of {row}")).unwrap_or_default();
        let failures: Vec<_> =
            failed.iter().map(|limit| limit.failure(diff.totals(limit.measure), &each)).collect();
        let sort = self.sort.or(failed.first().map(|limit| limit.measure)).unwrap_or(Measure::TIME);
        let work = match &self.per {
            Some(text) => Some(format!(
                "Costs are for one call of {text}: {} → {} calls.",
                count(old_calls),
                count(new_calls)
            )),
            // Two saves of one run differ in their work, and what that left behind is the question.
            None => diff.uneven_work().filter(|_| !sort.needs_origins()).and_then(advice_on),
        };
        let timings = [&old, &new].map(methods::Timing::of);
        let warnings: Vec<_> =
            methods::differences([self.old.display(), self.new.display()], timings).collect();
        warnings.iter().for_each(messages::warn);
        let report = diff::Report {
            diff,
            title: title([&self.old, &self.new]),
            sort,
            asked,
            most_rows: if self.all { usize::MAX } else { self.top },
            work,
            remarks: failures.iter().chain(&warnings).map(|remark| format!("{remark}.")).collect(),
        };
        if self.output.is_empty() {
            messages::print(&report.screen_text())?;
        }
        for (path, format) in &self.output {
            replace(path, |out| report.write(*format, out))?;
            messages::progress(format_args!("wrote {}", path.display()));
        }
        failures.iter().for_each(|failure| messages::say("error", failure));
        Ok(u8::from(!failures.is_empty()).into())
    }

    /// The part to compare, and the calls to divide it by.
    fn load(&self, file: &Path) -> Result<(Profile, u64)> {
        let mut profile = history::load(file)?;
        // A run that recorded nothing would pass every gate.
        ensure!(!profile.is_empty(), "{} has no rows to compare", file.display());
        let within = || format!("in {}", file.display());
        let calls =
            self.per.as_ref().map_or(Ok(1), |text| diff::calls_of(&profile, text)).with_context(within)?;
        if let Cow::Owned(part) = self.filter.apply(&profile).with_context(within)? {
            profile = part;
        }
        if let Cow::Owned(folded) = fold_natives(&profile) {
            profile = folded;
        }
        Ok((profile, calls))
    }

    fn require(&self, sides: [&Profile; 2], measure: Measure) -> Result<()> {
        let lack = match measure.metric() {
            _ if measure.needs_origins() => "was not recorded with TIMEIT_MEMORY=origins",
            Metric::Allocs | Metric::AllocBytes => "counted no memory",
            _ => "did not measure it",
        };
        for (profile, file) in sides.iter().zip([&self.old, &self.new]) {
            ensure!(
                profile.total(measure.metric()).is_some(),
                "cannot compare {measure}: {} {lack}",
                file.display()
            );
        }
        Ok(())
    }
}

fn advice_on(UnevenWork { name, calls }: UnevenWork) -> Option<String> {
    let ([old, new], quoted) = (calls.map(count), shlex::try_quote(&name).ok()?);
    Some(format!(
        "The runs did different amounts of work: {old} → {new} calls. To compare like with like, add --per {quoted}"
    ))
}
