use super::*;
use crate::linux::trace::status::Clocks;

const TICK_NS: u64 = 10_000_000;

/// The thread stops 20 µs after the tick. Its clocks have moved by these microseconds and turns since the look.
fn verdict(judge: &mut Judge, [ran, queued, turns]: [u64; 3], is_in_call: bool, preemptions: u64) -> Verdict {
    let look = Moment { ns: TICK_NS, clocks: Some(Clocks::default()) };
    let clocks = Clocks { running_ns: ran * 1000, queued_ns: queued * 1000, turns };
    let stop = Moment { ns: TICK_NS + 20_000, clocks: Some(clocks) };
    judge.verdict(TICK_NS, (look, stop), || is_in_call, || Some(preemptions))
}

#[test]
fn a_thread_that_had_a_processor_at_the_tick_was_running() {
    assert_eq!(verdict(&mut Judge::default(), [5, 0, 0], true, 0), Verdict::Running);
    // The tracer took its processor, in its own code or in a call.
    assert_eq!(verdict(&mut Judge::default(), [5, 15, 1], false, 1), Verdict::Running);
    assert_eq!(verdict(&mut Judge::default(), [5, 15, 1], true, 1), Verdict::Running);
    // A long call ends before its thread stops.
    assert_eq!(verdict(&mut Judge::default(), [9000, 4000, 3], true, 3), Verdict::Running);
}

#[test]
fn a_thread_that_woke_with_the_tracer_was_waiting() {
    let mut judge = Judge::default();
    assert_eq!(verdict(&mut judge, [5, 15, 1], false, 1), Verdict::Running);
    assert_eq!(verdict(&mut judge, [5, 15, 1], true, 1), Verdict::Waiting);
}

#[test]
fn a_thread_that_gave_way_in_a_call_before_the_tick_gives_no_sample() {
    assert_eq!(verdict(&mut Judge::default(), [5, 300, 1], true, 1), Verdict::Preempted);
}
