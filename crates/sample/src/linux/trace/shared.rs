//! What the observers of all threads share.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::bursts::Groups;
use super::census::Census;
use super::following::Follower;
use super::names::Names;
use super::status;
use crate::linux::log::Log;
use crate::linux::samples::Outbox;
use crate::linux::stack::{AddressSpace, Memory, OpenFiles, Unwinder};

pub struct Shared {
    pub processes: HashMap<Pid, Process>,
    pub outbox: Outbox,
    pub unwinder: Unwinder,
    pub names: Names,
    pub groups: Groups,
    pub follower: Follower,
    /// That of the last tick.
    pub census: Census,
    pub log: Log,
    pub summary: Summary,
    /// The tracer's clock starts here. It is moved on after a time in which nothing was traced.
    pub epoch: Instant,
}

#[derive(Default)]
pub struct Summary {
    /// How long anything was traced.
    pub wall: Duration,
    /// How long threads were stopped, or may have waited for the tracer's processor.
    pub sampler_time: Duration,
    /// The programs that were to be run, and whether any of them was.
    pub expected: BTreeSet<PathBuf>,
    pub ran_expected: bool,
    /// The processes that began a program, as a mere copy of another does not.
    pub executed: BTreeSet<u32>,
    /// About the processes that tracing would break.
    pub warnings: BTreeSet<String>,
    /// The programs whose stacks could not be read, each with the error.
    pub unreadable: BTreeMap<Arc<str>, String>,
    /// Whether the kernel did not tell how long a thread ran.
    pub lacks_clocks: bool,
    /// Whether a program got a signal that asks it to end, from a process outside the run.
    pub was_told_to_stop: bool,
}

/// A process, from its start or its last `exec`.
pub struct Process {
    pub name: Arc<str>,
    pub space: AddressSpace,
    files: Arc<OpenFiles>,
}

impl Shared {
    pub fn new(outbox: Outbox, log: Log) -> Self {
        let (processes, unwinder, names, groups, follower, census, summary) = Default::default();
        Self {
            processes,
            outbox,
            unwinder,
            names,
            groups,
            follower,
            census,
            log,
            summary,
            epoch: Instant::now(),
        }
    }

    pub fn now_ns(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    /// The first call should come before the process runs, and can forbid its reading.
    pub fn process(&mut self, id: Pid) -> &mut Process {
        self.processes.entry(id).or_insert_with(|| Process {
            name: status::name(id).unwrap_or_default().into(),
            space: AddressSpace::default(),
            files: Arc::new(OpenFiles::of(id)),
        })
    }

    pub fn memory(&mut self, process: Pid, thread: Pid) -> Memory {
        Memory::new(thread, self.process(process).files.clone())
    }
}
