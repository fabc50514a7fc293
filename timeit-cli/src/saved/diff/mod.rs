//! Compares two profiles, and fails if a total grew too much.

mod changes;
mod gate;
mod measure;
mod page;
mod pairs;
mod work;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use timeit_core::__private::{Comparison, count, fold_natives, replace, write_html_comparison};
use timeit_core::{Format, Metric, Profile};

use super::filter::Filter;
use super::{history, methods};
use crate::messages;
use gate::Limit;
use measure::{Measure, relative};
use page::Block;
use pairs::{Key, Pair};

const SCREEN_WIDTH: usize = 140;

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
    /// time, alloc, alloc-count, live, peak, blocked, reallocs or temporaries [default: the first of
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
fn names(files: [&Path; 2]) -> [String; 2] {
    match files.map(|file| file.file_name().unwrap_or_default().to_string_lossy().into_owned()) {
        [old, new] if old == new => ["old", "new"].map(|side| format!("{side} {new}")),
        names => names,
    }
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        let [(old, old_calls), (new, new_calls)] = [self.load(&self.old)?, self.load(&self.new)?];
        let (sides, per) = ([old, new], [old_calls as f64, new_calls as f64]);
        let asked: Vec<_> =
            self.sort.into_iter().chain(self.fail_on.iter().map(|limit| limit.measure)).collect();
        asked.iter().try_for_each(|&measure| self.require(&sides, measure))?;
        let whole = Pair { sides: sides.each_ref().map(|side| side.rows().collect()), per };
        let failed: Vec<_> =
            self.fail_on.iter().filter(|limit| limit.is_passed_by(whole.costs(limit.measure))).collect();
        let failures: Vec<_> = failed.iter().map(|limit| self.failure(limit, &whole)).collect();

        let sort = self.sort.or(failed.first().map(|limit| limit.measure)).unwrap_or(Measure::TIME);
        let measured: Vec<_> =
            Measure::ALL.into_iter().filter(|&measure| self.require(&sides, measure).is_ok()).collect();
        let others =
            measured.iter().filter(|&&other| other != sort && (other.is_usual() || asked.contains(&other)));
        let listed: Vec<_> = std::iter::once(sort).chain(others.copied()).collect();
        let pairs = pairs::pairs(&sides, per);
        let work = match &self.per {
            Some(text) => Some(format!(
                "Costs are for one call of {text}: {} → {} calls.",
                count(old_calls),
                count(new_calls)
            )),
            // Two saves of one run differ in their work, and what that left behind is the question.
            None => work::difference(&sides, &pairs).filter(|_| !sort.needs_origins()),
        };
        let mut blocks = vec![changes::totals(&whole, &measured, &listed)];
        blocks.extend(work.clone().map(Block::Sentence));
        blocks.extend(changes::rows(&pairs, &listed, if self.all { usize::MAX } else { self.top }));
        blocks.extend(changes::legend(&blocks));

        let warning = methods::difference(
            [&self.old, &self.new].map(|file| file.display()),
            sides.each_ref().map(Profile::method),
        );
        warning.iter().for_each(messages::warn);
        let remarks: Vec<_> = failures.iter().chain(&warning).map(|remark| format!("{remark}.")).collect();
        let page = |out: &mut dyn Write| {
            let keys =
                |side: &Profile| side.rows().filter_map(|row| pairs.get_index_of(&Key::of(row))).collect();
            let comparison = Comparison {
                profiles: sides.each_ref(),
                names: names([&self.old, &self.new]),
                keys: sides.each_ref().map(keys),
                per,
                warnings: remarks.iter().chain(&work).cloned().collect(),
            };
            write_html_comparison(&comparison, out)
        };
        self.deliver(blocks, &remarks, page)?;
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
            self.per.as_ref().map_or(Ok(1), |text| work::calls_of(&profile, text)).with_context(within)?;
        if let Cow::Owned(part) = self.filter.apply(&profile).with_context(within)? {
            profile = part;
        }
        if let Cow::Owned(folded) = fold_natives(&profile) {
            profile = folded;
        }
        Ok((profile, calls))
    }

    fn require(&self, sides: &[Profile; 2], measure: Measure) -> Result<()> {
        let lack = match measure.metric {
            _ if measure.needs_origins() => "was not recorded with TIMEIT_MEMORY=origins",
            Metric::Allocs | Metric::AllocBytes => "counted no memory",
            _ => "did not measure it",
        };
        for (profile, file) in sides.iter().zip([&self.old, &self.new]) {
            ensure!(
                profile.total(measure.metric).is_some(),
                "cannot compare {}: {} {lack}",
                measure.word,
                file.display()
            );
        }
        Ok(())
    }

    fn failure(&self, Limit { measure, text, .. }: &Limit, whole: &Pair<'_>) -> String {
        let (word, costs) = (measure.word, whole.costs(*measure));
        let each = self.per.as_ref().map(|row| format!(" for each call of {row}")).unwrap_or_default();
        format!(
            "{word} changed by {} ({}){each}, and the limit is {text}",
            measure.show_change(costs),
            relative(costs)
        )
    }

    /// A file is read without our messages, so it starts with `remarks`.
    fn deliver(
        &self,
        mut blocks: Vec<Block>,
        remarks: &[String],
        html: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.output.is_empty() {
            return messages::print(&page::text(&blocks, if self.all { usize::MAX } else { SCREEN_WIDTH }));
        }
        blocks.splice(..0, remarks.iter().cloned().map(Block::Sentence));
        for (path, format) in &self.output {
            replace(path, |out| match format {
                Format::Html => html(out),
                Format::Markdown => out.write_all(page::markdown(&blocks).as_bytes()),
                _ => out.write_all(page::text(&blocks, usize::MAX).as_bytes()),
            })?;
            messages::progress(format_args!("wrote {}", path.display()));
        }
        Ok(())
    }
}
