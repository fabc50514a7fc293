//! The commands that read saved profiles.

mod diff;
mod filter;
pub mod history;
mod methods;
mod recording;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use timeit_profile::{Metric, Profile};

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
        self.report.deliver(&merged(&self.files)?, Stream::Stdout)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Holds one file in memory at a time, besides the sum.
fn merged(files: &[PathBuf]) -> Result<Profile> {
    // Each file that has rows, with its method and whether it counted memory.
    let mut parts = Vec::new();
    let profiles = files.iter().map(|file| {
        history::load(file).inspect(|profile| {
            if !profile.is_empty() {
                parts.push((file.display(), profile.method(), profile.total(Metric::Allocs).is_some()));
            }
        })
    });
    let sum = profiles.process_results(|profiles| profiles.sum())?;
    let mut neighbours = parts.iter().tuple_windows();
    neighbours
        .find_map(|(a, b)| methods::difference([&a.0, &b.0], [a.1, b.1]))
        .iter()
        .for_each(messages::warn);
    if let Some((file, ..)) = parts.iter().find(|part| !part.2).filter(|_| parts.iter().any(|part| part.2)) {
        messages::warn(format_args!("{file} counted no memory, so the sum shows none"));
    }
    Ok(sum)
}
