//! Named timers.

use std::hint::black_box;
use std::time::{Duration, Instant};

use timeit_core::{Timer, timeit, timeit_all};

use crate::{assert_about_or_over, only, outline, sleep};

#[test]
fn a_timer_shows_its_own_rows_and_shares_them_by_name() {
    static SOLVER: Timer = Timer::new("solver");
    #[timeit_all]
    fn helper() {
        black_box(vec![0u8; 100]);
    }
    #[timeit_all(timer = SOLVER)]
    fn solve() {
        helper();
    }
    timeit!("not the solver's", timeit!(timer = Timer::new("solver"), "step", solve()));
    SOLVER.record("gpu", Duration::from_secs(1), 0);

    let profile = SOLVER.snapshot();
    assert_eq!(outline(&profile), "step ×1\n  fn solve() ×1\n    helper(); ×1\ngpu ×1\n");
    assert_eq!(only(&profile, "helper();").alloc_bytes(), Some(100));
    assert!(
        timeit_core::snapshot().get(&["not the solver's", "step", "solve", "helper();", "helper"]).is_some()
    );
}

#[test]
fn no_earlier_time_leaks_through_a_reset_in_an_open_section() {
    let timer = Timer::new("reset");
    timeit!(timer = timer, "before", black_box(vec![0u8; 10]));
    let open = timer.section("open");
    black_box(vec![0u8; 100]);
    sleep(200);
    let since = Instant::now();
    timer.reset();
    black_box(vec![0u8; 7]);
    sleep(10);
    drop(open);

    let (profile, elapsed) = (timer.snapshot(), since.elapsed());
    let row = only(&profile, "open");
    assert_eq!((profile.rows().len(), row.alloc_bytes()), (1, Some(7)));
    assert_about_or_over(row.time(), 10);
    assert!(row.time().max(row.max().unwrap_or_default()) < elapsed + Duration::from_millis(100));
}

#[test]
fn a_disabled_timer_misses_what_happens_meanwhile() {
    static PAUSED: Timer = Timer::new("paused");
    #[timeit_all(timer = PAUSED, depth = 0)]
    fn step() {
        black_box(vec![0u8; 10]);
    }
    let work = || (step(), drop(PAUSED.section("label")));
    work();
    PAUSED.disable();
    (0..5).for_each(|_| _ = work());
    PAUSED.enable();
    work();
    let profile = PAUSED.snapshot();
    assert_eq!(outline(&profile), "fn step() ×2\nlabel ×2\n");
    assert_eq!(only(&profile, "step").alloc_bytes(), Some(20));
}

#[test]
fn larger_drops_outside_a_timer_leave_room_for_its_own() {
    static SMALL: Timer = Timer::new("small");
    #[timeit_all(timer = SMALL)]
    fn inside() {
        let _held = black_box(vec![0u8; 10]);
    }
    #[timeit_all]
    fn outside() {
        let _held = black_box(vec![vec![0u8; 1000]; 50]);
    }
    inside();
    (0..150).for_each(|_| outside());
    assert_eq!(SMALL.snapshot().drops().map(|drop| drop.freed_bytes()).collect::<Vec<_>>(), [Some(10)]);
}

#[test]
fn a_disabled_timer_keeps_no_drop_or_stall_from_meanwhile() {
    static QUIET: Timer = Timer::new("quiet");
    #[timeit_all(timer = QUIET)]
    fn hold(bytes: usize, millis: u64) {
        let _held = black_box(vec![0u8; bytes]);
        sleep(millis);
    }
    QUIET.disable();
    hold(9000, 300);
    QUIET.enable();
    let start = Instant::now();
    hold(70, 1);
    let profile = QUIET.snapshot();
    assert_eq!(profile.drops().map(|drop| drop.freed_bytes()).collect::<Vec<_>>(), [Some(70)]);
    assert!(only(&profile, "sleep(millis);").longest() <= Some(start.elapsed() * 11 / 10));
    assert_eq!(
        profile.table().view(timeit_core::View::Stalls).to_string().matches("sleep(millis);").count(),
        1
    );
}
