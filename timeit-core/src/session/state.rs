//! What the program's calls, the periodic saves and the report at exit tell each other.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering};
use std::time::{Duration, Instant};

const IDLE: u8 = 0;
const SAVING: u8 = 1;
const FINAL: u8 = 2;

pub(super) struct Session {
    prints_at_exit: AtomicBool,
    has_begun: AtomicBool,
    /// The id of the process that has called `exit`, or is dying of a signal.
    exiting: AtomicU32,
    files: AtomicU8,
}

pub(super) static SESSION: Session = Session {
    prints_at_exit: AtomicBool::new(true),
    has_begun: AtomicBool::new(false),
    exiting: AtomicU32::new(0),
    files: AtomicU8::new(IDLE),
};

/// Sets whether the table goes to stderr at exit, as it does unless [`Table::print`](crate::Table::print)
/// was called. Files that `TIMEIT_OUTPUT` asks for are written either way.
pub fn report_at_exit(prints: bool) {
    SESSION.prints_at_exit.store(prints, Ordering::Relaxed);
}

impl Session {
    pub fn prints_at_exit(&self) -> bool {
        self.prints_at_exit.load(Ordering::Relaxed)
    }

    /// Tells whether this is the first time, and not again in a forked child. That has no thread that is saving.
    pub fn begin(&self) -> bool {
        self.files.store(IDLE, Ordering::Release);
        !self.has_begun.swap(true, Ordering::Relaxed)
    }

    /// Tells whether the process had not yet begun to end.
    pub fn note_exit(&self) -> bool {
        self.exiting.swap(std::process::id(), Ordering::Relaxed) != std::process::id()
    }

    pub fn is_exiting(&self) -> bool {
        self.exiting.load(Ordering::Relaxed) == std::process::id()
    }

    pub fn is_saving(&self) -> bool {
        self.files.load(Ordering::Acquire) == SAVING
    }

    fn change(&self, from: u8, to: u8) -> bool {
        self.files.compare_exchange(from, to, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    /// Runs `save` unless the files are final.
    pub fn unless_final<T>(&self, save: impl FnOnce() -> T) -> Option<T> {
        let value = self.change(IDLE, SAVING).then(save);
        self.change(SAVING, IDLE);
        value
    }

    /// Ends the periodic saves. One that is under way may be stuck on a lock of the exiting thread.
    pub fn make_final(&self, patience: Duration) {
        let start = Instant::now();
        while !self.change(IDLE, FINAL) && start.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.files.store(FINAL, Ordering::Release);
    }
}
