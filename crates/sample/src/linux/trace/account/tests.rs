use std::collections::BTreeMap;

use super::*;
use crate::linux::trace::bursts::Groups;

const MICRO: u64 = 1000;
const SPACING_NS: u64 = 250 * MICRO;
/// Stands for the time that no sample met.
const UNMET: u64 = 0;

/// Threads on a clock that the test moves, one after another. Lines are numbers, and times are in microseconds.
struct Script {
    account: Account,
    now: Moment,
    groups: Groups,
    outbox: Outbox,
}

/// By line: the time on the processor, and that off it.
type Totals = BTreeMap<u64, (u64, u64)>;

impl Script {
    fn new() -> Self {
        let now = Moment { ns: 0, clocks: Some(Clocks::default()) };
        Self {
            account: Account::new(ThreadEntry::default(), now),
            now,
            groups: Groups::default(),
            outbox: Outbox::new().0,
        }
    }

    fn passes(&mut self, ran: u64, queued: u64, slept: u64) -> &mut Self {
        let clocks = self.now.clocks.as_mut().unwrap();
        clocks.running_ns += ran * MICRO;
        clocks.queued_ns += queued * MICRO;
        self.now.ns += (ran + queued + slept) * MICRO;
        self
    }

    fn is_running_on(&mut self, line: u64) {
        self.account.add_running(stack(line), (self.now, self.now), SPACING_NS, &mut self.outbox);
    }

    fn is_asleep_on(&mut self, line: u64) {
        match self.account.is_in_same_sleep(self.now.clocks) {
            true => self.account.add_same_sleep(self.now.ns),
            false => self.account.add_sleep(stack(line), self.now, &mut self.outbox),
        }
    }

    /// Ends the thread, and starts one of this name.
    fn next_thread(&mut self, name: &str) {
        self.account.close(self.now, &mut self.outbox);
        self.groups.adopt(&mut self.account.bursts, &"app".into(), &self.account.entry, &mut self.outbox);
        self.account =
            Account::new(ThreadEntry { number: 0, name: name.into(), ..Default::default() }, self.now);
    }

    fn samples(mut self) -> Vec<Sample> {
        self.next_thread("");
        self.groups.divide(true, &mut self.outbox);
        self.outbox.close()
    }

    fn totals(self) -> Totals {
        let mut totals = Totals::new();
        for Sample { stack, weight, .. } in self.samples() {
            let total = totals.entry(stack.map_or(UNMET, |stack| stack.top)).or_default();
            let off_ns = weight.blocked_ns + weight.preempted_ns;
            *total = (total.0 + weight.time_ns - off_ns, total.1 + off_ns);
        }
        totals
            .into_iter()
            .map(|(line, (on, off))| (line, ((on + 500) / MICRO, (off + 500) / MICRO)))
            .collect()
    }
}

fn stack(line: u64) -> Option<Stack> {
    Some(Stack { top: line, ..Stack::default() })
}

#[test]
fn a_steady_threads_sample_has_the_time_since_the_last_and_a_share_of_preemptions() {
    let mut thread = Script::new();
    thread.passes(250, 0, 0).is_running_on(1);
    thread.passes(100, 0, 0).is_running_on(2);
    thread.passes(200, 9000, 0).is_running_on(3);
    thread.passes(300, 0, 0).is_running_on(4);
    assert_eq!(thread.totals(), [(1, (250, 0)), (2, (100, 3000)), (3, (200, 3000)), (4, (300, 3000))].into());
}

/// The blocked and the preempted time of all samples.
fn time_off(thread: Script) -> (u64, u64) {
    let weights = thread.samples().into_iter().map(|sample| sample.weight);
    weights
        .fold((0, 0), |sum, weight| (sum.0 + weight.blocked_ns / MICRO, sum.1 + weight.preempted_ns / MICRO))
}

#[test]
fn the_wait_for_a_processor_after_a_sleep_is_preemption_though_it_is_told_late() {
    let mut thread = Script::new();
    (0..5).for_each(|_| thread.passes(0, 0, 1000).is_asleep_on(1));
    // It woke after the second look.
    thread.now.clocks.as_mut().unwrap().queued_ns += 3000 * MICRO;
    thread.passes(250, 500, 0).is_running_on(2);
    assert_eq!(time_off(thread), (2000, 3500));
}

#[test]
fn the_time_for_which_we_hold_a_thread_does_not_prolong_its_last_sleep() {
    let mut thread = Script::new();
    thread.passes(0, 0, 1000).is_asleep_on(1);
    thread.passes(250, 0, 0).is_running_on(2);
    for _ in 0..4 {
        thread.account.note_held(9000 * MICRO);
        thread.passes(250, 0, 9000).is_running_on(2);
    }
    assert_eq!(time_off(thread), (1000, 36_000));
}

#[test]
fn a_woken_threads_wait_for_a_slow_tracer_is_no_part_of_its_sleep() {
    let mut thread = Script::new();
    let look = thread.passes(0, 0, 1000).now;
    let stop = thread.passes(0, 2000, 7000).now;
    thread.account.note_stopping((look, stop));
    thread.is_asleep_on(1);
    assert_eq!(time_off(thread), (1000, 9000));
}

#[test]
fn the_looks_at_one_sleep_make_one_stall_even_across_a_save() {
    let mut thread = Script::new();
    (0..3).for_each(|_| thread.passes(0, 0, 5000).is_asleep_on(1));
    thread.account.flush(&mut thread.outbox);
    (0..2).for_each(|_| thread.passes(0, 0, 5000).is_asleep_on(1));
    let weights = thread
        .samples()
        .into_iter()
        .map(|it| (it.weight.count, it.weight.time_ns / MICRO, it.weight.longest_ns));
    assert_eq!(weights.collect::<Vec<_>>(), [(3, 15_000, None), (2, 10_000, Some(20_000 * MICRO))]);
}

#[test]
fn bursts_between_looks_go_to_the_samples_that_met_others_and_never_to_the_sleep() {
    let mut thread = Script::new();
    for burst in 0..400 {
        match burst % 10 {
            3 => thread.passes(50, 0, 200).is_running_on(1),
            7 => thread.passes(50, 0, 200).is_running_on(2),
            _ => thread.passes(50, 0, 200).is_asleep_on(3),
        }
    }
    let totals = thread.totals();
    assert!(totals[&1].0 == 10_000 && totals[&2].0 == 10_000 && totals[&3] == (0, 80_000), "{totals:?}");
}

#[test]
fn bursts_that_no_sample_met_are_not_given_to_later_steady_work() {
    let mut thread = Script::new();
    (0..1000).for_each(|_| thread.passes(50, 0, 200).is_asleep_on(1));
    (0..100).for_each(|_| thread.passes(250, 0, 0).is_running_on(2));
    let totals = thread.totals();
    assert!(totals[&2].0 == 27_000 && totals[&2].0 + totals[&UNMET].0 == 75_000, "{totals:?}");
}

#[test]
fn short_threads_share_their_samples_only_with_threads_like_them() {
    let mut threads = Script::new();
    for index in 0..100 {
        threads.next_thread(&format!("worker-{index}"));
        threads.passes(25, 0, 0);
        if index % 10 == 0 {
            threads.is_running_on(1);
        }
        threads.passes(25, 0, 0).next_thread("logger");
        threads.passes(10, 0, 0);
    }
    assert_eq!(threads.totals(), [(UNMET, (1000, 0)), (1, (5000, 0))].into());
}

#[test]
fn processor_time_adds_up_to_the_clock_whatever_the_looks_find() {
    for seed in 0..200 {
        let (mut thread, mut random) = (Script::new(), fastrand::Rng::with_seed(seed));
        for _ in 0..random.u32(..200) {
            let [ran, queued, slept] = [(); 3].map(|()| if random.bool() { random.u64(..3000) } else { 0 });
            thread.passes(ran, queued, slept);
            match random.u8(..12) {
                0 => thread.next_thread("worker"),
                1 => thread.account.flush(&mut thread.outbox),
                2 => thread.account.forget_sleep(thread.now.clocks),
                3..7 => thread.is_asleep_on(1),
                _ => thread.is_running_on(2),
            }
        }
        let running_ns = thread.now.clocks.unwrap().running_ns;
        let samples = thread.samples();
        let on_processor =
            |sample: &Sample| sample.weight.time_ns - sample.weight.blocked_ns - sample.weight.preempted_ns;
        assert_eq!(samples.iter().map(on_processor).sum::<u64>(), running_ns, "seed {seed}");
        assert!(samples.iter().all(|sample| !sample.is_sleep || on_processor(sample) == 0));
    }
}
