//! Decides how much of a thread's time each of its samples stands for.
//!
//! The scheduler's clocks say how long the thread ran, and samples only say where. That time is never
//! given to a sleep, and never dropped. If the thread ran on from one sample to the next, the later one
//! has the time between them. All other time on the processor goes to [`Bursts`].

use super::bursts::Bursts;
use super::census::Census;
use super::delays::SharedDelays;
use super::status::Clocks;
use crate::linux::samples::{Outbox, Sample, Samples, ThreadEntry};
use crate::linux::stack::Stack;

/// A shorter time off the processor may be the end of our own stop.
const SHORTEST_SLEEP_NS: u64 = 50_000;
/// A sleep that no look met is taken for the last one that was met, if that is at most this many samples ago.
const SLEEP_MEMORY: u32 = 16;
/// A thread is busy if it has run for this long of late, where older time counts half for each half-life.
const BUSY_NS: f64 = 10e6;
const HALF_LIFE_NS: f64 = 100e6;

/// A time on the tracer's clock, and the thread's own clocks then, if the kernel has them.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub ns: u64,
    pub clocks: Option<Clocks>,
}

#[derive(Default)]
pub struct Account {
    pub entry: ThreadEntry,
    pub bursts: Bursts,
    /// The time before this has been given out.
    counted: Moment,
    last_seen: Seen,
    /// The latest one, which may have ended.
    sleep: Option<Sleep>,
    delays: SharedDelays,
    recent_ns: f64,
    /// How many other threads could run at the last tick.
    company: u32,
    /// How long we have held it since `counted`, which the scheduler takes for a sleep.
    held_ns: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Seen {
    #[default]
    Never,
    Asleep,
    /// This many times since it was last asleep.
    Running(u32),
}

struct Sleep {
    stack: Option<Stack>,
    /// What has not been sent yet.
    weight: Samples,
    /// When it was first and last seen, which its true length exceeds.
    seen_ns: (u64, u64),
}

/// The time between two moments.
struct Interval {
    start_ns: u64,
    running_ns: u64,
    /// Off the processor, and the part of that in which the thread was ready.
    off_ns: u64,
    queued_ns: u64,
}

impl Interval {
    /// Without clocks, the thread is taken to have been all along as it was found.
    fn between(from: Moment, to: Moment, is_running: bool) -> Self {
        let time_ns = to.ns.saturating_sub(from.ns);
        let spent = from.clocks.zip(to.clocks).map(|(from, to)| to.since(from));
        let running_ns = spent.map_or(if is_running { time_ns } else { 0 }, |spent| spent.running_ns);
        let off_ns = time_ns.saturating_sub(running_ns);
        Self { start_ns: from.ns, running_ns, off_ns, queued_ns: spent.map_or(0, |spent| spent.queued_ns) }
    }
}

impl Account {
    pub fn new(entry: ThreadEntry, start: Moment) -> Self {
        Self { entry, counted: start, ..Self::default() }
    }

    pub fn is_asleep(&self) -> bool {
        self.last_seen == Seen::Asleep
    }

    pub fn is_in_same_sleep(&self, clocks: Option<Clocks>) -> bool {
        self.is_asleep() && clocks.is_some() && clocks == self.counted.clocks
    }

    /// Whether it was asleep within its last few samples.
    pub fn has_slept(&self) -> bool {
        self.sleep.is_some()
    }

    /// Whether it has slept, and has run little of late.
    pub fn is_idle(&self) -> bool {
        self.has_slept() && self.recent_ns < BUSY_NS
    }

    /// Takes note of what all threads did at a tick, after the looks of that tick.
    pub fn note_census(&mut self, census: Census, is_runnable: bool) {
        self.company = census.runnable.saturating_sub(is_runnable.into());
        if let (Seen::Asleep, false, Some(Sleep { weight, .. })) =
            (self.last_seen, is_runnable, &mut self.sleep)
        {
            if weight.quiet.watched_ns == 0 {
                weight.quiet.from_ns = census.quiet_before_ns();
            }
            weight.quiet.to_ns = census.quiet_ns;
            weight.quiet.watched_ns += census.length_ns;
            weight.company = self.company;
        }
    }

    /// The thread had woken by `look`, so its time off the processor until `stop` was no part of its sleep.
    pub fn note_stopping(&mut self, (look, stop): (Moment, Moment)) {
        let stopping = Interval::between(look, stop, true);
        self.held_ns += stopping.off_ns.saturating_sub(stopping.queued_ns);
    }

    /// The thread stayed stopped for this long after its last sample.
    pub fn note_held(&mut self, held_ns: u64) {
        self.held_ns = held_ns;
    }

    fn advance(&mut self, to: Moment, is_running: bool) -> Interval {
        let mut interval = Interval::between(self.counted, to, is_running);
        interval.queued_ns += std::mem::take(&mut self.held_ns);
        let decay = (-((interval.running_ns + interval.off_ns) as f64) / HALF_LIFE_NS).exp2();
        self.recent_ns = self.recent_ns * decay + interval.running_ns as f64;
        self.counted = Moment { ns: to.ns.max(self.counted.ns), clocks: to.clocks.or(self.counted.clocks) };
        self.bursts.extend_span((interval.start_ns, self.counted.ns));
        interval
    }

    pub fn add_same_sleep(&mut self, now_ns: u64) {
        let interval = self.advance(Moment { ns: now_ns, ..self.counted }, false);
        self.prolong_sleep(interval.off_ns, interval.queued_ns);
        if let Some(sleep) = &mut self.sleep {
            sleep.weight.count += 1;
            sleep.seen_ns.1 = sleep.seen_ns.1.max(now_ns);
        }
    }

    /// The wait for a processor after a sleep stays on the line of the sleep, as preemption.
    pub fn add_sleep(&mut self, stack: Option<Stack>, now: Moment, outbox: &mut Outbox) {
        let interval = self.advance(now, false);
        self.bursts.add_time(interval.running_ns);
        // A wait is counted when it ends, so it may reach back into the sleep before.
        self.prolong_sleep(0, interval.queued_ns.saturating_sub(interval.off_ns));
        self.end_sleep(outbox);
        self.delays.flush(outbox);
        let weight = self.first_weight(interval.start_ns);
        self.sleep = Some(Sleep { stack, weight, seen_ns: (now.ns, now.ns) });
        self.last_seen = Seen::Asleep;
        self.prolong_sleep(interval.off_ns, interval.queued_ns);
    }

    fn first_weight(&self, start_ns: u64) -> Samples {
        let span_ns = (start_ns, self.counted.ns);
        Samples { count: 1, first_ns: Some(start_ns), span_ns, company: self.company, ..Samples::default() }
    }

    /// Takes back a sleep that was only the thread's wait for us.
    pub fn forget_sleep(&mut self, clocks: Option<Clocks>) {
        if self.is_in_same_sleep(clocks) {
            (self.sleep, self.last_seen) = (None, Seen::Never);
        }
    }

    /// The thread was asked to stop at `look`, and did at `stop`. Its looks are `spacing_ns` apart on average.
    pub fn add_running(
        &mut self,
        stack: Option<Stack>,
        (look, stop): (Moment, Moment),
        spacing_ns: u64,
        outbox: &mut Outbox,
    ) {
        let stopping = Interval::between(look, stop, true);
        let Interval { start_ns, running_ns, off_ns, queued_ns } = self.advance(stop, true);
        let mut slept_ns = off_ns.saturating_sub((stop.ns - look.ns).max(stopping.queued_ns));
        let mut queued_ns = queued_ns.saturating_sub(stopping.queued_ns);
        if !self.is_asleep() {
            slept_ns = slept_ns.saturating_sub(std::mem::take(&mut queued_ns));
        }
        let in_a_row = if let Seen::Running(count) = self.last_seen { count } else { 0 };
        self.last_seen = Seen::Running(in_a_row.saturating_add(1));
        if in_a_row == SLEEP_MEMORY {
            self.end_sleep(outbox);
        }
        let weight = self.first_weight(start_ns);
        let mut sample = Sample { thread: self.entry.clone(), stack, weight, is_sleep: false };
        let ran_on = in_a_row > 0 && slept_ns <= SHORTEST_SLEEP_NS + running_ns / 8;
        if ran_on || stop.clocks.is_none() {
            sample.weight.time_ns = running_ns;
            return self.delays.push(sample, off_ns, outbox);
        }
        let delay_ns = if self.sleep.is_some() { off_ns - slept_ns } else { off_ns };
        self.prolong_sleep(slept_ns, queued_ns);
        (sample.weight.time_ns, sample.weight.preempted_ns) = (delay_ns, delay_ns);
        self.bursts.add_sample(sample, running_ns, spacing_ns, outbox);
    }

    /// `queued_ns` of the sleep's end turned out to be a wait for a processor.
    fn prolong_sleep(&mut self, time_ns: u64, queued_ns: u64) {
        if let Some(Sleep { weight, .. }) = &mut self.sleep {
            weight.time_ns += time_ns;
            if time_ns > 0 {
                weight.span_ns.1 = self.counted.ns;
            }
            let preempted_ns = queued_ns.min(weight.blocked_ns + time_ns);
            weight.blocked_ns = weight.blocked_ns + time_ns - preempted_ns;
            weight.preempted_ns += preempted_ns;
        }
    }

    fn end_sleep(&mut self, outbox: &mut Outbox) {
        if let Some(Sleep { stack: stack @ Some(_), mut weight, seen_ns }) = self.sleep.take() {
            weight.longest_ns = Some(seen_ns.1 - seen_ns.0).filter(|&time| time > 0);
            outbox.push(Sample { thread: self.entry.clone(), stack, weight, is_sleep: true });
        }
    }

    /// Sends what a save should have, apart from the bursts. A sleep that goes on is sent as far as it has come.
    pub fn flush(&mut self, outbox: &mut Outbox) {
        self.delays.flush(outbox);
        if let Some(Sleep { stack: stack @ Some(_), weight, .. }) = &mut self.sleep
            && weight.time_ns > 0
        {
            let span_ns = (weight.span_ns.1, weight.span_ns.1);
            let rest =
                Samples { first_ns: weight.first_ns, span_ns, company: weight.company, ..Samples::default() };
            let (stack, weight) = (stack.clone(), std::mem::replace(weight, rest));
            outbox.push(Sample { thread: self.entry.clone(), stack, weight, is_sleep: true });
        }
    }

    /// Counts up to the thread's end. Only the bursts are then left to send.
    pub fn close(&mut self, now: Moment, outbox: &mut Outbox) {
        let interval = self.advance(now, false);
        self.bursts.add_time(interval.running_ns);
        if self.is_asleep() {
            self.prolong_sleep(interval.off_ns, interval.queued_ns);
        }
        self.last_seen = Seen::Never;
        self.end_sleep(outbox);
        self.delays.flush(outbox);
    }
}

#[cfg(test)]
mod tests;
