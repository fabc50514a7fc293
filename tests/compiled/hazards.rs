//! Wherever annotated code runs, the profiler does not hang, crash or abort its host.

use std::sync::LazyLock;

use crate::toolchain::{OPTIMISED, OPTIMISED_WITHOUT_ALLOCATOR, Program, calls, fixture};

static HOST: LazyLock<Program> =
    LazyLock::new(|| OPTIMISED.compile_with("rustc", &fixture("hosts/hazards.rs"), &["-O"]));

#[test]
fn annotated_code_may_run_under_the_allocators_own_lock() {
    let host = OPTIMISED_WITHOUT_ALLOCATOR.compile(&fixture("hosts/locked_allocator.rs"));
    let usual = host.run_or_kill(&[("TIMEIT_SORT", "bogus")]);
    assert!(usual.code == Some(0) && usual.stderr.contains("fn note("), "{usual:?}");
    let exiting = host.run_or_kill(&[("EXIT", "1"), ("TIMEIT_OUTPUT", "p.json"), ("TIMEIT_EVERY", "1ms")]);
    assert!(exiting.code == Some(3) && exiting.stderr.contains("allocator was locked"), "{exiting:?}");
}

#[test]
fn exit_from_a_signal_handler_keeps_its_code_and_reports_or_says_why_not() {
    for place in ["exit in malloc", "exit in reset", "exit in snapshot"] {
        for memory in ["counts", "origins", "counts"] {
            let run = HOST.run_or_kill(&[("HAZARD", place), ("TIMEIT_MEMORY", memory)]);
            let is_explained = run.stderr.contains("fn work(") || run.stderr.contains("signal handler");
            assert!(run.code == Some(7) && (is_explained || place == "exit in reset"), "{place}: {run:?}");
        }
    }
}

#[test]
fn exit_from_a_handler_that_interrupted_only_the_program_is_reported() {
    let (run, profile) = HOST.profile(&[("HAZARD", "exit in probes")]);
    assert!(run.code == Some(7) && calls(&profile, "work") > 1, "{run:?}");
}

#[test]
fn with_memory_full_it_records_less_and_says_so() {
    let run = HOST.run_or_kill(&[("HAZARD", "memory")]);
    assert!(run.code == Some(0) && run.stdout.contains("not enough memory"), "{run:?}");
    assert!(run.stderr.contains("memory"), "{run:?}");
}

#[test]
fn a_fork_may_come_during_any_first_use() {
    assert_eq!(HOST.run_or_kill(&[("HAZARD", "fork")]).code, Some(0));
}

#[test]
fn a_threads_first_probe_may_be_in_its_last_destructor() {
    let (run, profile) = HOST.profile(&[("HAZARD", "late")]);
    assert_eq!((run.code, run.stderr.as_str(), calls(&profile, "black_box(round);")), (Some(0), "", 3));
    assert_eq!(profile.threads().map(|thread| thread.0).collect::<Vec<_>>(), ["late"]);
}
