//! A run in progress: the folder in which each of its processes saves.
//! The library's `session::run` describes their files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;
use timeit_profile::settings::{LATEST_RUN, RUN_SETTINGS, RUN_VARIABLE};
use timeit_profile::units::counted;
use timeit_profile::{Metric, Profile, merge_side_by_side};

use crate::messages;
use crate::project::Project;

/// Locked for as long as the run's `cargo timeit` lives.
const LOCK: &str = "lock";

pub struct Recording {
    pub folder: PathBuf,
    /// `None` if another process has it.
    lock: Option<File>,
}

impl Recording {
    pub fn start(project: &Project) -> Result<Self> {
        let parent = project.make_home()?.join("running");
        let attempt = || {
            fs::create_dir_all(&parent)?;
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            let name = format!("{now}-{}", std::process::id());
            // It is never seen unlocked, which would mean abandoned.
            let draft = parent.join(format!(".{name}"));
            fs::create_dir(&draft)?;
            let lock = File::create(draft.join(LOCK))?;
            lock.lock()?;
            fs::rename(draft, parent.join(&name))?;
            std::io::Result::Ok(Self { folder: parent.join(name), lock: Some(lock) })
        };
        attempt().with_context(|| format!("cannot write to {}", parent.display()))
    }

    /// The project's, oldest first.
    pub fn all(project: &Project) -> Vec<Self> {
        let open = |folder: PathBuf| {
            let lock = File::open(folder.join(LOCK)).ok()?;
            Some(Self { folder, lock: lock.try_lock().is_ok().then_some(lock) })
        };
        let parent = dunce::canonicalize(project.home().join("running"));
        parent.iter().flat_map(|parent| entries(parent)).filter_map(open).collect()
    }

    /// Whether another `cargo timeit` is still at it, or a program has outlived that one and goes on saving.
    pub fn is_going(&self) -> bool {
        self.lock.is_none() || self.markers().any(|(id, _)| self.includes(id))
    }

    /// What the programs need in their environment. Those that lose it find it from `build`, where they are.
    pub fn variables(&self, settings: &[(String, String)], build: &Path) -> Result<Vec<(String, OsString)>> {
        let write = |file: PathBuf, bytes: &[u8]| {
            fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))
        };
        let lines = settings.iter().map(|(name, value)| format!("{name}={value}\n")).join("");
        write(self.folder.join(RUN_SETTINGS), lines.as_bytes())?;
        write(build.join(LATEST_RUN), self.folder.as_os_str().as_encoded_bytes())?;
        let settings = settings.iter().map(|(name, value)| (name.clone(), value.into()));
        Ok(settings.chain([(RUN_VARIABLE.to_string_lossy().into(), self.folder.clone().into())]).collect())
    }

    fn files(&self, extension: &str) -> impl Iterator<Item = PathBuf> {
        entries(&self.folder)
            .into_iter()
            .filter(move |file| file.extension().is_some_and(|its| its == extension))
    }

    /// Each with the id of its process.
    fn markers(&self) -> impl Iterator<Item = (u32, PathBuf)> {
        self.files("open")
            .filter_map(|file| Some((file.file_name()?.to_str()?.split('-').next()?.parse().ok()?, file)))
    }

    /// The sum of what has been saved.
    pub fn profile(&self) -> Result<Profile> {
        let (sum, is_uneven) = self.sum()?;
        if is_uneven {
            messages::warn("one of the processes counted no memory, so the sum shows none");
        }
        Ok(sum)
    }

    /// With whether only some processes counted memory. It holds one file in memory at a time.
    pub fn sum(&self) -> Result<(Profile, bool)> {
        let mut counts_memory = Vec::new();
        let profiles = self.files("json").map(Profile::load).filter_ok(|profile| !profile.is_empty());
        let sum = profiles.process_results(|profiles| {
            merge_side_by_side(
                profiles.inspect(|profile| counts_memory.push(profile.total(Metric::Allocs).is_some())),
            )
        })?;
        Ok((sum, !counts_memory.iter().all_equal()))
    }

    /// When one of its processes last saved.
    pub fn saved_at(&self) -> Option<SystemTime> {
        self.files("json").filter_map(|file| file.metadata().ok()?.modified().ok()).max()
    }

    /// A warning for each way in which the rows of processes are missing, now that the run is over.
    /// Those that are still running were built in `build`.
    pub fn gaps(&self, build: &Path) -> Vec<String> {
        // A process that ends meanwhile has its rows, and loses its marker, before they are looked at.
        let mut unheard = self.survivors(build);
        let mut gaps: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for (id, marker) in self.markers() {
            let Ok(command) = fs::read(&marker) else { continue };
            let state = (is_running(id), marker.with_extension("json").exists());
            gaps.entry(state).or_default().push(described(id, &command));
            unheard.remove(&id);
        }
        for (&id, command) in unheard.iter().filter(|(id, _)| is_running(**id)) {
            gaps.entry((true, false)).or_default().push(described(id, command));
        }
        let warnings = gaps.into_iter().map(|((is_running, has_saved), processes)| {
            let processes = processes.into_iter().unique().collect_vec();
            let which = if has_saved { "the rows since the last save" } else { "all rows" };
            let why = match is_running {
                true => "still running",
                false => "ended by a signal, an abort, `_exit` or `exec`, or could not save",
            };
            let (count, more) = (processes.len(), processes.len().saturating_sub(MOST_NAMED));
            let noun = if count == 1 { "process" } else { "processes" };
            let rest = (more > 0).then(|| format!("and {}", counted(more as u64, "other")));
            let names = processes.into_iter().take(MOST_NAMED).chain(rest).join(", ");
            format!("{which} of {count} {noun} are missing ({why}): {names}")
        });
        warnings.collect()
    }

    /// The command lines of the run's programs that live on, which may not have reached a probe
    /// yet. Only Linux tells.
    fn survivors(&self, build: &Path) -> BTreeMap<u32, Vec<u8>> {
        let survivor = |process: PathBuf| {
            let id = process.file_name()?.to_str()?.parse().ok()?;
            let is_ours = process.join("exe").read_link().ok()?.starts_with(build) && self.includes(id);
            is_ours.then(|| Some((id, fs::read(process.join("cmdline")).ok()?)))?
        };
        entries("/proc".as_ref()).into_iter().filter_map(survivor).collect()
    }

    /// Whether a living process was started for this run. Only Linux tells.
    fn includes(&self, id: u32) -> bool {
        let mark = [RUN_VARIABLE.to_bytes(), b"=", self.folder.as_os_str().as_encoded_bytes()].concat();
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|entry| entry == mark))
    }

    pub fn remove(self) {
        // Under another name, no process that lives on can add to it.
        let ended =
            self.folder.with_file_name(format!(".{}", self.folder.file_name().unwrap_or_default().display()));
        let _ = fs::rename(&self.folder, &ended).and_then(|()| fs::remove_dir_all(ended));
    }
}

const MOST_NAMED: usize = 5;

/// `command` has its words ended by zeros.
fn described(id: u32, command: &[u8]) -> String {
    const MOST_CHARACTERS: usize = 60;
    let command = String::from_utf8_lossy(command);
    let mut words = command.split_terminator('\0');
    let program =
        Path::new(words.next().unwrap_or_default()).file_name().unwrap_or_default().to_string_lossy();
    let line = std::iter::once(&*program).chain(words).join(" ");
    format!("`{}` (pid {id})", line.chars().take(MOST_CHARACTERS).collect::<String>())
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix is asked"))]
fn is_running(id: u32) -> bool {
    // A dead process that nobody has waited for has no program.
    #[cfg(target_os = "linux")]
    return !fs::read_link(format!("/proc/{id}/exe"))
        .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound);
    #[cfg(all(unix, not(target_os = "linux")))]
    // SAFETY: signal 0 only asks whether there is such a process.
    return unsafe { libc::kill(id as libc::pid_t, 0) == 0 };
    #[cfg(not(unix))]
    return false;
}

/// Sorted, and without drafts.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let whole = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    whole.map(|entry| entry.path()).sorted().collect()
}
