//! Gives threads their entries in the profile.

use std::collections::HashMap;
use std::sync::Arc;

use nix::unistd::Pid;

use super::status;
use crate::linux::samples::{MAIN, ThreadEntry, UNNAMED};

/// Threads that live at the same time have entries of their own. A later one takes over the entry of
/// an ended one of its name, so that their number does not grow with the run.
#[derive(Default)]
pub struct Names {
    free: HashMap<Arc<str>, Vec<ThreadEntry>>,
    count: usize,
}

impl Names {
    pub fn claim(&mut self, name: &str, thread: Pid, process: Pid) -> ThreadEntry {
        let entry = self.free.get_mut(name).and_then(Vec::pop).unwrap_or_else(|| {
            self.count += 1;
            ThreadEntry { number: self.count - 1, name: name.into(), ..Default::default() }
        });
        ThreadEntry { id: thread.as_raw() as u32, process: process.as_raw() as u32, ..entry }
    }

    pub fn release(&mut self, entry: ThreadEntry) {
        self.free.entry(entry.name.clone()).or_default().push(entry);
    }
}

/// As the probes would call it, but for the kernel's limit on its length. `inherited` is the name that
/// the process began with.
pub fn name_of(thread: Pid, process: Pid, inherited: &str) -> Option<String> {
    if thread == process {
        return Some(MAIN.into());
    }
    let own = status::name(thread).ok()?;
    let is_own = own != inherited && !status::name(process).is_ok_and(|name| name == own);
    Some(if is_own { own } else { UNNAMED.into() })
}
