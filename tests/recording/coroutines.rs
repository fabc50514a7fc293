//! Coroutines that switch stacks end measures and bodies in any order. Valgrind sees any use after free.

use std::hint::black_box;

use corosensei::{Coroutine, CoroutineResult};
use timeit_core::{Profile, measure, timeit_all, unrecorded};

use crate::{only, profile_of};

#[timeit_all]
fn around(middle: &mut dyn FnMut()) {
    for turn in 0..600 {
        black_box(Box::new(turn));
        if turn == 300 {
            middle();
        }
    }
}

fn measuring() -> Coroutine<(), (), Profile> {
    let mut coroutine = Coroutine::new(|yielder, ()| measure(|| around(&mut || yielder.suspend(()))).1);
    assert!(matches!(coroutine.resume(()), CoroutineResult::Yield(())));
    coroutine
}

fn finish<T>(coroutine: &mut Coroutine<(), (), T>) -> T {
    coroutine.resume(()).as_return().unwrap()
}

#[track_caller]
fn assert_still_recording() {
    let profile = profile_of(|| around(&mut || ()));
    assert_eq!(only(&profile, "black_box(Box::new(turn));").allocs(), Some(600));
}

#[test]
fn a_measure_may_end_while_a_body_that_began_in_it_runs_on() {
    let mut coroutine = measuring();
    around(&mut || assert!(!finish(&mut coroutine).is_empty()));
    assert_still_recording();
}

#[test]
fn measures_may_end_in_the_order_in_which_they_began() {
    let (mut first, mut second) = (measuring(), measuring());
    for coroutine in [&mut first, &mut second] {
        assert_eq!(only(&finish(coroutine), "black_box(Box::new(turn));").calls(), 600);
    }
    assert_still_recording();
}

#[test]
fn a_body_may_be_suspended_until_after_its_measure() {
    let mut coroutine = Coroutine::new(|yielder, ()| around(&mut || yielder.suspend(())));
    let _ = measure(|| coroutine.resume(()));
    finish(&mut coroutine);
    assert_still_recording();
}

#[test]
fn recording_goes_on_after_unrecorded_scopes_that_overlap() {
    let profile = profile_of(|| {
        let mut coroutine = Coroutine::new(|yielder, ()| unrecorded(|| yielder.suspend(())));
        coroutine.resume(());
        unrecorded(|| finish(&mut coroutine));
        around(&mut || ());
    });
    assert_eq!(only(&profile, "around").calls(), 1);
}
