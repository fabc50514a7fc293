//! Which rows a body gets, how they are labelled, and where they go.

use std::hint::black_box;

use insta::assert_snapshot;
use timeit_core::{Kind, timeit_all};

use crate::{only, outline, profile_of};

#[test]
fn every_kind_of_control_flow_has_rows() {
    #[timeit_all]
    fn classify(items: &[Option<u32>]) -> u32 {
        let mut total = 0;
        'items: for item in items {
            let Some(value) = item else { continue 'items };
            total += match value {
                0 => 0,
                small if *small < 5 => {
                    black_box(small);
                    1
                }
                _ => black_box(if *value == 7 { 7 } else { 2 }),
            };
        }
        loop {
            if total > 12 {
                break;
            } else if total % 2 == 0 {
                total += 1;
            } else {
                total += 3;
            }
        }
        total
    }
    let profile = profile_of(|| classify(&[Some(9), None, Some(7), Some(1), Some(0), Some(2), Some(3)]));
    assert_snapshot!(outline(&profile));
    let kinds = ["classify", "loop", "0 => 0", "else if total % 2 == 0", "total"]
        .map(|text| only(&profile, text).kind());
    assert_eq!(kinds, [Kind::Function, Kind::Loop, Kind::Arm, Kind::Branch, Kind::Statement]);
}

#[test]
fn closures_and_async_blocks_have_their_own_kinds() {
    #[timeit_all]
    fn both() {
        let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
        let mut poll = |future| {
            let state = Future::poll(future, context);
            state.is_ready()
        };
        let future = async { black_box(1) };
        assert!(poll(std::pin::pin!(future)));
    }
    let profile = profile_of(both);
    assert_eq!(["|future|", "async"].map(|text| only(&profile, text).kind()), [Kind::Closure, Kind::Async]);
}

#[test]
fn labels_are_the_text_as_written_and_one_line_can_have_two_rows() {
    #[timeit_all]
    #[rustfmt::skip]
    fn spaced() -> u32 {
        let a=vec![ 1,2 ].len(); let é  =  "x;  y".len();
        black_box(a
            + é);
        line!()
    }
    let profile = profile_of(spaced);
    let (first, second) =
        (only(&profile, "let a=vec![ 1,2 ].len();"), only(&profile, "let é  =  \"x;  y\".len();"));
    assert_eq!((first.file(), first.line(), first.column()), (file!(), spaced() - 3, 9));
    assert_eq!((second.line(), second.column()), (first.line(), 34));
    assert_eq!(profile.at(&format!("rows.rs:{}", first.line())).count(), 2);
    assert_eq!(only(&profile, "black_box(a + é);").line(), first.line() + 1);
}

#[test]
fn a_callee_nests_under_each_line_that_calls_it() {
    #[timeit_all]
    fn leaf() {}
    #[timeit_all]
    fn caller() {
        leaf();
        (0..3).for_each(|_| leaf());
    }
    assert_snapshot!(outline(&profile_of(caller)));
}

#[test]
fn mutual_recursion_folds_into_the_open_call() {
    #[timeit_all]
    fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }
    #[timeit_all]
    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
    let profile = profile_of(|| is_even(1000));
    let (even, odd) = (only(&profile, "is_even"), only(&profile, "is_odd"));
    assert_eq!((even.calls(), odd.calls()), (501, 500));
    assert!(even.is_recursive() && even.time() == profile.time());
}

#[test]
fn early_exits_and_unwinding_hand_back_to_the_caller() {
    #[timeit_all]
    fn parse(text: &str) -> Option<u32> {
        let value = text.parse().ok()?;
        if value == 7 {
            std::panic::resume_unwind(Box::new(()));
        }
        Some(value)
    }
    #[timeit_all]
    fn parse_all() {
        for text in ["1", "x", "7", "2"] {
            black_box((std::panic::catch_unwind(|| parse(text)).is_ok(), vec![0u8; 1 << 20]));
        }
    }
    let profile = profile_of(parse_all);
    let calls = ["parse", "if value == 7", "Some(value)"].map(|text| only(&profile, text).calls());
    assert_eq!(calls, [4, 3, 2]);
    let line = only(&profile, "parse").parent().unwrap();
    assert_eq!(line.own(timeit_core::Metric::AllocBytes), Some(4 << 20));
}
