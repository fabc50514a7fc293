//! The commands that read saved profiles.

mod diff;
mod filter;
mod gate;
pub mod history;
mod recording;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use timeit_core::{Metric, Profile};

use crate::messages;
use crate::project::Location;
pub use diff::Diff;
pub use recording::Recording;
pub use report::{Report, Stream};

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
    pub fn execute(self) -> Result<ExitCode> {
        self.report.deliver(&merged(&self.files, |file| file.display().to_string())?, Stream::Stdout)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Holds one file in memory at a time, besides the sum.
pub fn merged(files: &[PathBuf], name: impl Fn(&Path) -> String) -> Result<Profile> {
    let (mut has_counts, mut lacking) = (false, None::<&Path>);
    let profiles = files.iter().map(|file| {
        history::load(file).inspect(|profile| match profile.total(Metric::Allocs) {
            _ if profile.is_empty() => {}
            Some(_) => has_counts = true,
            None => lacking = Some(file),
        })
    });
    let sum = profiles.process_results(|profiles| profiles.sum())?;
    if let (true, Some(file)) = (has_counts, lacking) {
        messages::warn(format_args!("{} counted no memory, so the sum shows none", name(file)));
    }
    Ok(sum)
}
