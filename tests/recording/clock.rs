//! Time lands on the line that spent it.

use std::hint::black_box;
use std::time::Duration;

use timeit_core::timeit_all;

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

/// It waits for each step to have happened, so a busy machine only makes it take longer.
#[test]
fn a_rare_stall_of_a_cheap_line_is_not_lost() {
    const LINE: &str = "stall_if(stalls);";
    fn stall_if(stalls: bool) {
        // An estimated row's run is known from the first beat that falls in it.
        let is_known = || only(&part_of("rarely_stalls"), LINE).longest() >= Some(Duration::from_millis(50));
        for _ in (0..3000).take_while(|_| stalls && !is_known()) {
            sleep(20);
        }
    }
    #[timeit_all]
    fn rarely_stalls(turns: u64, stalls: bool) {
        for turn in 0..turns {
            stall_if(stalls);
            black_box(turn);
        }
    }
    timeit_core::report_at_exit(false);
    let turns_estimated = |_: &u64| {
        rarely_stalls(1000, false);
        only(&part_of("rarely_stalls"), LINE).is_sampled()
    };
    let rounds = (1..1000).find(turns_estimated).expect("a line of a few nanoseconds turns estimated");
    let before = only(&part_of("rarely_stalls"), LINE).time();
    rarely_stalls(1, true);
    let profile = part_of("rarely_stalls");
    assert_eq!(only(&profile, LINE).calls(), rounds * 1000 + 1);
    assert_about_or_over(only(&profile, LINE).time().saturating_sub(before), 50);
}

#[test]
fn an_open_row_counts_its_time_so_far() {
    #[timeit_all]
    fn still_open() -> timeit_core::Profile {
        (sleep(20), part_of("still_open")).1
    }
    assert_about_or_over(still_open().time(), 20);
}
