//! What Linux knows of why a thread was off the processor.

use std::io::Write;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::error::KeptError;

/// The scheduler's figures for one thread.
pub struct Scheduler {
    thread: AtomicI32,
}

impl Scheduler {
    pub const EXISTS: bool = true;

    pub const fn none() -> Self {
        Self { thread: AtomicI32::new(0) }
    }

    /// Makes them the calling thread's.
    pub fn adopt(&self) {
        // SAFETY: the call has no arguments or effects.
        self.thread.store(unsafe { libc::syscall(libc::SYS_gettid) } as i32, Relaxed);
    }

    /// How often the calling thread has given up its processor to wait for something, and how often it was taken.
    pub fn switches_of_this_thread() -> Option<(u64, u64)> {
        let _kept = KeptError::new();
        // SAFETY: the usage is plain integers, which this call only fills in.
        unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_THREAD, &mut usage) == 0)
                .then_some((usage.ru_nvcsw as u64, usage.ru_nivcsw as u64))
        }
    }

    /// How long the thread has been ready without a processor. Any thread may ask, and it takes up to
    /// 50 µs after a sleep. The file is not kept open, since the program may count or close its descriptors.
    pub fn queued_nanos(&self) -> Option<u64> {
        let _kept = KeptError::new();
        let (mut path, mut line) = ([0u8; 48], [0u8; 72]);
        write!(&mut path[..], "/proc/self/task/{}/schedstat", self.thread.load(Relaxed)).ok()?;
        // SAFETY: the path is shorter than its buffer of zeros, the line has this length, and the file is ours.
        let length = unsafe {
            let file = libc::open(path.as_ptr().cast(), libc::O_RDONLY | libc::O_CLOEXEC);
            if file < 0 {
                return None;
            }
            let length = libc::read(file, line.as_mut_ptr().cast(), line.len());
            libc::close(file);
            usize::try_from(length).ok()?
        };
        // The line has the time on a processor, the time queued for one, and the number of turns.
        str::from_utf8(&line[..length]).ok()?.split(' ').nth(1)?.parse().ok()
    }
}
