//! The exact and sampled logic, on a clock that moves only when told to. A tick is a nanosecond.

use super::calls::SHORT_CALL_NANOS;
use super::history::{Events, Kind};
use super::pulse::Services;
use super::record::{Identity, Mode, Record};
use super::switch::WINDOW;
use crate::record::sys::{Clock, List};
use crate::record::tree::{CodeSite, Count, ROOT, Role, Row, Source, number_root};

const SOURCE: Source = Source::Code { layout: "", module: "", here: || "" };
static BODY: CodeSite<3> = CodeSite::new(&[0; 3], None, SOURCE, || ());
const PERIOD: u64 = 100_000;

/// A record that is inside a body of three rows.
struct Bench {
    record: &'static Record,
    clock: &'static Clock,
    rows: &'static [Row],
}

impl Bench {
    fn new() -> Self {
        let services = Box::leak(Box::new(Services::new(Clock::manual(), || true, || ())));
        services.pulse().period().set(PERIOD);
        let identity = Identity { serial: 1, thread: None, outer_measure: None, name: List::new() };
        let record = Record::create(Mode::Measuring, true, services, identity).unwrap();
        number_root(record.root(), ROOT);
        let rows = record.callee(record.root(), BODY.site(), Role::Function).unwrap().rows();
        Self { record, clock: services.clock(), rows }
    }

    /// One in which the rows in these slots have turned sampled, with no time so far.
    fn with_sampled(slots: &[usize]) -> Self {
        let bench = Self::new();
        (0..=WINDOW).for_each(|_| slots.iter().for_each(|&slot| bench.run(slot, 0)));
        bench.record.switch(bench.record.root());
        bench
    }

    /// As a probe and its statement do.
    fn run(&self, slot: usize, nanos: u64) {
        let row = &self.rows[slot];
        if self.record.passes_gate(row) {
            row.marked_calls().add(1);
            self.record.set_current(row);
        } else {
            self.record.begin(row);
        }
        self.clock.compute(nanos);
    }

    fn beat(&self) {
        if self.record.has_answered() {
            self.record.poke(self.clock.now());
        }
    }

    fn read(&self, count: Count) -> Vec<u64> {
        self.record.read_rows(false).map(|(_, figures)| figures.counts[count as usize]).collect()
    }

    fn longest(&self) -> Vec<Option<u64>> {
        self.record.read_rows(false).map(|(_, figures)| figures.longest[0]).collect()
    }

    fn sampled(&self) -> Vec<bool> {
        self.rows.iter().map(|row| row.detail().is_sampled()).collect()
    }
}

#[test]
fn an_exact_row_gets_each_nanosecond_even_while_it_is_open() {
    let bench = Bench::new();
    [(0, 5), (1, 70), (0, 900), (2, 11)].into_iter().for_each(|(slot, nanos)| bench.run(slot, nanos));
    assert_eq!(bench.read(Count::Ticks), [905, 70, 11]);
    assert_eq!(bench.longest(), [900, 70, 11].map(Some));
}

#[test]
fn a_row_turns_sampled_after_a_window_of_short_runs() {
    let bench = Bench::new();
    let round = || [(0, 999), (1, 1000)].into_iter().for_each(|(slot, nanos)| bench.run(slot, nanos));
    (1..WINDOW).for_each(|_| round());
    assert_eq!(bench.sampled(), [false; 3]);
    (0..2 * WINDOW).for_each(|_| round());
    assert_eq!(bench.sampled(), [true, false, false]);
    assert_eq!(bench.rows[0].calls(), 3 * WINDOW - 1);
}

#[test]
fn no_row_turns_sampled_without_a_heartbeat() {
    let bench = Bench::new();
    bench.record.services.pulse().forbid();
    (0..3 * WINDOW).for_each(|_| bench.run(0, 1));
    assert_eq!(bench.sampled(), [false; 3]);
}

#[test]
fn a_stretch_reads_the_clock_at_its_ends_and_takes_no_time_from_its_neighbour() {
    let bench = Bench::with_sampled(&[0, 1]);
    let readings = bench.read(Count::Readings);
    (0..1000).for_each(|turn| bench.run(turn % 2, 3));
    bench.run(2, 50_000);
    let ticks = bench.read(Count::Ticks);
    assert_eq!([ticks[0] + ticks[1], ticks[2]], [3000, 50_000]);
    assert_eq!(bench.read(Count::Readings), readings);
}

#[test]
fn beats_share_a_stretch_by_where_they_fall() {
    let bench = Bench::with_sampled(&[0, 1]);
    for beat in 0..400 {
        bench.run(usize::from(beat % 4 > 0), PERIOD);
        bench.beat();
    }
    bench.run(2, 0);
    assert_eq!(bench.read(Count::Samples), [100, 300, 0]);
    assert_eq!(bench.read(Count::Ticks), [100 * PERIOD, 300 * PERIOD, 0]);
}

#[test]
fn a_stall_in_a_sampled_row_is_its_own_with_its_blocked_part() {
    let bench = Bench::with_sampled(&[0, 1]);
    bench.run(0, 0);
    bench.run(1, 0);
    bench.clock.block(40_000);
    bench.beat();
    bench.clock.block(9_000_000);
    bench.run(0, 0);
    assert_eq!(bench.read(Count::Ticks), [0, 9_040_000, 0]);
    assert_eq!(bench.read(Count::BlockedNanos), [0, 9_040_000, 0]);
    assert_eq!(bench.longest()[1], Some(9_000_000));
}

#[test]
fn a_beat_that_falls_on_a_burst_between_sleeps_is_worth_a_period() {
    let bench = Bench::with_sampled(&[0, 1]);
    for round in 1..=400 {
        bench.run(0, PERIOD / 10);
        // One burst in ten meets a beat. Each sleep meets one soon after it begins.
        (round % 10 == 0).then(|| bench.beat());
        bench.run(1, 0);
        bench.clock.block(PERIOD / 2);
        bench.beat();
        bench.clock.block(10 * PERIOD);
    }
    bench.run(2, 0);
    assert_eq!(bench.read(Count::Ticks), [40 * PERIOD, 4200 * PERIOD, 0]);
    assert_eq!(bench.read(Count::BlockedNanos), [0, 4200 * PERIOD, 0]);
}

#[test]
fn blocking_is_told_from_computing_and_long_runs_are_kept() {
    let bench = Bench::new();
    bench.run(0, 700_000);
    bench.run(1, 100_000);
    bench.clock.block(2_000_000);
    bench.run(2, 0);
    bench.clock.block(30_000);
    assert_eq!(bench.read(Count::BlockedNanos), [0, 2_000_000, 30_000]);
    let mut events = Events::default();
    bench.record.read_history(&mut events);
    let stalls = events.iter().filter(|event| event.kind == Kind::Stall);
    let stalls: Vec<_> = stalls.map(|stall| (stall.began, stall.sizes[0], stall.blocked_nanos)).collect();
    assert_eq!(stalls, [(1, 700_000, Some(0)), (700_001, 2_100_000, Some(2_000_000))]);
}

#[test]
fn a_burst_that_ends_before_the_heartbeat_has_woken_is_exact() {
    let bench = Bench::with_sampled(&[0, 1]);
    bench.run(1, 0);
    bench.beat();
    bench.record.services.pulse().announce_sleep();
    (0..100).for_each(|turn| bench.run(turn % 2, if turn % 2 == 0 { 30 } else { 10 }));
    assert_eq!(bench.read(Count::Ticks), [1500, 500, 0]);
    assert!(!bench.record.services.pulse().is_asleep());
}

#[test]
fn calls_are_timed_one_by_one_unless_they_prove_short() {
    for (nanos, timed) in [(SHORT_CALL_NANOS - 1, None), (SHORT_CALL_NANOS, Some(2 * WINDOW))] {
        let bench = Bench::new();
        for _ in 0..2 * WINDOW {
            let (_, caller) = bench.record.enter(BODY.site()).unwrap();
            assert!(bench.record.is_in_use());
            bench.clock.compute(nanos);
            bench.record.leave(caller, true);
        }
        let frame = bench.rows[0].frame();
        assert_eq!(frame.times_calls().then(|| frame.durations()[0].count()), timed);
        assert!(!bench.record.is_in_use());
    }
}
