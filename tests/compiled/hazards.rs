//! Wherever annotated code runs, the profiler does not hang, crash or abort its host.

use std::sync::LazyLock;

use timeit_core::Profile;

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
    for place in ["exit in reset", "exit in snapshot"] {
        for memory in ["counts", "origins", "counts"] {
            let run = HOST.run_or_kill(&[("HAZARD", place), ("TIMEIT_MEMORY", memory)]);
            let is_explained = run.stderr.contains("fn work(") || run.stderr.contains("signal handler");
            assert!(run.code == Some(7) && (is_explained || place == "exit in reset"), "{place}: {run:?}");
        }
    }
}

#[test]
fn exit_from_a_handler_that_interrupted_only_the_program_is_reported() {
    for place in ["exit in probes", "exit in malloc"] {
        let (run, profile) = HOST.profile(&[("HAZARD", place)]);
        assert!(run.code == Some(7) && calls(&profile, "black_box(round);") >= 1000, "{place}: {run:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_is_interrupted_reports_and_dies_of_its_signal() {
    use std::os::unix::process::ExitStatusExt;

    let start = |(place, signal)| {
        let file = format!("{place}.json");
        (HOST.command(&[("HAZARD", place), ("TIMEIT_OUTPUT", &file)]).spawn().unwrap(), signal, file)
    };
    for (mut child, signal, file) in [
        ("signal in malloc", 2),
        ("signal in recorder", 15),
        ("signal beside recorder", 15),
        ("signal in sleep", 15),
    ]
    .map(start)
    {
        assert_eq!(child.wait().unwrap().signal(), Some(signal), "{file}");
        assert!(calls(&Profile::load(HOST.path(&file)).unwrap(), "work") > 1, "{file}");
    }
    let asleep = Profile::load(HOST.path("signal in sleep.json")).unwrap();
    assert!(asleep.get(&["busy"]).unwrap().total(timeit_core::Metric::Blocked) > Some(0), "{asleep}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_stops_all_threads_and_ends_the_program_though_nobody_reads_the_report() {
    use std::os::unix::process::ExitStatusExt;

    let (_unread, stderr) = std::io::pipe().unwrap();
    let status = HOST.command(&[("HAZARD", "signal with full stderr")]).stderr(stderr).status().unwrap();
    assert_eq!(status.signal(), Some(15));
}

#[test]
fn a_handler_of_the_programs_own_keeps_it_alive() {
    let run = HOST.run_or_kill(&[("HAZARD", "own handler")]);
    assert!(run.code == Some(0) && run.stderr.matches("measured in").count() == 1, "{run:?}");
}

#[test]
fn a_main_that_blocks_all_signals_is_reported() {
    for _ in 0..3 {
        let run = HOST.run_or_kill(&[("HAZARD", "signals blocked"), ("MALLOC_ARENA_MAX", "1")]);
        assert!(run.code == Some(0) && run.stderr.contains("fn work("), "{run:?}");
    }
}

#[test]
fn rows_may_run_for_the_first_time_in_a_signal_handler() {
    let run = HOST.run_or_kill(&[("HAZARD", "rows in handlers"), ("TIMEIT_OUTPUT", "handlers.json")]);
    assert_eq!(run.code, Some(0), "{run:?}");
    assert!(calls(&Profile::load(HOST.path("handlers.json")).unwrap(), "black_box(round);") > 30_000);
}

#[test]
fn the_heap_gives_back_its_pages_as_it_does_untimed() {
    let faults = |switch| -> u64 {
        let settings =
            [("HAZARD", "heap"), ("TIMEIT", switch), ("TIMEIT_OUTPUT", "heap.json"), ("TIMEIT_EVERY", "1ms")];
        HOST.run(&settings).stdout.trim().parse().unwrap()
    };
    let (timed, untimed) = (faults("on"), faults("off"));
    assert!(untimed > 50 && timed > untimed / 2, "{timed} page faults, against {untimed}");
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
