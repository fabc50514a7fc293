//! Which threads are looked at in a tick. Of hundreds that are mostly idle, only a few can be.

use std::collections::{BTreeSet, VecDeque};

/// This many idle threads are looked at in a tick, in turns.
const IDLE_LOOKS: usize = 24;

/// A thread is in one of the two lists, or between [`Turns::take_due`] and [`Turns::put_back`].
pub struct Turns<T> {
    busy: Vec<T>,
    idle: VecDeque<T>,
    members: BTreeSet<T>,
}

impl<T: Copy + Ord> Turns<T> {
    pub fn new() -> Self {
        Self { busy: Vec::new(), idle: VecDeque::new(), members: BTreeSet::new() }
    }

    pub fn add(&mut self, thread: T) {
        if self.members.insert(thread) {
            self.busy.push(thread);
        }
    }

    /// Each with the number of ticks from one of its looks to the next.
    pub fn take_due(&mut self) -> Vec<(T, f64)> {
        let period = (self.idle.len() as f64 / IDLE_LOOKS as f64).max(1.0);
        let idle = self.idle.drain(..self.idle.len().min(IDLE_LOOKS)).map(|thread| (thread, period));
        self.busy.drain(..).map(|thread| (thread, 1.0)).chain(idle).collect()
    }

    /// `is_idle` is `None` if the thread has ended.
    pub fn put_back(&mut self, thread: T, is_idle: Option<bool>) {
        match is_idle {
            Some(true) => self.idle.push_back(thread),
            Some(false) => self.busy.push(thread),
            None => _ = self.members.remove(&thread),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_thread_is_due_at_each_tick_and_idle_ones_equally_often() {
        let (mut turns, mut looks) = (Turns::new(), [0; 1 + 10 * IDLE_LOOKS]);
        (0..looks.len()).chain([0, 5]).for_each(|thread| turns.add(thread));
        for tick in 0..=100 {
            for (thread, period) in turns.take_due() {
                looks[thread] += 1;
                assert_eq!(period, if thread == 0 || tick == 0 { 1.0 } else { 10.0 });
                turns.put_back(thread, Some(thread != 0));
            }
        }
        assert!(looks[0] == 101 && looks[1..].iter().all(|&count| count == 11));
    }
}
