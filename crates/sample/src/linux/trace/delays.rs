//! Shares a busy thread's delays among the samples around them.
//!
//! On a crowded machine, a thread is preempted for many ticks at a time, at no fault of the line that
//! it was on. Left there, a few such delays would outweigh all that was measured.

use crate::linux::samples::{BATCH_FRAMES, Outbox, Sample};

/// So a delay moves by at most this many ticks of the thread's own work.
const LENGTH: usize = 16;

/// A thread's latest samples, with no sleep among them.
#[derive(Default)]
pub struct SharedDelays {
    samples: Vec<Sample>,
    frames: usize,
    delay_ns: u64,
}

impl SharedDelays {
    /// The sample comes with its time on the processor only.
    pub fn push(&mut self, sample: Sample, delay_ns: u64, outbox: &mut Outbox) {
        self.delay_ns += delay_ns;
        self.frames += sample.frames();
        self.samples.push(sample);
        if self.samples.len() == LENGTH || self.frames >= BATCH_FRAMES {
            self.flush(outbox);
        }
    }

    pub fn flush(&mut self, outbox: &mut Outbox) {
        let Self { samples, delay_ns, .. } = std::mem::take(self);
        let count = samples.len() as u64;
        for mut sample in samples {
            sample.weight.time_ns += delay_ns / count;
            sample.weight.preempted_ns += delay_ns / count;
            outbox.push(sample);
        }
    }
}
