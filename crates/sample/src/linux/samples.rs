//! What the tracer hands to the thread that makes rows of it.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use timeit_profile::{Figures, Metric};

use super::stack::Stack;

/// A batch is sent at this many frames, which bounds the memory and keeps short runs free of reading symbols.
const BATCH_FRAMES: usize = 1 << 15;

#[derive(Clone, Default)]
pub struct ThreadEntry {
    pub number: usize,
    pub name: Arc<str>,
}

/// What some samples of one thread add up to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Samples {
    pub count: u64,
    /// The wall time that they stand for, `blocked_ns` included.
    pub time_ns: u64,
    /// The part off the processor.
    pub blocked_ns: u64,
    /// The moment of the first.
    pub first_ns: Option<u64>,
    /// The longest time that the thread is known to have stayed there.
    pub longest_ns: Option<u64>,
}

impl Samples {
    pub fn figures(self) -> Figures {
        let mut figures =
            Figures { first_ns: self.first_ns, longest_ns: self.longest_ns, ..Figures::default() };
        figures.costs[Metric::Samples] = self.count;
        figures.costs[Metric::Time] = self.time_ns;
        figures.costs[Metric::Blocked] = self.blocked_ns;
        figures
    }
}

/// One look at a running thread, or all those at one unbroken sleep.
pub struct Sample {
    pub thread: ThreadEntry,
    pub stack: Stack,
    pub weight: Samples,
    pub is_sleep: bool,
}

pub struct Outbox {
    batch: Vec<Sample>,
    frames: usize,
    sender: Sender<Vec<Sample>>,
}

impl Outbox {
    pub fn new(sender: Sender<Vec<Sample>>) -> Self {
        Self { batch: Vec::new(), frames: 0, sender }
    }

    pub fn push(&mut self, sample: Sample) {
        self.frames += 1 + sample.stack.frames.len();
        self.batch.push(sample);
        if self.frames >= BATCH_FRAMES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.frames = 0;
        // If the receiver has failed, the program must still be seen to its end.
        let _ = self.sender.send(std::mem::take(&mut self.batch));
    }
}
