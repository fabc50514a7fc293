//! Each contender, behind one interface.

pub mod events;
pub mod floors;
pub mod summing;
pub mod timeit;

use crate::work::Work;

/// What a profiler reports for one line. The time may be in any unit.
#[derive(Clone, Copy, Default)]
pub struct Line {
    pub calls: f64,
    pub time: f64,
}

pub type Lines = [Line; 4];

pub trait Profiler {
    fn start() -> Self;

    /// The part that is timed.
    fn batch<W: Work>(&mut self) -> u64;

    /// Reads and empties the profiler's buffer, if it keeps events. This is not held against it.
    fn drain(&mut self) {}

    /// `None` from one that records nothing.
    fn finish(self, batches: u64) -> Option<Lines>;
}

/// Adds to the line labelled `a`, `b`, `c` or `d`, and ignores any other label.
fn add(lines: &mut Lines, label: &str, calls: f64, time: f64) {
    if let Some(index) = ["a", "b", "c", "d"].iter().position(|&known| known == label) {
        lines[index] = Line { calls: lines[index].calls + calls, time: lines[index].time + time };
    }
}
