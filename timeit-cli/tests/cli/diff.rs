//! `diff` and its gate.

use crate::support::{row, sample, saved, with_sample};

fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn shifted_lines_match() {
    let sandbox = with_sample();
    sandbox.write("moved.json", sample(10, 70));
    sandbox.timeit("diff app.json moved.json --fail-on time=0").ended_with(0).shows("No row changed.");
    sandbox.write("slower.json", sample(10, 84));
    let lines = words(&sandbox.timeit("diff app.json slower.json").ended_with(0).stdout);
    assert_eq!(lines[1], "time 100ms 114ms +14.0ms +14.0%");
    assert_eq!(lines[6..], ["70.0ms 84.0ms +14.0ms +20.0% +14.0KiB +14 1 app.rs:16 app::solve step();"]);
}

#[test]
fn an_edited_line_is_removed_and_added_but_a_function_outlives_its_signature() {
    let sandbox = with_sample();
    sandbox.write(
        "new.json",
        sample(0, 70).replace("load()", "fetch(\\u001b[2J)").replace("fn solve()", "fn solve(n: u8)"),
    );
    let outcome = sandbox.timeit("diff app.json new.json").shows("(removed) app.rs:2  app::main  load();");
    let stdout = outcome.shows("(added) app.rs:2  app::main  fetch(\\u{1b}[2J);").stdout;
    assert!(!stdout.contains("fn solve") && !stdout.contains('\u{1b}'), "{stdout}");
}

#[test]
fn the_gate_fails_only_on_growth_past_the_limit() {
    let sandbox = with_sample();
    sandbox.write("new.json", sample(0, 80));
    for (flags, code) in [
        ("time=10%,alloc=10KiB,alloc-count=10", 0),
        ("time=9%", 1),
        ("time=9.9ms", 1),
        ("time=50% --fail-on alloc=10239", 1),
        ("alloc-count=9", 1),
        ("time=10% --focus solve", 1),
        ("time=0 --focus load", 0),
        ("time=10", 2),
    ] {
        sandbox.timeit(&format!("diff app.json new.json --fail-on {flags}")).ended_with(code);
    }
    sandbox.timeit("diff new.json app.json --fail-on time=0").ended_with(0);
    sandbox.timeit("diff app.json new.json --fail-on alloc=0").says("alloc changed by +10.0KiB (+10.0%)");
}

#[test]
fn what_was_not_measured_passes_no_gate() {
    let sandbox = with_sample();
    sandbox.write("bare.json", sample(0, 70).replace("alloc", "unknown"));
    sandbox.timeit("diff app.json bare.json --fail-on time=0").ended_with(0);
    sandbox
        .timeit("diff app.json bare.json --fail-on alloc=5%")
        .ended_with(2)
        .says("bare.json counted no memory");
    sandbox.write("empty.json", saved(Vec::new()));
    sandbox.timeit("diff app.json empty.json --fail-on time=0").ended_with(2).says("empty.json has no rows");
}

#[test]
fn a_long_list_keeps_the_largest_changes() {
    let sandbox = with_sample();
    let rows = |scale| {
        (1..=40).map(|line| row(None, "f", line, &format!("line{line};"), u64::from(line) * scale)).collect()
    };
    sandbox.write("old.json", saved(rows(1)));
    sandbox.write("new.json", saved(rows(2)));
    let stdout = sandbox.timeit("diff old.json new.json").shows("Left out: 10 smaller changes").stdout;
    assert!(stdout.contains("line11;") && !stdout.contains("line10;"), "{stdout}");
    sandbox.timeit("diff old.json new.json --all").shows("line1;");
}
