//! Labelled sections, alone and among the attribute's rows.

use std::hint::black_box;
use std::time::Duration;

use insta::assert_snapshot;
use timeit_core::{measure, record, section, timeit, timeit_all, unrecorded};

use crate::{assert_about_or_over, only, outline, profile_of, sleep};

#[test]
fn the_macro_returns_its_value_and_lets_control_through() {
    fn first_even(texts: &[&str]) -> Option<u32> {
        let mut found = 0;
        for text in texts {
            let value: u32 = timeit!("parse", text.parse().ok()?);
            timeit!(format!("test {value}"), {
                match value {
                    0 => return None,
                    _ if value % 2 == 1 => continue,
                    _ => found = timeit!(value * 10),
                }
                break;
            });
        }
        Some(found)
    }
    let (values, profile) = measure(|| [&["1", "2", "4"][..], &["x"], &["0"]].map(first_even));
    assert_eq!(values, [Some(20), None, None]);
    assert_snapshot!(outline(&profile));
}

#[test]
fn statements_after_a_guard_nest_under_its_label() {
    #[timeit_all]
    #[expect(unused_assignments, reason = "the first guard is only dropped")]
    fn phases() {
        let mut phase = section("load");
        black_box(vec![0u8; 10]);
        phase = section("solve");
        timeit!("inner", black_box(vec![0u8; 20]));
        drop(phase);
        black_box(vec![0u8; 40]);
    }
    let profile = profile_of(phases);
    let bytes =
        ["load", "solve", "inner", "phases"].map(|label| only(&profile, label).alloc_bytes().unwrap());
    assert_eq!(bytes, [10, 20, 20, 70]);
    assert_snapshot!(outline(&profile));
}

#[test]
fn guards_dropped_out_of_order_or_leaked_do_no_harm() {
    #[timeit_all(depth = 0)]
    fn leak() {
        std::mem::forget(section("leaked"));
    }
    let profile = profile_of(|| {
        let (outer, inner) = (section("outer"), section("inner"));
        drop(outer);
        black_box(vec![0u8; 10]);
        drop(inner);
        (0..3).for_each(|_| leak());
        timeit!("after", black_box(vec![0u8; 20]));
    });
    let bytes = |label| profile.find(label).map(|row| row.alloc_bytes().unwrap()).sum::<u64>();
    assert_eq!(["outer", "inner", "leaked", "after"].map(bytes), [0, 10, 0, 20]);
    assert_eq!((only(&profile, "leaked").calls(), only(&profile, "after").depth()), (3, 0));
}

#[test]
fn a_label_has_its_extremes_and_deviation() {
    let profile = profile_of(|| {
        for (millis, bytes) in [(2, 1), (4, 2), (4, 3), (4, 0), (5, 0), (5, 0), (7, 0), (9, 0)] {
            record("gpu", Duration::from_millis(millis), bytes);
        }
        [1, 20].map(|millis| timeit!("nap", sleep(millis)))
    });
    let (gpu, nap) = (only(&profile, "gpu"), only(&profile, "nap"));
    let millis =
        [gpu.min(), gpu.max(), gpu.std_dev(), Some(gpu.time())].map(|time| time.unwrap().as_millis());
    assert_eq!((millis, gpu.calls(), gpu.alloc_bytes()), ([2, 9, 2, 40], 8, Some(6)));
    assert_about_or_over(nap.min().unwrap(), 1);
    assert_about_or_over(nap.max().unwrap(), 20);
}

#[test]
fn an_unrecorded_scope_leaves_no_trace() {
    #[timeit_all]
    fn hidden() -> Vec<u8> {
        timeit!("hidden too", vec![1; 100])
    }
    let (bytes, profile) = measure(|| timeit!("shown", unrecorded(hidden)));
    assert_eq!((bytes.len(), outline(&profile).as_str()), (100, "measure ×1\n  shown ×1\n"));
    profile.assert_no_allocs();
}

#[test]
fn measure_sees_its_own_call_alone_and_can_nest() {
    #[timeit_all(depth = 0)]
    fn step() {}
    let (inner, outer) = measure(|| {
        std::thread::spawn(|| (0..100).for_each(|_| step())).join().unwrap();
        step();
        measure(|| (step(), step())).1
    });
    assert_eq!(only(&inner, "step").calls(), 2);
    assert_eq!(outer.find("step").map(|row| row.calls()).sum::<u64>(), 3, "{}", outline(&outer));
}
