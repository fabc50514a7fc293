//! This process's part in a run of `cargo timeit`, which collects the profiles from a folder.
//!
//! Each copy of the library saves `PID-TIME.json` there. From its first probe until its last save
//! it also has `PID-TIME.open`, with its command line, which tells of a process that was lost.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use timeit_profile::settings::{LATEST_RUN, RUN_SETTINGS, RUN_VARIABLE};
use timeit_profile::{Error, Profile, save_json};

use super::fixed::{Text, for_each_entry};
use crate::record::{OnceCell, os};

/// No other build looks for a run that its environment does not name.
const IS_BUILT_FOR_RUNS: bool = option_env!("__TIMEIT_FOR_RUNS").is_some();
const MOST_ANCESTORS: usize = 64;

pub(super) struct Run {
    folder: Text,
    settings: Text,
}

static RUN: OnceCell<Option<Run>> = OnceCell::new();
/// Keeps apart the copies in one process, and the processes that get one id.
static JOINED_AT: AtomicU64 = AtomicU64::new(0);

/// Only the thread that loads the recorder calls it.
pub(super) fn find() {
    let named = os::variable(RUN_VARIABLE).and_then(|folder| Text::of(folder.to_str()?));
    let _ = RUN.set(match named {
        Some(folder) => Text::of("").map(|settings| Run { folder, settings }),
        None if IS_BUILT_FOR_RUNS => of_an_ancestor().or_else(of_the_build),
        None => None,
    });
}

pub(super) fn current() -> Option<&'static Run> {
    RUN.get()?.as_ref()
}

/// A process whose environment was cleared belongs to the run that started it. Only Linux tells.
fn of_an_ancestor() -> Option<Run> {
    let parent = |id: &u32| {
        let status = Text::read(format_args!("/proc/{id}/status"))?;
        status.as_str().lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(parent(&std::process::id()), parent).take(MOST_ANCESTORS).find_map(|id| {
        let (name, mut folder) = (RUN_VARIABLE.to_str().ok()?, None);
        for_each_entry(format_args!("/proc/{id}/environ"), 0, |entry| {
            if let Some(value) = entry.strip_prefix(name).and_then(|rest| rest.strip_prefix('=')) {
                folder = Text::of(value);
            }
        });
        Run::in_progress(folder?)
    })
}

/// For an orphan, and on other systems.
fn of_the_build() -> Option<Run> {
    Path::new(os::own_file()?)
        .ancestors()
        .skip(1)
        .find_map(|above| Run::in_progress(Text::read(format_args!("{}/{LATEST_RUN}", above.to_str()?))?))
}

impl Run {
    fn in_progress(folder: Text) -> Option<Self> {
        Some(Self { settings: Text::read(format_args!("{}/{RUN_SETTINGS}", folder.as_str()))?, folder })
    }

    pub fn folder(&self) -> &str {
        self.folder.as_str()
    }

    /// One that the environment has lost.
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.as_str().lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
    }

    fn file(&self, process: u32, extension: &str) -> Option<Text> {
        Text::of(format_args!(
            "{}/{process}-{}.{extension}",
            self.folder(),
            JOINED_AT.load(Ordering::Relaxed)
        ))
    }

    /// It does not allocate. If the folder cannot be written to, saving will say so.
    pub fn join(&self) {
        JOINED_AT.store(UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64, Ordering::Relaxed);
        let command = Text::read("/proc/self/cmdline").or_else(|| Text::of(os::own_file()?.display()));
        if let Some(marker) = self.file(std::process::id(), "open") {
            let _ = fs::write(marker.as_str(), command.as_ref().map_or("", Text::as_str));
        }
    }

    /// A process that outlives the run has nowhere to save, and the run has said so.
    /// If its last save fails, it stays marked as one whose rows are missing.
    pub fn save(&self, profile: &Profile, process: u32, is_last: bool) -> Result<(), Error> {
        let saved =
            self.file(process, "json").map_or(Ok(()), |file| save_json(profile, file.as_str().as_ref()));
        if let Some(marker) = self.file(process, "open").filter(|_| is_last && saved.is_ok()) {
            let _ = fs::remove_file(marker.as_str());
        }
        saved.or_else(|error| if fs::exists(self.folder()).unwrap_or(true) { Err(error) } else { Ok(()) })
    }
}
