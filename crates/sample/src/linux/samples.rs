//! What the tracer hands to the thread that makes rows of it.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::time::Duration;

use timeit_profile::{Figures, Metric};

use super::stack::Stack;

/// A batch is sent at this many frames, which bounds the memory and keeps short runs free of reading symbols.
pub const BATCH_FRAMES: usize = 1 << 15;
/// This many may wait while the debug info of a large program is read.
const QUEUED_BATCHES: usize = 32;

pub const MAIN: &str = "main";
pub const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Default)]
pub struct ThreadEntry {
    pub number: usize,
    pub name: Arc<str>,
    /// The kernel's ids for the thread that has the entry now, and for its process.
    pub id: u32,
    pub process: u32,
}

/// What one thread has allocated on one call path.
#[derive(Default)]
pub struct Allocated {
    pub thread_id: u32,
    pub thread_name: Arc<str>,
    /// Allocations, bytes and reallocations, each time with the moment by which they were made.
    pub counts: Vec<(u64, [u64; 3])>,
}

/// What some samples of one thread add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Samples {
    pub count: u64,
    /// The wall time that they stand for, the next two included.
    pub time_ns: u64,
    /// The part in which the thread was asleep.
    pub blocked_ns: u64,
    /// The part in which it was ready and had no processor, or was stopped by us.
    pub preempted_ns: u64,
    /// How many other threads could run meanwhile.
    pub company: u32,
    /// Of a sleep.
    pub quiet: Quiet,
    /// The moment of the first.
    pub first_ns: Option<u64>,
    /// The moments between which their time lies.
    pub span_ns: (u64, u64),
    /// The longest time that the thread is known to have stayed there.
    pub longest_ns: Option<u64>,
}

/// The part of a sleep in which no thread could run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quiet {
    /// Its start and its end, on a clock that runs only while no thread can.
    pub from_ns: u64,
    pub to_ns: u64,
    /// The whole length of the ticks at which the thread slept.
    pub watched_ns: u64,
}

impl Samples {
    /// The elapsed time is that in which the thread could run. A sleep's depends on what other threads waited for.
    pub fn figures(self) -> Figures {
        let mut figures =
            Figures { first_ns: self.first_ns, longest_ns: self.longest_ns, ..Figures::default() };
        figures.costs[Metric::Samples] = self.count;
        figures.costs[Metric::Time] = self.time_ns;
        figures.costs[Metric::Blocked] = self.blocked_ns;
        figures.costs[Metric::Preempted] = self.preempted_ns;
        figures.costs[Metric::Elapsed] = (self.time_ns - self.blocked_ns) / (u64::from(self.company) + 1);
        figures
    }
}

/// One look at a running thread, or all those at one unbroken sleep.
pub struct Sample {
    pub thread: ThreadEntry,
    /// `None` for time on a processor that no sample met.
    pub stack: Option<Stack>,
    pub weight: Samples,
    pub is_sleep: bool,
}

impl Sample {
    /// A measure of the memory that it takes.
    pub fn frames(&self) -> usize {
        4 + self.stack.as_ref().map_or(0, |stack| stack.frames.len())
    }
}

#[derive(Default)]
pub struct Batch {
    pub samples: Vec<Sample>,
    /// The length of the run so far, if the profile is to be saved with these.
    pub save_at: Option<Duration>,
    /// For such a save: how much of the threads' time the sampler may have taken so far.
    pub sampler_time: Duration,
}

/// It never waits for the receiver while programs are traced, since they would wait with it.
pub struct Outbox {
    batch: Batch,
    frames: usize,
    sender: SyncSender<Batch>,
}

impl Outbox {
    pub fn new() -> (Self, Receiver<Batch>) {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        (Self { batch: Batch::default(), frames: 0, sender }, receiver)
    }

    pub fn push(&mut self, sample: Sample) {
        self.frames += sample.frames();
        self.batch.samples.push(sample);
    }

    /// Sends a full batch. While that fails, no more samples should be taken.
    pub fn make_room(&mut self) -> bool {
        self.frames < BATCH_FRAMES || self.try_send()
    }

    pub fn ask_to_save(&mut self, wall: Duration, sampler_time: Duration) {
        (self.batch.save_at, self.batch.sampler_time) = (Some(wall), sampler_time);
        self.try_send();
    }

    fn try_send(&mut self) -> bool {
        // If the receiver has failed, the program must still be seen to its end.
        match self.sender.try_send(std::mem::take(&mut self.batch)) {
            Err(TrySendError::Full(batch)) => self.batch = batch,
            _ => self.frames = 0,
        }
        self.frames == 0
    }

    /// Ends the queue, and returns the samples that are not in it.
    pub fn close(self) -> Vec<Sample> {
        self.batch.samples
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_refuses_more_and_loses_nothing() {
        let ((mut outbox, batches), mut count) = (Outbox::new(), 0);
        while outbox.make_room() {
            outbox.push(Sample {
                thread: ThreadEntry::default(),
                stack: None,
                weight: Samples::default(),
                is_sleep: false,
            });
            count += 1;
            assert!(count <= (QUEUED_BATCHES + 1) * BATCH_FRAMES);
        }
        let first = batches.recv().unwrap().samples.len();
        assert!(outbox.make_room() && outbox.close().is_empty());
        assert_eq!(first + batches.iter().map(|batch| batch.samples.len()).sum::<usize>(), count);
    }
}
