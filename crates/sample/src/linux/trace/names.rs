//! Gives threads their entries in the profile.

use std::collections::HashMap;
use std::sync::Arc;

use nix::unistd::Pid;

use super::status;
use crate::linux::samples::ThreadEntry;

/// Threads that live at the same time have entries of their own. A later one takes over the entry of
/// an ended one of its name, so that their number does not grow with the run.
#[derive(Default)]
pub struct Names {
    free: HashMap<Arc<str>, Vec<ThreadEntry>>,
    count: usize,
}

impl Names {
    pub fn claim(&mut self, name: &str) -> ThreadEntry {
        self.free.get_mut(name).and_then(Vec::pop).unwrap_or_else(|| {
            self.count += 1;
            ThreadEntry { number: self.count - 1, name: name.into() }
        })
    }

    pub fn release(&mut self, entry: ThreadEntry) {
        self.free.entry(entry.name.clone()).or_default().push(entry);
    }
}

/// As the probes would call it, but for the kernel's limit on its length.
pub fn name_of(thread: Pid, process: Pid) -> String {
    if thread == process {
        return "main".into();
    }
    let own = status::name(thread).filter(|name| Some(name) != status::name(process).as_ref());
    own.unwrap_or_else(|| "(unnamed)".into())
}
