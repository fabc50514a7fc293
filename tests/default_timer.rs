//! `reset`, `disable` and `enable` act on the whole process, so their one test has it to itself.

use std::hint::black_box;

use timeit_core::{Profile, disable, enable, keep_drops, measure, reset, snapshot, timeit_all};

#[timeit_all]
fn step(early: bool) {
    if early {
        black_box(vec![0u8; 1]);
    } else {
        black_box(vec![0u8; 100]);
    }
}

#[timeit_all]
fn hold(bytes: usize) {
    let _held = black_box(vec![0u8; bytes]);
}

fn calls_and_bytes() -> (u64, u64) {
    snapshot().get(&["step"]).map_or((0, 0), |row| (row.calls(), row.alloc_bytes().unwrap()))
}

#[test]
fn the_default_timer_resets_and_pauses_on_all_threads() {
    timeit_core::report_at_exit(false);
    (0..5000).for_each(|turn| step(turn % 2 == 0));
    std::thread::spawn(|| step(true)).join().unwrap();
    assert_eq!(calls_and_bytes(), (5001, 252_501));

    reset();
    assert!(snapshot().is_empty());
    step(false);
    step(true);
    assert_eq!(calls_and_bytes(), (2, 101));
    let profile = snapshot();
    let branches = profile.get(&["step", "if early"]).unwrap().children();
    assert_eq!(branches.map(|row| row.text()).collect::<Vec<_>>(), ["else", "then"], "first runs start anew");

    disable();
    std::thread::spawn(|| step(true)).join().unwrap();
    let ((), measured) = measure(|| step(false));
    enable();
    step(true);
    assert_eq!(calls_and_bytes(), (3, 102));
    assert_eq!(measured.find("step").next().unwrap().alloc_bytes(), Some(100));

    keep_drops(1);
    hold(70);
    disable();
    (1..50).for_each(|size| hold(size * 1000));
    let ((), measured) = measure(|| hold(80));
    enable();
    let freed = |profile: Profile| profile.drops().filter_map(|drop| drop.freed_bytes()).collect::<Vec<_>>();
    assert_eq!(
        [snapshot(), measured].map(freed),
        [[70], [80]],
        "drops made while disabled crowd out no others"
    );
}
