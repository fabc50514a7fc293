//! Follows the saves of a run, or of one file.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use timeit_profile::Profile;

use crate::messages;
use crate::project::Project;
use crate::saved::{Recording, history};

/// How often it looks for a new save.
pub const PERIOD: Duration = Duration::from_millis(200);

pub const UNSAVED: &str = "the run has saved nothing yet; it may still be building";
const NO_RUN: &str = "no run is going on; start `cargo timeit run`, or name a program's file";

pub enum Source {
    /// The latest of the project's runs that are going on.
    Runs(Project),
    File(PathBuf),
}

pub enum News {
    /// The whole run so far, and when it was saved.
    Saved(Box<Profile>, SystemTime),
    /// A run is going on, and has no rows.
    Unsaved,
    /// There is nothing to follow, for this reason.
    Absent(String),
    Failed(String),
}

pub struct Feed {
    source: Source,
    /// What was read last, and when that had been saved.
    read: Option<(PathBuf, SystemTime)>,
}

impl Feed {
    pub fn new(source: Source) -> Self {
        Self { source, read: None }
    }

    /// `None` if the save is the one that it gave last.
    pub fn next(&mut self) -> Option<News> {
        let is_new = |path: &Path, at| self.read.as_ref().is_none_or(|read| (&*read.0, read.1) != (path, at));
        let (path, saved_at, profile) = match &self.source {
            Source::File(path) => {
                let saved_at = match path.metadata().and_then(|metadata| metadata.modified()) {
                    Ok(saved_at) => saved_at,
                    Err(error) => {
                        return Some(News::Absent(format!("cannot read {}: {error}", path.display())));
                    }
                };
                (path.clone(), saved_at, is_new(path, saved_at).then(|| history::load(path))?)
            }
            Source::Runs(project) => {
                let Some(run) = Recording::all(project).into_iter().rfind(Recording::is_going) else {
                    return Some(News::Absent(NO_RUN.into()));
                };
                let Some(saved_at) = run.saved_at() else { return Some(News::Unsaved) };
                let profile = is_new(&run.folder, saved_at).then(|| run.sum().map(|sum| sum.0))?;
                if !run.folder.exists() {
                    return Some(News::Absent(NO_RUN.into()));
                }
                (run.folder, saved_at, profile)
            }
        };
        Some(match profile {
            Ok(profile) if profile.is_empty() => News::Unsaved,
            Ok(profile) => {
                self.read = Some((path, saved_at));
                News::Saved(profile.into(), saved_at)
            }
            Err(error) => News::Failed(messages::causes(&error)),
        })
    }
}
