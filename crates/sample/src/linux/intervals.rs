//! Ends the intervals of the timeline, and reads the counts of allocations at each end.
//!
//! It has a thread of its own: the tracer must not be held up, and the thread that makes rows may spend seconds
//! on debug info.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use timeit_profile::Cadence;

use super::allocations::Allocations;
use super::samples::Allocated;

pub struct Intervals(Mutex<Unclaimed>);

pub struct Unclaimed {
    /// The ends that have not been taken, on the tracer's clock.
    pub ends_ns: Vec<u64>,
    /// If they are counted. A failure to read them takes their place.
    pub allocations: Option<Result<Allocations>>,
}

impl Intervals {
    pub fn new(counts_allocations: bool) -> Self {
        Self(Mutex::new(Unclaimed {
            ends_ns: Vec::new(),
            allocations: counts_allocations.then(Allocations::new),
        }))
    }

    pub fn lock(&self) -> MutexGuard<'_, Unclaimed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `epochs` tells the start of the tracer's clock whenever that begins or ceases to run. Returns when it is closed.
    pub fn keep(&self, epochs: &Receiver<Option<Instant>>) {
        let (mut epoch, mut cadence, mut cost) = (None::<Instant>, Cadence::default(), Duration::ZERO);
        loop {
            let length = epoch.map_or(Duration::MAX, |epoch| cadence.next(epoch.elapsed(), cost));
            match (epochs.recv_timeout(length), epoch) {
                (Ok(new), _) => epoch = new,
                (Err(RecvTimeoutError::Timeout), Some(epoch)) => {
                    let mut unclaimed = self.lock();
                    let now = epoch.elapsed();
                    unclaimed.read_allocations(now);
                    unclaimed.ends_ns.push(now.as_nanos() as u64);
                    cost = epoch.elapsed() - now;
                }
                (Err(_), _) => return,
            }
        }
    }
}

impl Unclaimed {
    fn read_allocations(&mut self, now: Duration) {
        if let Some(Ok(allocations)) = &mut self.allocations
            && let Err(error) = allocations.read(now.as_nanos() as u64)
        {
            self.allocations = Some(Err(error));
        }
    }

    /// All that was counted since the last call. What is read only now belongs to the interval that has not ended.
    pub fn take_allocations(&mut self) -> BTreeMap<u32, Allocated> {
        self.read_allocations(Duration::from_nanos(u64::MAX));
        self.allocations.iter_mut().flatten().map(Allocations::take_new).next().unwrap_or_default()
    }

    /// Whether the counts of allocations are whole, as far as can be told during the run.
    pub fn has_allocations(&self) -> bool {
        matches!(&self.allocations, Some(Ok(read)) if !read.is_bypassed() && read.lost() == 0)
    }
}
