//! Finds a real fault: a helper that copies what it could lend.
//!
//! With the argument `borrow`, it runs the helper that lends.

use std::hint::black_box;

use timeit_core::timeit_all;

#[derive(Clone)]
struct Slice {
    start: u64,
    load: f64,
}

#[timeit_all]
fn copied_between(target: &[Slice], from: u64, to: u64) -> Vec<Slice> {
    let a = target.partition_point(|slice| slice.start < from);
    let b = target.partition_point(|slice| slice.start < to);
    target[a..b].to_vec()
}

#[timeit_all]
fn borrowed_between(target: &[Slice], from: u64, to: u64) -> &[Slice] {
    let a = target.partition_point(|slice| slice.start < from);
    let b = target.partition_point(|slice| slice.start < to);
    &target[a..b]
}

#[timeit_all]
fn first_loads<W: AsRef<[Slice]>>(between: impl Fn(u64, u64) -> W) -> f64 {
    let mut total = 0.0;
    for query in 0..10_000 {
        let window = between(query * 500, query * 500 + 10_000);
        total += black_box(window.as_ref())[0].load;
    }
    total
}

fn slices() -> Vec<Slice> {
    (0..1_000_000).map(|index| Slice { start: index * 10, load: 0.5 }).collect()
}

fn main() {
    let target = slices();
    match std::env::args().nth(1).as_deref() {
        Some("borrow") => first_loads(|from, to| borrowed_between(&target, from, to)),
        _ => first_loads(|from, to| copied_between(&target, from, to)),
    };
}

#[test]
fn the_helper_allocates_and_its_caller_frees() {
    use timeit_core::Metric::{FreedBytes, Frees};
    use timeit_core::{View, measure};

    timeit_core::report_at_exit(false);
    let target = slices();
    let (_, copying) = measure(|| first_loads(|from, to| copied_between(&target, from, to)));
    let (_, borrowing) = measure(|| first_loads(|from, to| borrowed_between(&target, from, to)));
    let row = |text| copying.find(text).next().unwrap();
    let (copy, drop) = (row("target[a..b].to_vec()"), row("} drop window"));
    assert_eq!((copy.allocs(), copy.alloc_bytes()), (Some(10_000), Some(10_000 * 1000 * 16)));
    assert_eq!((drop.total(Frees), drop.total(FreedBytes)), (copy.allocs(), copy.alloc_bytes()));
    assert!(copy.total(Frees) == Some(0) && drop.function().ends_with("first_loads"));
    let report = copying.table().view(View::Allocs).to_string();
    assert_eq!(report.matches("slices.rs:").count(), 1, "{report}");
    assert!(report.contains("target[a..b].to_vec()"));
    borrowing.assert_no_allocs();
}
