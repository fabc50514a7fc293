//! Places the processor time of threads that run in short pieces.
//!
//! Most such pieces begin and end between two looks. The scheduler still counts them, and their time is
//! divided among the samples that met other pieces: those of the same thread, or, if that has few, those of
//! the threads like it. What so few samples cannot speak for is shown as met by none.

use std::collections::HashMap;
use std::sync::Arc;

use crate::linux::samples::{BATCH_FRAMES, Outbox, Sample, Samples, ThreadEntry};

/// The time is divided once there are this many samples,
const ENOUGH_SAMPLES: usize = 32;
/// or this many when a thread ends or the profile is saved.
const FEWEST_SAMPLES: usize = 8;
/// A sample stands for at most this many times the distance between looks.
const MOST_LOOKS: u64 = 8;

#[derive(Default)]
pub struct Bursts {
    running_ns: u64,
    /// Each with the time that it would stand for if no look were late.
    samples: Vec<(Sample, u64)>,
    /// The most that they can stand for together.
    most_ns: u64,
    frames: usize,
    /// The moments between which the time lies.
    span_ns: Option<(u64, u64)>,
}

impl Bursts {
    /// Call it before the time of that span is added.
    pub fn extend_span(&mut self, (from_ns, to_ns): (u64, u64)) {
        let known = self.span_ns.filter(|_| self.running_ns > 0).unwrap_or((from_ns, to_ns));
        self.span_ns = Some((known.0.min(from_ns), known.1.max(to_ns)));
    }

    pub fn add_time(&mut self, running_ns: u64) {
        self.running_ns += running_ns;
    }

    /// The sample comes with its time off the processor only. It stands for the time that the thread has run
    /// since it was last seen, and for the average distance between looks.
    pub fn add_sample(&mut self, sample: Sample, running_ns: u64, spacing_ns: u64, outbox: &mut Outbox) {
        self.running_ns += running_ns;
        self.most_ns += running_ns + spacing_ns * MOST_LOOKS;
        let thread = sample.thread.clone();
        self.frames += sample.frames();
        self.samples.push((sample, running_ns + spacing_ns));
        if self.is_full() {
            self.divide(&thread, outbox);
        }
    }

    fn is_full(&self) -> bool {
        self.samples.len() >= ENOUGH_SAMPLES || self.frames >= BATCH_FRAMES
    }

    /// `thread` gets the time that no sample does.
    fn divide(&mut self, thread: &ThreadEntry, outbox: &mut Outbox) {
        let Self { running_ns, samples, most_ns, span_ns, .. } = std::mem::take(self);
        let mut expected_ns: u64 = samples.iter().map(|(_, expected_ns)| expected_ns).sum();
        let mut left_ns = running_ns.min(most_ns);
        if left_ns < running_ns {
            let weight = Samples {
                time_ns: running_ns - left_ns,
                span_ns: span_ns.unwrap_or_default(),
                ..Samples::default()
            };
            outbox.push(Sample { thread: thread.clone(), stack: None, weight, is_sleep: false });
        }
        for (mut sample, own_ns) in samples {
            let share_ns = (u128::from(left_ns) * u128::from(own_ns) / u128::from(expected_ns.max(1))) as u64;
            (left_ns, expected_ns) = (left_ns - share_ns, expected_ns - own_ns);
            sample.weight.time_ns += share_ns;
            outbox.push(sample);
        }
    }
}

/// The bursts of threads that are alike: they run one program, and their names differ at most in numbers.
#[derive(Default)]
pub struct Groups(HashMap<(Arc<str>, String), (ThreadEntry, Bursts)>);

impl Groups {
    /// Takes over a thread's bursts, unless it has enough samples of its own.
    pub fn adopt(&mut self, own: &mut Bursts, program: &Arc<str>, thread: &ThreadEntry, outbox: &mut Outbox) {
        if own.samples.len() >= FEWEST_SAMPLES || own.samples.is_empty() && own.running_ns == 0 {
            return own.divide(thread, outbox);
        }
        let key = (program.clone(), thread.name.replace(|letter: char| letter.is_ascii_digit(), ""));
        let (first, group) = self.0.entry(key).or_insert_with(|| (thread.clone(), Bursts::default()));
        let own = std::mem::take(own);
        own.span_ns.into_iter().for_each(|span_ns| group.extend_span(span_ns));
        group.running_ns += own.running_ns;
        group.most_ns += own.most_ns;
        group.frames += own.frames;
        group.samples.extend(own.samples);
        if group.is_full() {
            group.divide(first, outbox);
        }
    }

    /// Before the end of the run, a group with few samples waits for more.
    pub fn divide(&mut self, is_final: bool, outbox: &mut Outbox) {
        for (first, group) in self.0.values_mut() {
            if is_final || group.samples.len() >= FEWEST_SAMPLES {
                group.divide(first, outbox);
            }
        }
    }
}
