//! What is fused in optimised code, what is not, and where the time goes.

use std::sync::LazyLock;
use std::time::Duration;

use timeit_core::{Metric, Profile, Row};

use crate::toolchain::{OPTIMISED, Program, calls, fixture};

static HOST: LazyLock<Program> =
    LazyLock::new(|| OPTIMISED.compile_with("rustc", &fixture("hosts/fused.rs"), &["-O", "--emit=asm,link"]));
static PROFILE: LazyLock<Profile> = LazyLock::new(|| HOST.profile(&[]).1);

#[track_caller]
fn check(case: &str, text: &str, check: impl FnOnce(Row<'_>)) {
    let part = PROFILE.find(case).next().unwrap().subtree();
    check(part.find(text).next().unwrap_or_else(|| panic!("{text}\n{part}")));
}

#[test]
fn a_long_loop_is_fused_on_its_only_entry_and_a_short_one_is_not() {
    let line = "mixed ^= round.wrapping_mul(round);";
    check("once", line, |row| {
        assert_eq!((row.is_fused(), row.calls(), row.time()), (true, 2_000_000, Duration::ZERO));
        assert!(row.parent().is_some_and(|repeat| !repeat.is_fused() && repeat.self_time() > Duration::ZERO));
    });
    check("small", line, |row| assert!(!row.is_fused() && row.time() > Duration::ZERO));
    check("guard", "sum ^= round;", |row| assert_eq!((row.is_fused(), row.calls()), (true, 3_000_000)));
}

#[test]
fn what_only_looks_like_arithmetic_keeps_its_time_allocations_and_callees() {
    let line = "*costly += doubled;";
    check("allocates", line, |row| assert_eq!((row.is_fused(), row.allocs()), (false, Some(30_000))));
    check("spins", line, |row| assert!(!row.is_fused() && row.time() >= Duration::from_millis(90)));
    check("calls", line, |row| assert_eq!(calls(&row.subtree(), "callee"), 30_000));
    check("rarely", "*costly += round;", |row| assert_eq!(row.allocs(), Some(6)));
}

#[test]
fn a_fused_loop_that_starts_to_allocate_gets_its_probes_back() {
    check("late", "*costly += doubled;", |row| {
        // It keeps the time that probes measured, and its mark says that there is more.
        assert_eq!((row.is_fused(), row.calls(), row.time() > Duration::ZERO), (true, 2_000_000, true));
        assert!(row.allocs() >= Some(999_000) && row.parent().unwrap().allocs() == Some(1_000_000));
    });
}

#[test]
fn a_cheap_line_that_allocates_is_sampled_and_its_counts_stay_exact() {
    for (line, expected) in [
        ("let boxed = black_box(Box::new(turn));", [1, 8, 0, 0]),
        ("black_box(Box::new([*boxed; 2]));", [1, 16, 1, 16]),
        ("} drop boxed", [0, 0, 1, 8]),
    ] {
        check("churns", line, |row| {
            assert!(row.is_sampled() && !row.is_fused(), "{line}");
            let counts = [Metric::Allocs, Metric::AllocBytes, Metric::Frees, Metric::FreedBytes];
            assert_eq!(counts.map(|count| row.total(count)), expected.map(|each| Some(200_000 * each)));
        });
    }
}

#[test]
fn an_accessor_is_fused_into_its_caller_unless_it_does_more() {
    check("tiny", "side", |row| assert_eq!((row.is_fused(), row.calls()), (true, 100_000)));
    check("tiny", "length", |row| assert_eq!((row.is_fused(), row.allocs()), (false, Some(100_000))));
}

#[test]
fn a_line_may_call_more_accessors_than_it_can_remember() {
    for name in ["one", "two", "three", "four", "five", "six"] {
        check("many", name, |row| assert_eq!((row.is_fused(), row.calls()), (true, 100_000), "{name}"));
    }
}

#[test]
fn work_that_touches_no_memory_comes_before_the_probe_that_ends_its_function() {
    let assembly = std::fs::read_to_string(HOST.path("main.s")).unwrap();
    let mut code = assembly.lines().skip_while(|line| !(line.contains("4pure") && line.ends_with(':')));
    let first = code.find(|line| line.contains("cos") || line.contains("exit_"));
    assert!(first.is_some_and(|line| line.contains("cos")), "{first:?}");
}

#[test]
fn a_loop_that_is_still_fused_at_exit_has_its_time_and_calls_so_far() {
    check("endless", "for round in 0..rounds", |repeat| {
        assert!(repeat.self_time() == repeat.time() && repeat.time() > Duration::ZERO);
        assert!(repeat.children().all(|row| row.is_fused() && row.calls() > 5_000_000));
    });
}

#[test]
fn a_loop_that_probes_hardly_slow_keeps_its_lines() {
    check("costly", "sum += scaled.powf(1.7).exp().ln().sin();", |row| {
        assert_eq!((row.is_fused(), row.calls(), row.time() > Duration::ZERO), (false, 200_000, true));
    });
}

#[test]
fn a_line_that_ran_only_without_probes_is_marked() {
    check("turns slow", "*costly += round;", |row| {
        assert_eq!(row.calls(), 1000);
        assert!(row.is_fused() || row.time() >= Duration::from_millis(4));
    });
}

#[test]
fn counters_of_one_byte_lose_nothing() {
    for (text, calls) in [("continue;", 100_001), ("*byte - 32", 200_002), ("*byte", 100_001)] {
        check("bytes", text, |row| assert_eq!((row.is_fused(), row.calls()), (true, calls), "{text}"));
    }
}

#[test]
fn an_iterator_that_disables_the_timer_or_waits_for_good_finds_exact_counts() {
    for (case, items) in [("paused", 80_000), ("worker", 100_000)] {
        check(case, "sum ^= round;", |row| assert_eq!((row.is_fused(), row.calls()), (true, 1_000_001)));
        check(case, "sum += item;", |row| assert_eq!((row.is_fused(), row.calls()), (false, items)));
    }
    check("paused accessor", "side", |row| assert_eq!((row.is_fused(), row.calls()), (true, 80_000)));
}

#[test]
fn only_fully_optimised_code_pays_for_fusing() {
    let source = "#[timeit_core::timeit_all]\nfn main() { for turn in 0..9 { _ = turn * 2; } }";
    let has_nest = |level| {
        let program = OPTIMISED.compile_with("rustc", source, &[level, "--emit=mir"]);
        std::fs::read_to_string(program.path("main.mir")).unwrap().contains("NestExit")
    };
    assert_eq!(["-Copt-level=0", "-Copt-level=3"].map(has_nest), [false, true]);
}
