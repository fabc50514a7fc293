//! The allocations that a sampled run counts by call stack.

use timeit_profile::{Kind, Metric, Profile};

use crate::support::Sandbox;

/// Allocations, bytes and reallocations of the statements that begin so, over all call paths.
fn counts(profile: &Profile, start: &str) -> [u64; 3] {
    let rows = || profile.rows().filter(|row| row.kind() == Kind::Statement && row.text().starts_with(start));
    [Metric::Allocs, Metric::AllocBytes, Metric::Reallocs]
        .map(|metric| rows().map(|row| row.total(metric).unwrap()).sum())
}

#[test]
fn they_are_exact_on_all_threads_and_processes_whatever_the_allocator_and_profile() {
    let project = Sandbox::of("allocating");
    for flags in ["--profile dev", "--profile whole --features in-dependency"] {
        let (outcome, profile) = project.profile(&format!("run --sample {flags}"));
        outcome.never_says("warning").says("`--counts` adds calls");
        assert_eq!(counts(&profile, "black_box(vec![1u8"), [50_327, 5_032_700, 0], "{flags}");
        assert_eq!(counts(&profile, "grown.push"), [8, 8 * 2040, 8], "{flags}");
        assert_eq!(counts(&profile, "let held"), [20_000, 480_000, 0], "{flags}");
        assert_eq!(counts(&profile, r#"write!(f, "{}", black_box("the"#), [1, 14, 0], "{flags}");
        assert_eq!(counts(&profile, "black_box(Box::new([0u8; 55"), [1, 55, 0], "{flags}");
        assert!(profile.rows().all(|row| row.allocs().is_some() && !row.text().contains("timeit_counter")));
        let on_brief = profile
            .threads()
            .filter(|(name, _)| *name == "brief")
            .map(|(_, part)| counts(&part, "black_box(vec")[0]);
        assert_eq!(on_brief.sum::<u64>(), 50_000, "{flags}");
    }
}

#[test]
fn what_was_not_counted_is_absent() {
    let project = Sandbox::of("allocating");
    let (outcome, profile) = project.profile("run --sample --profile dev --features by-macro");
    outcome.says("warning: allocations are left out");
    assert_eq!(profile.total(Metric::Allocs), None);

    let (outcome, profile) = project.profile("run --no-allocs --profile dev");
    outcome.never_says("warning");
    assert_eq!(profile.total(Metric::Allocs), None);

    project.write("no-folder", "");
    let mut without_cache = project.command("run --sample --profile dev");
    let outcome = crate::support::Outcome::of(without_cache.env("XDG_CACHE_HOME", project.path("no-folder")));
    let outcome = outcome.ended_with(0).says("warning: sampling without allocations").says("XDG_CACHE_HOME");
    assert_eq!(outcome.saved(&project).total(Metric::Allocs), None);
}
