//! The exact and estimated logic, on a clock that moves only when told to. A tick is a nanosecond.

use super::calls::SHORT_CALL_NANOS;
use super::history::{Events, Kind};
use super::record::{Identity, Mode, Record};
use super::services::Services;
use super::switch::WINDOW;
use crate::record::sys::{Clock, Handle};
use crate::record::tree::{CodeSite, Count, ROOT, Role, Row, Source, number_root};

const SOURCE: Source = Source::Code { layout: "", module: "", here: || "" };
static BODY: CodeSite<3> = CodeSite::new(&[0; 3], None, SOURCE, || ());
const PERIOD: u64 = 100_000;

/// A record that is inside a body of three rows.
struct Scene {
    record: Handle<Record>,
    clock: &'static Clock,
    rows: Handle<[Row]>,
}

impl Scene {
    fn new() -> Self {
        let services = Box::leak(Box::new(Services::new(Clock::manual(), || true, || ())));
        services.heartbeat().set_period(PERIOD);
        let identity = Identity { serial: 1, ..Identity::NONE };
        let record = Record::create(Mode::Measuring, true, services, identity).unwrap();
        number_root(&record.root, ROOT);
        let rows = record.callee(record.root, BODY.site(), Role::Function).unwrap().rows;
        Self { record, clock: services.clock(), rows }
    }

    /// One in which the rows in these slots have turned estimated, with no time so far.
    fn with_estimated(slots: &[usize]) -> Self {
        let scene = Self::new();
        (0..=WINDOW).for_each(|_| slots.iter().for_each(|&slot| scene.run(slot, 0)));
        scene.record.switch(scene.record.root);
        scene
    }

    /// As a probe and its statement do.
    fn run(&self, slot: usize, nanos: u64) {
        let row = self.rows.at(slot);
        self.record.go_to(row);
        row.add_calls(1);
        self.clock.compute(nanos);
    }

    fn beat(&self) {
        self.record.note_beat(self.clock.now());
    }

    fn read(&self, count: Count) -> Vec<u64> {
        self.record.read_rows(false).map(|(_, figures)| figures.counts[count as usize]).collect()
    }

    fn longest(&self) -> Vec<Option<u64>> {
        self.record.read_rows(false).map(|(_, figures)| figures.longest[0]).collect()
    }

    fn estimated(&self) -> Vec<bool> {
        self.rows.iter().map(|row| row.detail.is_estimated()).collect()
    }
}

#[test]
fn an_exact_row_gets_each_nanosecond_even_while_it_is_open() {
    let scene = Scene::new();
    [(0, 5), (1, 70), (0, 900), (2, 11)].into_iter().for_each(|(slot, nanos)| scene.run(slot, nanos));
    assert_eq!(scene.read(Count::Ticks), [905, 70, 11]);
    assert_eq!(scene.longest(), [900, 70, 11].map(Some));
}

#[test]
fn a_row_turns_estimated_after_a_window_of_short_runs() {
    let scene = Scene::new();
    let round = || [(0, 999), (1, 1000)].into_iter().for_each(|(slot, nanos)| scene.run(slot, nanos));
    (1..WINDOW).for_each(|_| round());
    assert_eq!(scene.estimated(), [false; 3]);
    (0..2 * WINDOW).for_each(|_| round());
    assert_eq!(scene.estimated(), [true, false, false]);
    assert_eq!(scene.rows.at(0).calls(), 3 * WINDOW - 1);
}

#[test]
fn no_row_turns_estimated_without_a_heartbeat() {
    let scene = Scene::new();
    scene.record.services.heartbeat().forbid();
    (0..3 * WINDOW).for_each(|_| scene.run(0, 1));
    assert_eq!(scene.estimated(), [false; 3]);
}

#[test]
fn a_streak_reads_the_clock_at_its_ends_and_takes_no_time_from_its_neighbour() {
    let scene = Scene::with_estimated(&[0, 1]);
    let readings = scene.read(Count::Readings);
    (0..1000).for_each(|turn| scene.run(turn % 2, 3));
    scene.run(2, 50_000);
    let ticks = scene.read(Count::Ticks);
    assert_eq!([ticks[0] + ticks[1], ticks[2]], [3000, 50_000]);
    assert_eq!(scene.read(Count::Readings), readings);
}

#[test]
fn beats_share_a_streak_by_where_they_fall() {
    let scene = Scene::with_estimated(&[0, 1]);
    for beat in 0..400 {
        scene.run(usize::from(beat % 4 > 0), PERIOD);
        scene.beat();
    }
    scene.run(2, 0);
    assert_eq!(scene.read(Count::Beats), [100, 300, 0]);
    assert_eq!(scene.read(Count::Ticks), [100 * PERIOD, 300 * PERIOD, 0]);
}

#[test]
fn a_stall_in_a_estimated_row_is_its_own_with_its_blocked_part() {
    let scene = Scene::with_estimated(&[0, 1]);
    scene.run(0, 0);
    scene.run(1, 0);
    scene.clock.block(40_000);
    scene.beat();
    scene.clock.block(9_000_000);
    scene.run(0, 0);
    assert_eq!(scene.read(Count::Ticks), [0, 9_040_000, 0]);
    assert_eq!(scene.read(Count::BlockedNanos), [0, 9_040_000, 0]);
    assert_eq!(scene.longest()[1], Some(9_000_000));
}

#[test]
fn a_beat_that_falls_on_a_burst_between_sleeps_is_worth_a_period() {
    let scene = Scene::with_estimated(&[0, 1]);
    for round in 1..=400 {
        scene.run(0, PERIOD / 10);
        // One burst in ten meets a beat. Each sleep meets one soon after it begins.
        (round % 10 == 0).then(|| scene.beat());
        scene.run(1, 0);
        scene.clock.block(PERIOD / 2);
        scene.beat();
        scene.clock.block(10 * PERIOD);
    }
    scene.run(2, 0);
    assert_eq!(scene.read(Count::Ticks), [40 * PERIOD, 4200 * PERIOD, 0]);
    assert_eq!(scene.read(Count::BlockedNanos), [0, 4200 * PERIOD, 0]);
}

#[test]
fn blocking_is_told_from_computing_and_long_runs_are_kept() {
    let scene = Scene::new();
    scene.run(0, 700_000);
    scene.run(1, 100_000);
    scene.clock.block(2_000_000);
    scene.run(2, 0);
    scene.clock.block(30_000);
    assert_eq!(scene.read(Count::BlockedNanos), [0, 2_000_000, 30_000]);
    let mut events = Events::default();
    scene.record.read_history(&mut events);
    let stalls = events.iter().filter(|event| event.kind == Kind::Stall);
    let stalls: Vec<_> =
        stalls.map(|stall| (stall.began, stall.sizes[0], stall.off_processor.map(|off| off.nanos))).collect();
    assert_eq!(stalls, [(1, 700_000, Some(0)), (700_001, 2_100_000, Some(2_000_000))]);
}

#[test]
fn preemption_in_a_streak_is_never_taken_for_work_or_for_a_wait() {
    let scene = Scene::with_estimated(&[0, 1]);
    for beat in 0..400 {
        scene.run(usize::from(beat % 4 > 0), PERIOD);
        if beat % 40 == 0 {
            scene.clock.preempt(PERIOD / 2);
            scene.beat();
            scene.clock.preempt(90 * PERIOD);
        } else {
            scene.beat();
        }
    }
    scene.run(2, 0);
    let (ticks, preempted) = (scene.read(Count::Ticks), scene.read(Count::PreemptedNanos));
    assert_eq!([&preempted, &scene.read(Count::BlockedNanos)], [&[905 * PERIOD, 0, 0]; 2]);
    assert_eq!([ticks[0] - preempted[0], ticks[1]], [100 * PERIOD, 300 * PERIOD]);
}

#[test]
fn a_burst_that_ends_before_the_heartbeat_has_woken_is_exact() {
    let scene = Scene::with_estimated(&[0, 1]);
    scene.run(1, 0);
    scene.beat();
    scene.record.services.heartbeat().announce_sleep();
    (0..100).for_each(|turn| scene.run(turn % 2, if turn % 2 == 0 { 30 } else { 10 }));
    assert_eq!(scene.read(Count::Ticks), [1500, 500, 0]);
    assert!(!scene.record.services.heartbeat().is_asleep());
}

#[test]
fn calls_are_timed_one_by_one_unless_they_prove_short() {
    for (nanos, timed) in [(SHORT_CALL_NANOS - 1, None), (SHORT_CALL_NANOS, Some(2 * WINDOW))] {
        let scene = Scene::new();
        for _ in 0..2 * WINDOW {
            let (_, caller) = scene.record.enter(BODY.site()).unwrap();
            assert!(scene.record.is_in_use());
            scene.clock.compute(nanos);
            scene.record.leave(caller, true);
        }
        let frame = scene.rows.at(0).frame();
        assert_eq!(frame.times_calls().then(|| frame.durations[0].count()), timed);
        assert!(!scene.record.is_in_use());
    }
}

#[test]
fn a_streak_that_met_no_beat_is_divided_as_the_exact_runs_were() {
    let scene = Scene::new();
    (0..20_000)
        .for_each(|_| [(0, 100), (1, 400)].into_iter().for_each(|(slot, nanos)| scene.run(slot, nanos)));
    scene.run(2, 0);
    let ticks = scene.read(Count::Ticks);
    assert_eq!((scene.estimated(), ticks[0] + ticks[1]), (vec![true, true, false], 10_000_000));
    assert!((7_500_000..8_100_000).contains(&ticks[1]), "{ticks:?}");
}

#[test]
fn rows_of_an_earlier_streak_get_nothing_of_a_later_one() {
    let scene = Scene::new();
    for slot in [0, 1] {
        (0..=WINDOW).for_each(|_| scene.run(slot, 900));
        (0..20_000).for_each(|_| scene.run(slot, 100));
        scene.record.switch(scene.record.root);
    }
    let ticks = scene.read(Count::Ticks);
    assert_eq!(ticks[0], ticks[1]);
}
