use super::*;

const MICRO: Duration = Duration::from_micros(1);

/// A tracer on a clock that only moves as it is told.
struct Script {
    pace: Pace,
    now: Duration,
    processor_time: Duration,
}

impl Script {
    fn at(now_ns: u64) -> Self {
        fastrand::seed(1);
        let (now, processor_time) = (Duration::from_nanos(now_ns), Duration::ZERO);
        Self { pace: Pace::new(now, processor_time), now, processor_time }
    }

    /// The mean length of 1,000 ticks in microseconds. Each takes the tracer `spent`, of which it is on a
    /// processor for `used`, and holds a thread for `held`.
    fn mean_tick(&mut self, spent: u32, used: u32, held: u32) -> u128 {
        let start = self.now;
        for _ in 0..1000 {
            self.now += self.pace.until_tick(self.now);
            self.pace.tick(self.now, self.processor_time);
            self.pace.held(held * MICRO, self.now + held * MICRO);
            self.pace.spent(spent * MICRO);
            self.processor_time += used * MICRO;
        }
        (self.now - start).as_micros() / 1000
    }
}

#[test]
fn cheap_ticks_are_short_at_first_and_longer_in_a_long_run() {
    assert!((240..260).contains(&Script::at(0).mean_tick(10, 10, 5)));
    assert!((950..1050).contains(&Script::at(60_000_000_000).mean_tick(10, 10, 5)));
}

#[test]
fn ticks_grow_with_the_tracers_work_and_with_the_length_of_stops() {
    assert!((3800..4200).contains(&Script::at(0).mean_tick(1000, 1000, 5)));
    assert!((4750..5250).contains(&Script::at(0).mean_tick(500, 500, 500)));
}

#[test]
fn being_preempted_and_a_single_slow_tick_are_no_cost() {
    assert!((240..260).contains(&Script::at(0).mean_tick(5000, 10, 5)));
    let mut script = Script::at(0);
    script.pace.spent(50_000 * MICRO);
    script.processor_time += 50_000 * MICRO;
    assert!((240..260).contains(&script.mean_tick(10, 10, 5)));
}

#[test]
fn only_among_bursts_may_a_tick_come_right_after_the_tracer_sleeps() {
    for (has_bursts, expected) in [(false, 0..1), (true, 70..130)] {
        let Script { mut pace, mut now, .. } = Script::at(0);
        let mut soon = 0;
        for _ in 0..1000 {
            has_bursts.then(|| pace.saw_burst(now));
            let rest = pace.rest(now);
            soon += u32::from(rest < SHORTEST_TICK / 5);
            now += rest;
            pace.tick(now, Duration::ZERO);
        }
        assert!(expected.contains(&soon) && (225..275).contains(&now.as_millis()), "{soon} in {now:?}");
    }
}

#[test]
fn very_slow_stops_take_a_tenth_of_the_time_even_among_ticks_that_cost_nothing() {
    let Script { mut pace, mut now, mut processor_time } = Script::at(0);
    let stop = 30_000 * MICRO;
    for _ in 0..100 {
        for _ in 0..2 {
            now += pace.rest(now);
            pace.tick(now, processor_time);
        }
        (now, processor_time) = (now + stop, processor_time + stop);
        pace.repay((stop, stop), now, processor_time);
    }
    assert!((9..=11).contains(&(now.as_millis() / processor_time.as_millis())), "{now:?}");
}
