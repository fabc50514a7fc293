//! Time lands on the line that spent it.

use std::hint::black_box;

use timeit_core::{Metric, timeit_all};

use crate::{assert_about_or_over, only, part_of, profile_of, sleep};

#[test]
fn an_iterators_time_is_the_loops_own() {
    #[timeit_all]
    fn consume(items: impl Iterator<Item = ()>) {
        for item in items {
            black_box(item);
        }
    }
    let profile = profile_of(|| consume((0..4).map(|_| sleep(10))));
    assert_about_or_over(only(&profile, "for item in items").self_time(), 40);
}

#[test]
fn work_after_a_nested_block_is_the_statements_own() {
    #[timeit_all]
    fn around(long: bool) {
        sleep(if long { 30 } else { 1 });
    }
    assert_about_or_over(
        only(&profile_of(|| around(true)), "sleep(if long { 30 } else { 1 });").self_time(),
        30,
    );
}

#[test]
fn a_rare_stall_of_a_cheap_line_is_not_lost() {
    fn stall_at(turn: u32, last: u32) {
        sleep(if turn == last { 100 } else { return });
    }
    #[timeit_all]
    fn rare() {
        for turn in 0..50_000 {
            black_box(turn);
            stall_at(turn, 40_000);
        }
    }
    let text = "stall_at(turn, 40_000);";
    // A busy machine can keep the row from turning sampled.
    let profile = (0..50).map(|_| profile_of(rare)).find(|profile| only(profile, text).is_sampled()).unwrap();
    let line = only(&profile, text);
    assert_eq!(line.calls(), 50_000);
    assert!(only(&profile, "rare").is_sampled(), "a total of sampled time is marked");
    assert_about_or_over(line.time(), 100);
    let own = profile.rows().map(|row| row.own(Metric::Time).unwrap()).sum::<u64>();
    assert!(Some(own) == profile.total(Metric::Time) && profile.time() <= profile.wall());
}

#[test]
fn an_open_row_counts_its_time_so_far() {
    #[timeit_all]
    fn still_open() -> timeit_core::Profile {
        (sleep(20), part_of("still_open")).1
    }
    assert_about_or_over(still_open().time(), 20);
}
