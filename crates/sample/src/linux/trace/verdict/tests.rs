use super::*;
use crate::linux::trace::status::Clocks;

const TICK_NS: u64 = 10_000_000;
const READ: Option<i64> = Some(libc::SYS_read);

/// The thread stops 20 µs after a tick that was 100 µs late. Its clocks have moved by these microseconds and turns since the look.
fn verdict(
    judge: &mut Judge,
    [ran, queued, turns]: [u64; 3],
    call: Option<i64>,
    preemptions: u64,
) -> Verdict {
    let look = Moment { ns: TICK_NS, clocks: Some(Clocks::default()) };
    let clocks = Clocks { running_ns: ran * 1000, queued_ns: queued * 1000, turns };
    let stop = Moment { ns: TICK_NS + 20_000, clocks: Some(clocks) };
    let tick = Tick { due_ns: TICK_NS - 100_000, ns: TICK_NS, spacing_ns: 0 };
    judge.verdict(tick, (look, stop), || call, || Some(preemptions))
}

#[test]
fn a_thread_that_had_a_processor_at_the_tick_was_running() {
    assert_eq!(verdict(&mut Judge::default(), [5, 0, 0], READ, 0), Verdict::Running);
    // The tracer took its processor, in its own code or in a call.
    assert_eq!(verdict(&mut Judge::default(), [5, 15, 1], None, 1), Verdict::Running);
    assert_eq!(verdict(&mut Judge::default(), [5, 15, 1], READ, 1), Verdict::Running);
    // A long call ends before its thread stops.
    assert_eq!(verdict(&mut Judge::default(), [9000, 4000, 3], READ, 3), Verdict::Running);
}

#[test]
fn a_thread_that_woke_with_the_tracer_was_waiting() {
    let mut judge = Judge::default();
    assert_eq!(verdict(&mut judge, [5, 15, 1], None, 1), Verdict::Running);
    assert_eq!(verdict(&mut judge, [5, 15, 1], READ, 1), Verdict::Waiting);
}

#[test]
fn a_thread_that_gave_way_in_a_call_before_the_tick_gives_no_sample() {
    assert_eq!(verdict(&mut Judge::default(), [5, 300, 1], READ, 1), Verdict::Preempted);
}

#[test]
fn a_late_tick_that_a_brief_call_let_in_gives_no_sample() {
    assert_eq!(verdict(&mut Judge::default(), [5, 15, 1], Some(libc::SYS_futex), 1), Verdict::Preempted);
}

#[test]
fn an_earlier_preemption_does_not_turn_a_wait_into_a_sample() {
    let (look, clocks) = (Clocks::default(), Clocks { running_ns: 5000, queued_ns: 900_000, turns: 1 });
    // The tracer is delayed too, and cannot tell when the thread's wait began.
    let moments = (
        Moment { ns: TICK_NS, clocks: Some(look) },
        Moment { ns: TICK_NS + 3_000_000, clocks: Some(clocks) },
    );
    let tick = Tick { due_ns: TICK_NS, ns: TICK_NS, spacing_ns: 0 };
    let verdict = |slept_in| Judge { preemptions: 0, slept_in }.verdict(tick, moments, || READ, || Some(1));
    assert_eq!((verdict(READ), verdict(None)), (Verdict::Waiting, Verdict::Running));
}

#[test]
fn a_call_that_never_sleeps_is_no_wait() {
    assert_eq!(
        verdict(&mut Judge::default(), [5, 300, 1], Some(libc::SYS_clock_gettime), 0),
        Verdict::Preempted
    );
}
