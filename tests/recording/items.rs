//! The attribute on whole items, and its arguments.

use std::hint::black_box;

use insta::assert_snapshot;
use timeit_core::{Kind, Profile, timeit_all};

use crate::{only, outline, profile_of};

fn functions(profile: &Profile) -> Vec<&str> {
    profile.rows().filter(|row| row.kind() == Kind::Function).map(|row| row.function()).collect()
}

#[timeit_all]
mod parsing {
    pub struct Lexer;
    pub struct Parser<T>(pub T);

    pub trait Step {
        fn next(&self) -> u32;

        fn twice(&self) -> u32 {
            self.next() + self.next()
        }
    }

    impl Step for Lexer {
        fn next(&self) -> u32 {
            constant()
        }
    }

    impl<T: Step> Parser<T> {
        pub fn next(&self) -> u32 {
            fn nested() {}
            nested();
            self.0.twice() + untimed()
        }
    }

    const fn constant() -> u32 {
        1
    }

    #[timeit_core::timeit_all(skip)]
    fn untimed() -> u32 {
        0
    }
}

#[test]
fn a_module_times_each_function_under_its_own_name() {
    let profile = profile_of(|| parsing::Parser(parsing::Lexer).next());
    assert_snapshot!(functions(&profile).join("\n"));
    assert_eq!([only(&profile, "Parser::next").calls(), only(&profile, "Lexer::next").calls()], [1, 2]);
}

#[test]
fn depth_and_skip_leave_out_what_is_below() {
    struct Levels;
    #[timeit_all(depth = 1)]
    impl Levels {
        #[timeit_all(depth = 0)]
        fn none() {
            black_box(0);
        }

        fn one() {
            for turn in 0..2 {
                black_box(turn);
            }
        }

        #[timeit_all(depth = 9)]
        fn skipping() {
            #[timeit_all(skip)]
            for _ in 0..2 {
                Self::none();
            }
            for _ in 0..2 {
                black_box(2);
            }
        }
    }
    assert_snapshot!(outline(&profile_of(|| (Levels::one(), Levels::skipping()))));
}

#[test]
fn a_function_can_be_named_and_the_crate_renamed() {
    mod deps {
        pub use timeit_core as profiler;
    }
    #[timeit_all(name = "solve", crate = deps::profiler)]
    fn run() {
        black_box(1);
    }
    assert_eq!(outline(&profile_of(run)), "solve ×1\n  black_box(1); ×1\n");
}

#[test]
fn annotating_twice_times_once() {
    #[timeit_all]
    #[timeit_all]
    fn twice() {
        #[timeit_all]
        fn inner() {}
        inner();
    }
    assert_eq!(outline(&profile_of(twice)), "fn twice() ×1\n  inner(); ×1\n    fn inner() ×1\n");
}

#[timeit_all]
#[test]
fn it_goes_above_the_test_attribute() {
    assert_eq!(crate::part_of("it_goes_above_the_test_attribute").roots().count(), 1);
}

#[test]
#[timeit_all]
fn it_goes_below_the_test_attribute() {
    assert_eq!(crate::part_of("it_goes_below_the_test_attribute").roots().count(), 1);
}

#[test]
fn a_function_that_rustversion_makes_const_is_left_alone() {
    struct Gauge;
    #[timeit_all]
    impl Gauge {
        #[rustversion::attr(since(1.83), const)]
        fn constant() -> u8 {
            1
        }

        #[cfg_attr(test, rustversion::attr(before(1.83), const))]
        fn ordinary() -> u8 {
            const { Self::constant() }
        }
    }
    let profile = profile_of(|| Gauge::constant() + Gauge::ordinary());
    assert_eq!((functions(&profile).len(), only(&profile, "ordinary").calls()), (1, 1));
}
