//! The profiled program behaves as it would have, and its run is reported and saved.

use std::fs::File;

use crate::support::{Outcome, Sandbox, calls, target};

#[test]
fn run_is_a_release_build_that_reports_to_stderr_and_is_saved() {
    let project = Sandbox::of("plain");
    project.timeit("show").ended_with(2).says("no run is saved");
    let (outcome, _) = project.profile("run");
    assert_eq!(outcome.stdout, "5\n");
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    outcome.says("`release` profile").says("13: words.push(own(word));");
    project.timeit("show --view source").ended_with(0).shows("/// Splits at spaces.");
    assert!(!target().join("release").exists());
}

#[test]
fn it_keeps_its_folder_arguments_input_and_exit_code() {
    let project = Sandbox::of("process").within("src");
    project.write("input", "typed\n");
    let mut command = project.command("run -q --view flat --profile dev -- echo --all 'a b' --");
    let outcome = Outcome::of(command.stdin(File::open(project.path("input")).unwrap())).ended_with(7);
    let (current, root) = (project.current.display(), project.root.display());
    assert_eq!(outcome.stdout, format!("{current}\n{root}\n[\"--all\", \"a b\", \"--\"]\nNone\ntyped\n"));
    assert_eq!(calls(&outcome.saved(&project), "main"), 1);
}

#[test]
fn panics_and_compiler_errors_have_the_original_places() {
    let project = Sandbox::of("process");
    let outcome = project.timeit("run --profile dev -- panic").ended_with(101).says("at src/main.rs:13:20:");
    assert_eq!(calls(&outcome.saved(&project), "main"), 1);
    project.replace("src/main.rs", "exit(7)", "exit(seven)");
    project.timeit("run --profile dev").ended_with(101).says("--> src/main.rs:11:27");
}

#[test]
fn test_binaries_are_merged_and_doctests_pass() {
    let project = Sandbox::of("harnesses");
    let (outcome, profile) = project.profile("test");
    assert_eq!(outcome.stdout.matches("test result: ok. 1 passed").count(), 3);
    assert_eq!(calls(&profile, "harnesses::sum"), 2);
    assert!(profile.find("runs_in_the_package").next().unwrap().allocs() > Some(0));
    assert_eq!(calls(&project.profile("test --doc").1, "sum += number;"), 3);
    project.timeit("test --lib no_such_test").ended_with(0).says("no selected function ran");
}

#[test]
fn a_benchmark_without_a_harness_counts_memory() {
    let (outcome, profile) = Sandbox::of("harnesses").profile("bench --bench sum");
    assert_eq!((&*outcome.stdout, calls(&profile, "sum += number;")), ("10\n", 5));
    assert!(profile.roots().next().unwrap().allocs().is_some());
}

#[test]
fn settings_govern_the_report_and_a_failed_file_loses_no_run() {
    let project = Sandbox::of("plain");
    let run = |name, value| Outcome::of(project.command("run --profile dev").env(name, value));
    run("TIMEIT_OUTPUT", "out.csv, out.svg").ended_with(0);
    assert!(project.read("out.csv").contains("plain::longest") && project.read("out.svg").contains("<svg"));
    run("TIMEIT_SORT", "speed").ended_with(2).says("TIMEIT_SORT: unknown sort");
    let outcome = run("TIMEIT_OUTPUT", "no/folder.txt").ended_with(2).says("cannot write no/folder.txt");
    assert_eq!(calls(&outcome.saved(&project), "main"), 1);
}
