//! Samples a thread that makes many system calls from that thread's own processor.
//!
//! A request to stop takes some microseconds to reach another processor, but the thread sees it at once if it ends
//! a system call meanwhile. That call would get the time of the lines before it. The tracer's own timer has no
//! such delay: it interrupts the thread wherever that is, if the two are on one processor.

use std::io;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use super::status;

/// A thread is followed if two stops that may have slipped are at most this far apart,
const SUSPICIOUS_GAP: u32 = 48;
/// and then for this many stops.
const FOLLOWED_STOPS: u32 = 256;

const THIS_THREAD: Pid = Pid::from_raw(0);

/// What one thread's stops have shown.
#[derive(Default)]
pub struct Slips {
    /// Both count stops down.
    suspected_for: u32,
    followed_for: u32,
}

impl Slips {
    pub fn needs_following(&self) -> bool {
        self.followed_for > 0
    }

    /// Tells whether a stop of the running thread is a sample. That never depends on where the stop is, or the
    /// samples would lean away from calls. `is_remote` if the thread kept its processor until it stopped.
    pub fn admit(&mut self, is_remote: bool, is_in_call: bool) -> bool {
        if self.needs_following() {
            self.followed_for -= 1;
            return !is_remote;
        }
        if is_remote && is_in_call {
            self.followed_for = if self.suspected_for > 0 { FOLLOWED_STOPS } else { 0 };
            self.suspected_for = SUSPICIOUS_GAP;
        } else {
            self.suspected_for = self.suspected_for.saturating_sub(1);
        }
        true
    }
}

/// Moves the tracer. The threads that need it take turns, one at each tick.
#[derive(Default)]
pub struct Follower {
    /// Whose processor the tracer is on, and how many threads take turns.
    pub turn: Option<(Pid, usize)>,
    /// The processors that the tracer may use otherwise.
    usual: Option<CpuSet>,
    pub has_failed: bool,
}

impl Follower {
    /// Goes to the processor of the next of these threads, or lets the scheduler choose again if there is none.
    pub fn follow_next(&mut self, threads: &[Pid]) -> io::Result<()> {
        let last = self.turn.take().map(|(thread, _)| thread);
        let Some(&next) = threads.iter().min_by_key(|&&thread| (Some(thread) <= last, thread)) else {
            return self.stop();
        };
        let (processor, is_real_time) = status::processor_of(next)?;
        // Such a thread would not let the tracer run.
        let moved = if is_real_time { Err(nix::Error::EBUSY) } else { self.move_to(processor) };
        self.has_failed = moved.is_err();
        self.turn = moved.is_ok().then_some((next, threads.len()));
        moved.or_else(|error| self.stop().and(Err(error.into())))
    }

    fn stop(&mut self) -> io::Result<()> {
        self.usual.take().map_or(Ok(()), |usual| Ok(sched_setaffinity(THIS_THREAD, &usual)?))
    }

    fn move_to(&mut self, processor: usize) -> nix::Result<()> {
        self.usual = Some(self.usual.map_or_else(|| sched_getaffinity(THIS_THREAD), Ok)?);
        let mut only = CpuSet::new();
        only.set(processor)?;
        sched_setaffinity(THIS_THREAD, &only)
    }
}

#[cfg(test)]
mod tests {
    use super::Slips;

    /// The percentage of samples that are in a call. A followed thread is met on its processor at most stops.
    fn share_in_calls(true_share: f64, remote_share: f64) -> f64 {
        let (mut slips, mut random, mut samples) = (Slips::default(), fastrand::Rng::with_seed(1), [0.0; 2]);
        for _ in 0..100_000 {
            let is_remote = !slips.needs_following() || random.f64() < 0.3;
            let is_in_call = 100.0 * random.f64() < if is_remote { remote_share } else { true_share };
            samples[usize::from(is_in_call)] += f64::from(slips.admit(is_remote, is_in_call));
        }
        100.0 * samples[1] / (samples[0] + samples[1])
    }

    #[test]
    fn calls_keep_their_true_share_however_many_stops_slip_into_them() {
        for (truth, remote) in [(0.1, 2.0), (1.0, 1.0), (1.0, 33.0), (5.0, 5.0), (5.0, 100.0), (60.0, 60.0)] {
            let share = share_in_calls(truth, remote);
            assert!((share - truth).abs() < 1.5, "{share} for {truth}, where {remote} are seen from afar");
        }
    }
}
