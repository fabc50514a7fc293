//! Watches for the profile to show, and loads it. That can take seconds, so each folder has a thread for it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use itertools::Itertools;
use timeit_profile::margin::Margin;
use timeit_profile::{Profile, SourceFile};

use super::paths;
use crate::messages;
use crate::project::{Location, Project};
use crate::saved::history;

/// Looking costs one listing of a folder, and works where the folder is yet to be made or is on another machine.
const PERIOD: Duration = Duration::from_millis(250);
/// For a project that Cargo could not read.
const RETRY_PERIOD: Duration = Duration::from_secs(5);

/// The figures of each file, by its real path.
pub type Files = HashMap<PathBuf, Arc<Margin>>;

/// Why there is nothing to show.
#[derive(Clone, PartialEq)]
pub struct Problem {
    pub text: String,
    /// Not so while there simply is no run.
    pub is_fault: bool,
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self { text: messages::causes(&error).lines().map(str::trim).join(" "), is_fault: true }
    }
}

pub type Outcome = Result<Files, Problem>;

/// The thread ends when this is dropped.
pub struct Watcher {
    pub folder: PathBuf,
    /// `None` until the first load is done.
    pub outcome: Option<Outcome>,
    outcomes: Receiver<Outcome>,
    _alive: Sender<()>,
}

impl Watcher {
    /// Watches the runs of the project in `folder`, or else the `named` file.
    pub fn start(folder: PathBuf, location: Location, named: Option<PathBuf>) -> Self {
        let ((sender, outcomes), (alive, dropped)) = (mpsc::channel(), mpsc::channel());
        let mut source =
            Source { folder: folder.clone(), location, named, project: None, shown: None, remembered: None };
        std::thread::spawn(move || {
            loop {
                let (outcome, pause) = match source.look() {
                    Ok(news) => (news, PERIOD),
                    Err(error) => (Some(Err(error.into())), RETRY_PERIOD),
                };
                let is_heard = outcome.is_none_or(|outcome| sender.send(outcome).is_ok());
                if !is_heard || dropped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Self { folder, outcome: None, outcomes, _alive: alive }
    }

    /// Takes what has been loaded, and says whether it is news. It waits for a first outcome until `deadline`.
    pub fn receive(&mut self, deadline: Instant) -> bool {
        let patience = if self.outcome.is_none() {
            deadline.saturating_duration_since(Instant::now())
        } else {
            Duration::ZERO
        };
        let first = self.outcomes.recv_timeout(patience).ok();
        let Some(latest) = first.into_iter().chain(self.outcomes.try_iter()).last() else { return false };
        let is_repeat = matches!((&self.outcome, &latest), (Some(Err(old)), Err(new)) if old == new);
        self.outcome = Some(latest);
        !is_repeat
    }
}

/// A file, with its size and time if it exists.
type Stamp = (PathBuf, Option<(u64, Option<SystemTime>)>);

fn stamp(file: &Path) -> Stamp {
    (file.into(), file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
}

struct Source {
    folder: PathBuf,
    location: Location,
    named: Option<PathBuf>,
    project: Option<Project>,
    /// Of what was last reported.
    shown: Option<Stamp>,
    /// What the named file last held, and the run that it held before that.
    remembered: Option<(Profile, Option<Profile>)>,
}

impl Source {
    /// The new outcome, if anything has changed. It fails if there is no project to watch.
    fn look(&mut self) -> Result<Option<Outcome>> {
        if let Some(file) = self.named.as_ref().map(|named| self.folder.join(named)) {
            return Ok(self.is_new(&file).then(|| self.load_named(&file)));
        }
        let project = match &self.project {
            Some(project) => project,
            None => self.project.insert(self.location.load_from(&self.folder, &Default::default())?),
        };
        let (runs, root) = (history::newest_first(project), project.root.clone());
        let Some((number, file)) = runs.first() else {
            let text = format!("no run is saved for {}; try `cargo timeit run`", root.display());
            return Ok(self.is_new("".as_ref()).then_some(Err(Problem { text, is_fault: false })));
        };
        let load = || {
            let profile = with_rows(file)?;
            // Only the comparison is lost if the run before is damaged.
            let before = runs.get(1).and_then(|(_, file)| with_rows(file).ok());
            let margins = Margin::all_of(&profile, &format!("run {number}"), before.as_ref());
            match other_project(&margins, &root)
                .filter(|_| !paths::real(file).starts_with(paths::real(&root)))
            {
                Some(other) => {
                    let text = format!(
                        "the latest run is of {}, which shares this project's target folder",
                        other.display()
                    );
                    Err(Problem { text, is_fault: false })
                }
                None => Ok(by_path(margins, &root)),
            }
        };
        Ok(self.is_new(file).then(load))
    }

    fn is_new(&mut self, file: &Path) -> bool {
        let stamp = stamp(file);
        self.shown.replace(stamp.clone()) != Some(stamp)
    }

    fn load_named(&mut self, file: &Path) -> Outcome {
        let profile = with_rows(file)?;
        let before = match self.remembered.take() {
            // A run that saves now and then is not its own run before.
            Some((last, before)) if last.start().is_some() && last.start() == profile.start() => before,
            Some((last, _)) => Some(last),
            None => None,
        };
        let title = file.file_name().unwrap_or_default().to_string_lossy();
        let margins = Margin::all_of(&profile, &title, before.as_ref());
        self.remembered = Some((profile, before));
        let project = self.location.load_from(&self.folder, &Default::default());
        Ok(by_path(margins, &project.map_or_else(|_| self.folder.clone(), |project| project.root)))
    }
}

fn with_rows(file: &Path) -> Result<Profile> {
    let profile = history::load(file)?;
    anyhow::ensure!(!profile.is_empty(), "{} has no rows, since no timed code ran", file.display());
    Ok(profile)
}

fn recorded_root(source: &SourceFile) -> Option<&Path> {
    source.root.as_deref().map(Path::new).filter(|root| root.is_dir())
}

/// Where the run was compiled, if that is a folder that still exists and is not `root`.
fn other_project<'a>(margins: &'a [Margin], root: &Path) -> Option<&'a Path> {
    // Dependencies have absolute paths.
    let own = margins.iter().map(Margin::source).filter(|source| Path::new(&*source.path).is_relative());
    own.map(recorded_root).all_equal_value().ok()?.filter(|other| paths::real(other) != paths::real(root))
}

/// A run may come from another checkout or machine, so its files are taken to be in `root` as well as where they were.
fn by_path(margins: Vec<Margin>, root: &Path) -> Files {
    let mut files = Files::new();
    for margin in margins.into_iter().map(Arc::new) {
        // The profile may be from Windows.
        let path = margin.source().path.replace('\\', "/");
        for base in [root].into_iter().chain(recorded_root(margin.source())) {
            // A file that was compiled under two names shows the figures of the costlier.
            let known = files.entry(paths::real(&base.join(&path))).or_insert_with(|| margin.clone());
            if !Arc::ptr_eq(known, &margin) && margin.hottest_share() > known.hottest_share() {
                *known = margin.clone();
            }
        }
    }
    files
}
