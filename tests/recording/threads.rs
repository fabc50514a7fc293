//! Threads that run, end, and take snapshots of each other.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

use rayon::prelude::*;
use timeit_core::{Timer, timeit, timeit_all};

use crate::{only, part_of};

#[test]
fn eight_threads_lose_no_call_while_another_takes_snapshots() {
    static SHARED: Timer = Timer::new("eight threads");
    let calls = || SHARED.snapshot().get(&["label"]).map_or(0, |row| row.calls());
    let work = || (0..100_000).for_each(|turn| _ = timeit!(timer = SHARED, "label", black_box(turn)));
    let workers: Vec<_> = (0..8).map(|_| thread::spawn(work)).collect();
    let mut seen = vec![calls()];
    while !workers.iter().all(thread::JoinHandle::is_finished) {
        seen.push(calls());
        crate::sleep(1);
    }
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    seen.push(calls());
    assert!(seen.is_sorted(), "{seen:?}");
    assert_eq!(seen.last(), Some(&800_000));
}

#[test]
fn running_and_ended_threads_merge_and_can_be_told_apart() {
    #[timeit_all]
    fn merged_work(blocks: u64) {
        for block in 0..blocks {
            black_box(Box::new(block));
        }
    }
    let (meeting, named) = (Barrier::new(2), |name: &str| thread::Builder::new().name(name.into()));
    named("ended").spawn(|| merged_work(3000)).unwrap().join().unwrap();
    let profile = thread::scope(|scope| {
        named("running").spawn_scoped(scope, || (merged_work(5000), meeting.wait(), meeting.wait())).unwrap();
        (meeting.wait(), part_of("merged_work"), meeting.wait()).1
    });
    assert_eq!(only(&profile, "merged_work").alloc_bytes(), Some(8000 * 8));
    let parts = profile.threads().filter(|(_, part)| !part.is_empty());
    let mut allocs: Vec<_> =
        parts.map(|(name, part)| (name, only(&part, "merged_work").allocs().unwrap())).collect();
    allocs.sort_unstable();
    assert_eq!(allocs, [("ended", 3000), ("running", 5000)]);
}

#[test]
fn closures_on_other_threads_go_under_the_line_that_defines_them() {
    #[timeit_all]
    fn fan_out() {
        (0..1000u32).into_par_iter().for_each(|item| {
            black_box(Box::new(item));
        });
        let spawned = thread::spawn(move || {
            black_box(vec![0u8; 77]);
        });
        spawned.join().unwrap();
    }
    fan_out();
    let profile = part_of("fan_out");
    let (parallel, spawned) = (only(&profile, "|item|"), only(&profile, "move ||"));
    assert_eq!(
        (parallel.calls(), parallel.alloc_bytes(), spawned.alloc_bytes()),
        (1000, Some(4000), Some(77))
    );
    assert!(parallel.parent().unwrap().text().starts_with("(0..1000u32).into_par_iter()"));
    assert!(spawned.parent().unwrap().text().starts_with("let spawned ="));
}
