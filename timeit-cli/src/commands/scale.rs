//! `cargo timeit scale`: runs a program with inputs of several sizes, and tells how each line's cost grows.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap_lex::OsStrExt;
use itertools::Itertools;
use timeit_profile::scale::{Report, Size};
use timeit_profile::{Format, Profile, fold_natives};

use super::input::Input;
use super::job::Job;
use super::method;
use super::subject::{Recipe, Subject};
use crate::launch::{self, Supervisor};
use crate::messages;
use crate::project::{Action, CargoArguments, Location};
use crate::saved::{self, history};
use crate::source::Selection;

const LEAST_VALUES: usize = 3;

#[derive(clap::Args)]
#[command(
    override_usage = "cargo timeit scale --with N=1000,2000,4000 [OPTIONS] [CARGO'S ARGUMENTS] -- PROGRAM'S ARGUMENTS {N}"
)]
pub struct Scale {
    /// Three or more sizes, such as N=1000,2000,4000. Each takes the place of {N} in the program's arguments, and
    /// is its variable N
    #[arg(long, value_name = "NAME=VALUES", value_parser = Values::parse)]
    with: Values,
    /// Run each size this many times, for more samples
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroU32,
    /// List this many lines, or `all`
    #[arg(long, value_name = "N", default_value = "15", value_parser = saved::top)]
    top: usize,
    /// Write this file in place of the table: .md or .txt
    #[arg(long, short, value_name = "FILE")]
    #[arg(value_parser = |name: &str| saved::document(name, &[Format::Markdown, Format::Text]))]
    output: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    method: method::Flags,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    cargo: CargoArguments,
}

#[derive(Clone)]
struct Values {
    name: String,
    /// Each as it was typed, and as a number. The smallest comes first.
    sizes: Vec<(String, f64)>,
}

impl Values {
    fn parse(given: &str) -> Result<Self> {
        let (name, list) =
            given.split_once('=').context("write a name and its values, such as N=1000,2000,4000")?;
        let (name, is_letter) = (name.trim(), |c: char| c.is_ascii_alphanumeric() || c == '_');
        ensure!(
            !name.is_empty() && name.chars().all(is_letter),
            "{name:?} is no name; use letters, digits and `_`"
        );
        let size = |text: &str| {
            let number =
                text.replace('_', "").parse().ok().filter(|size: &f64| size.is_normal() && *size > 0.0);
            anyhow::Ok((
                text.into(),
                number.with_context(|| format!("{text:?} is no size; give a number above 0"))?,
            ))
        };
        let mut sizes: Vec<(String, f64)> =
            list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(size).try_collect()?;
        sizes.sort_by(|a, b| a.1.total_cmp(&b.1));
        sizes.dedup_by_key(|size| size.1);
        ensure!(
            sizes.len() >= LEAST_VALUES,
            "give at least three different values, since a curve fits any two"
        );
        Ok(Self { name: name.into(), sizes })
    }
}

impl Scale {
    pub fn execute(self) -> Result<ExitCode> {
        let Self { with: Values { name, sizes }, runs, top, output, method, selection, location, cargo } =
            self;
        let (arguments, placeholder) = (cargo.for_program().to_vec(), format!("{{{name}}}"));
        ensure!(
            arguments.iter().any(|word| word.contains(&placeholder)),
            "{placeholder} is nowhere in the program's arguments; put it after `--`, even if the program reads the variable {name}"
        );
        let job = Job::load(Action::Run, selection, cargo, &location, Default::default())?;
        let recipe = Recipe::choose(&job, &method, false)?;
        let mut subject = Subject::build(job, &recipe, false).context("cannot build the program")?;
        let (input, mut supervisor) = (Input::repeatable(&subject.job.project.home())?, Supervisor::start()?);

        let (mut measured, mut largest) = (Vec::new(), None);
        for (text, value) in sizes {
            messages::progress(format_args!("running with {name}={text}"));
            let mut start = |mut command: std::process::Command| {
                command
                    .args(arguments.iter().map(|word| filled(word, &placeholder, &text)))
                    .env(&name, &text);
                let status = supervisor.run(command.stdin(input.for_a_run()?))?;
                ensure!(!launch::was_told_to_stop(), "it was interrupted");
                ensure!(status.success(), "it ended with {status}");
                Ok(())
            };
            let profiles = (0..runs.get()).map(|_| subject.profile(&mut start));
            match profiles.process_results(|profiles| profiles.sum::<Profile>()) {
                Ok(sum) => {
                    measured.push(Size { text, value, profile: fold_natives(&sum).into_owned() });
                    largest = Some(sum);
                }
                // With a quadratic, the largest size is the one that takes too long.
                Err(_) if launch::was_told_to_stop() && measured.len() >= LEAST_VALUES => {
                    messages::warn(format_args!(
                        "the run with {name}={text} was interrupted, so these are the smaller sizes"
                    ));
                    break;
                }
                Err(error) => return Err(error.context(format!("the run with {name}={text} failed"))),
            }
        }
        #[cfg_attr(not(unix), expect(clippy::drop_non_drop, reason = "it catches signals for good there"))]
        drop(supervisor);

        subject.warnings.iter().chain(&input.warning()).for_each(messages::warn);
        let report = Report { name: &name, sizes: &measured, runs: runs.get(), most_lines: top };
        saved::print_or_write(&output, || report.screen_text(), |format, out| report.write(format, out))?;
        if let Some(largest) = largest.filter(|largest| !largest.is_empty()) {
            let file = history::as_typed(&history::save(&subject.job.project, &largest)?);
            history::tidy(&subject.job.project);
            messages::progress(format_args!(
                "saved the largest size. To see every row: cargo timeit show {file}"
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn filled(word: &OsStr, placeholder: &str, value: &str) -> OsString {
    word.split(placeholder).collect_vec().join(value.as_ref())
}

#[cfg(test)]
mod tests {
    use super::Values;

    #[test]
    fn values_are_sorted_and_passed_on_as_they_were_typed() {
        let Values { name, sizes } = Values::parse("rows = 1e4, 2_000,500,").unwrap();
        assert_eq!(name, "rows");
        assert_eq!(sizes, [("500".into(), 500.0), ("2_000".into(), 2000.0), ("1e4".into(), 10_000.0)]);
        for bad in
            ["1,2,3", "N=1,2", "N=1,2,2", "N=0,1,2", "N=1,000,2,000", "N=1k,2k,4k", "N=1,2,inf", "{N}=1,2,3"]
        {
            assert!(Values::parse(bad).is_err(), "{bad}");
        }
    }
}
