//! Shares a busy thread's delays among the samples around them.
//!
//! On a crowded machine, a thread is preempted for many ticks at a time, at no fault of the line that
//! it was on. Left there, a few such delays would outweigh all that was measured.

use crate::linux::samples::{Outbox, Sample};

/// So a delay moves by at most this many ticks of the thread's own work.
const LENGTH: usize = 16;

/// A thread's latest samples, with no sleep among them.
#[derive(Default)]
pub struct SharedDelays {
    samples: Vec<Sample>,
    /// The time that has been taken off them, and the part of it that was blocked.
    delay_ns: u64,
    blocked_ns: u64,
}

impl SharedDelays {
    /// `running_ns` is the part of the sample's time that is known to be its own.
    pub fn push(&mut self, mut sample: Sample, running_ns: u64, outbox: &mut Outbox) {
        let weight = &mut sample.weight;
        let delay_ns = weight.time_ns.saturating_sub(running_ns).max(weight.blocked_ns);
        weight.time_ns -= delay_ns;
        self.delay_ns += delay_ns;
        self.blocked_ns += std::mem::take(&mut weight.blocked_ns);
        self.samples.push(sample);
        if self.samples.len() == LENGTH {
            self.flush(outbox);
        }
    }

    pub fn flush(&mut self, outbox: &mut Outbox) {
        let Self { samples, delay_ns, blocked_ns } = std::mem::take(self);
        let count = samples.len() as u64;
        for mut sample in samples {
            sample.weight.time_ns += delay_ns / count;
            sample.weight.blocked_ns += blocked_ns / count;
            outbox.push(sample);
        }
    }
}
