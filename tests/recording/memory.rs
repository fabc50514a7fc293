//! Allocations, frees, drop rows and budgets.

use std::hint::black_box;
use std::panic::catch_unwind;

use timeit_core::{Kind, Metric, Row, View, measure, timeit_all};

use crate::{assert_about_or_over, only, profile_of, sleep};

fn counts(row: Row<'_>) -> [u64; 4] {
    [Metric::Allocs, Metric::AllocBytes, Metric::Frees, Metric::FreedBytes]
        .map(|metric| row.total(metric).unwrap())
}

#[test]
fn each_call_to_the_allocator_is_on_its_line() {
    #[timeit_all]
    fn grow() -> Vec<u8> {
        let mut bytes = Vec::with_capacity(100);
        bytes.reserve_exact(300);
        black_box(vec![0u8; 1 << 20]);
        black_box(Box::new(Aligned(0)));
        black_box(Vec::<u8>::new().try_reserve_exact(1 << 62).is_err());
        bytes
    }
    #[repr(align(4096))]
    struct Aligned(#[expect(dead_code)] u8);

    let profile = profile_of(grow);
    let lines = only(&profile, "grow").children().filter(|row| row.kind() != Kind::Drop);
    assert_eq!(
        lines.map(counts).collect::<Vec<_>>(),
        [[1, 100, 0, 0], [1, 300, 1, 100], [1, 1 << 20, 1, 1 << 20], [1, 4096, 1, 4096], [0; 4], [0; 4]]
    );
    assert_eq!(only(&profile, "grow").net_bytes(), Some(300));
}

#[test]
fn the_profilers_own_allocations_are_left_out() {
    let ((), profile) = measure(|| {
        drop(timeit_core::section("a label never seen before"));
        timeit_core::snapshot().table().write(timeit_core::Format::Json, std::io::sink()).unwrap();
        measure(|| ());
    });
    assert_eq!(counts(profile.roots().next().unwrap()), [0; 4]);
}

struct Slow;

impl Drop for Slow {
    fn drop(&mut self) {
        sleep(10);
    }
}

#[timeit_all]
fn leave(way: u8) -> Option<u8> {
    let count = 3;
    let (index, rows) = (black_box(vec![0u8; 10]), black_box(vec![vec![0u8; 100]; count]));
    let _slow = Slow;
    match way {
        0 => return None,
        1 => black_box(None)?,
        2 => std::panic::resume_unwind(Box::new(())),
        _ => {}
    }
    Some(index[0] + rows[0][0])
}

#[test]
fn a_closing_brace_is_a_row_on_every_way_out() {
    let profile = profile_of(|| (0..4).for_each(|way| drop(catch_unwind(|| leave(way)))));
    let brace = only(&profile, "} drop index, rows, _slow");
    assert_eq!((brace.kind(), brace.calls()), (Kind::Drop, 4));
    assert_eq!(counts(brace), [0, 0, 4 * 5, 4 * (10 + 300 + 72)]);
    assert_eq!(brace.line(), only(&profile, "Some(index[0] + rows[0][0])").line() + 1);
    assert_about_or_over(brace.time(), 40);
    assert_eq!(only(&profile, "leave").total(Metric::DropTime), brace.total(Metric::Time));
}

#[test]
fn a_drop_by_hand_is_in_the_history_if_it_does_nothing_else() {
    #[timeit_all]
    fn by_hand(slow: Slow) {
        drop(slow);
        drop((sleep(1), String::new()));
    }
    let history = profile_of(|| by_hand(Slow)).table().view(View::Drops).to_string();
    assert!(history.contains("drop(slow);") && !history.contains("sleep"), "{history}");
}

#[test]
fn the_history_has_each_single_drop() {
    let profile = profile_of(|| (leave(0), leave(3)));
    let history = profile.table().view(View::Drops).to_string();
    let is_whole = |line: &&str| line.starts_with("} drop index, rows, _slow") && line.ends_with(" 382B");
    assert_eq!(history.lines().filter(is_whole).count(), 2, "{history}");
    // With musl only the kernel's name is known, which is cut short.
    let name = std::thread::current().name().unwrap().to_owned();
    let name = if cfg!(target_env = "musl") { &name[..15] } else { &name };
    assert!(history.contains(&format!("on thread {name}")), "{history}");
}

#[test]
fn a_broken_budget_lists_the_lines() {
    let (_, profile) = measure(|| leave(3));
    profile.assert_allocs_at_most(5);
    profile.assert_alloc_bytes_at_most(382);
    let checks: [&(dyn Fn() + std::panic::RefUnwindSafe); 3] =
        [&|| profile.assert_no_allocs(), &|| profile.assert_allocs_at_most(4), &|| {
            profile.assert_alloc_bytes_at_most(381)
        }];
    for check in checks {
        let message = *catch_unwind(check).unwrap_err().downcast::<String>().unwrap();
        assert!(message.contains("let (index, rows) =") && !message.contains("let count"), "{message}");
    }
}
