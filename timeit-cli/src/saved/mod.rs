//! The commands that read saved profiles.

mod comparison;
mod diff;
mod filter;
pub mod history;
mod methods;
mod recording;
mod report;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use timeit_profile::{Metric, Profile};

use crate::messages;
use crate::project::Location;
pub use comparison::{Comparison, Part, document, print_or_write};
pub use diff::Diff;
pub use recording::Recording;
pub use report::{Report, Stream, top};
use window::Window;
pub use window::time;

#[derive(clap::Args)]
pub struct Show {
    /// A profile saved as JSON [default: the workspace's last run]
    file: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
}

impl Show {
    pub fn execute(self) -> Result<ExitCode> {
        let profile = match self.file {
            Some(file) => history::load(&file)?,
            None => {
                let project = Location::default().load(&Default::default());
                history::latest(&project.context("name a file, or go to a project")?)?
            }
        };
        self.report.deliver(&profile, Stream::Stdout)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// Profiles saved as JSON
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    report: Report,
}

impl Merge {
    pub fn execute(mut self) -> Result<ExitCode> {
        // Each run has its own warm-up.
        let window = std::mem::replace(&mut self.report.window, Window::WHOLE);
        self.report.deliver(&merged(&self.files, window)?, Stream::Stdout)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Holds one file in memory at a time, besides the sum.
fn merged(files: &[PathBuf], window: Window) -> Result<Profile> {
    if let [file] = files {
        return window.cut(history::load(file)?);
    }
    // Each file that has rows, with how it was timed and whether it counted memory.
    let mut parts = Vec::new();
    let profiles = files.iter().map(|file| {
        let part = window.cut(history::load(file)?).with_context(|| format!("in {}", file.display()));
        part.inspect(|profile| {
            if !profile.is_empty() {
                parts.push((
                    file.display(),
                    methods::Timing::of(profile),
                    profile.total(Metric::Allocs).is_some(),
                ));
            }
        })
    });
    let sum = profiles.process_results(|profiles| profiles.sum())?;
    if let [first, others @ ..] = &parts[..] {
        // Comparing with the first file finds each kind of difference, and one file of each kind is enough.
        let unlike = others.iter().unique_by(|other| other.1);
        let warnings =
            unlike.flat_map(|other| methods::differences([&first.0, &other.0], [first.1, other.1]));
        warnings.for_each(messages::warn);
    }
    if let Some((file, ..)) = parts.iter().find(|part| !part.2).filter(|_| parts.iter().any(|part| part.2)) {
        messages::warn(format_args!("{file} counted no memory, so the sum shows none"));
    }
    Ok(sum)
}
