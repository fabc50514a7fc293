//! The command line means what it does to Cargo.

use crate::support::{Outcome, RUN, Sandbox, calls};

const ECHO: &str = r#"fn main() { print!("{:?}", std::env::args().skip(1).collect::<Vec<_>>()) }"#;

#[test]
fn all_from_the_programs_first_word_on_is_the_programs() {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", ECHO);
    project.write("notes.txt", "mine");
    for words in ["convert -o notes.txt --all", "convert -- -h", "- --release", "-- --help -- a", "'' -q"] {
        let plain = Outcome::of(&mut project.program("cargo", &format!("run -q --target-dir plain {words}")));
        assert_eq!(
            project.profile(&format!("{RUN} {words}")).0.stdout,
            plain.ended_with(0).stdout,
            "{words}"
        );
    }
}

#[test]
fn short_flags_may_be_joined() {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", ECHO);
    let outcome = project.timeit("run -qrpapp -j1 -oout.csv word").ended_with(0).never_says("Finished");
    assert_eq!(outcome.stdout, r#"["word"]"#);
    assert!(project.read("out.csv").contains("app::main"));
}

#[test]
fn all_hints_at_workspace_where_that_differs() {
    let project = Sandbox::building();
    project.package(".", "[workspace]\nmembers = ['other']", "lib.rs", "#[test] fn here() {}");
    project.package("other", "", "lib.rs", "#[test] fn there() {}");
    let (outcome, profile) = project.profile("test --lib --all");
    outcome.says("add --workspace");
    assert_eq!((calls(&profile, "here"), calls(&profile, "there")), (1, 0));
    let (outcome, profile) = project.profile("test --lib --all --workspace");
    outcome.never_says("add --workspace");
    assert_eq!(calls(&profile, "there"), 1);
}

#[test]
fn list_refuses_what_it_would_ignore() {
    Sandbox::of("plain").timeit("list --fns main").ended_with(2).says("unexpected argument \"--fns\"");
}

#[test]
fn criterion_is_given_a_folder_of_its_own() {
    let project = Sandbox::building();
    project.package(".", "[[bench]]\nname = 'a'\nharness = false", "lib.rs", "");
    project.write("benches/a.rs", r#"fn main() { print!("{}", std::env::var("CRITERION_HOME").unwrap()) }"#);
    let mut bench = project.command("bench --bench a --profile dev");
    let folder = Outcome::of(bench.env("CRITERION_HOME", "theirs")).ended_with(0).stdout;
    assert!(folder.ends_with("timeit/probes/criterion"), "{folder}");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_runs_each_test_in_a_process_and_they_are_merged() {
    let project = Sandbox::of("harnesses");
    let (outcome, profile) = project.profile("nextest");
    outcome.says("2 tests run: 2 passed").never_says("warning");
    assert_eq!(calls(&profile, "harnesses::sum"), 2);
    assert_eq!(calls(&project.profile("nextest run -E 'test(unit)' --depth 0").1, "harnesses::sum"), 1);
}
