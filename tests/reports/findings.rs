//! Each finding is raised by its fault, and not by a similar healthy program or one where it matters little.

use serde_json::{Value, json};

use crate::{MS, detailed, opened, stall};

/// A program of one line that runs 2,000 times in 100 ms, and of `rest` ms of other work.
fn program(text: &str, fields: Value, rest: u64) -> Value {
    detailed(&[(0, "fn main()", 1, rest, 0), (1, text, 2000, 100, 0)], &[(1, fields)])
}

fn findings(file: &Value) -> Vec<String> {
    let report = opened(file).to_string();
    report.lines().filter_map(|line| line.strip_prefix("- ")).map(String::from).collect()
}

#[track_caller]
fn assert_only_first_raises(programs: &[Value], expected: &str, column: &str) {
    let has_column = |file| {
        opened(file).to_string().lines().any(|line| line.starts_with("Section") && line.contains(column))
    };
    assert_eq!(findings(&programs[0]), [expected]);
    assert!(has_column(&programs[0]));
    for healthy in &programs[1..] {
        assert_eq!(findings(healthy), [""; 0], "{healthy}");
    }
    assert!(!has_column(&programs[1]));
}

#[test]
fn a_line_is_blocked() {
    let blocked = |text, millis: u64, rest| program(text, json!({"blocked_ns": millis * MS}), rest);
    let lock = "let jobs = queue.lock();";
    assert_only_first_raises(
        &[
            blocked(lock, 95, 50),
            blocked(lock, 40, 50),
            blocked(lock, 95, 50_000),
            blocked("worker.join();", 99, 50),
        ],
        "app.rs:2 `let jobs = queue.lock()` is blocked for 95% of its time (95.0ms): hold the lock for less time, or split it.",
        "blocked",
    );
}

#[test]
fn a_line_held_an_async_worker() {
    let stalled = |millis, is_in_poll, rest| {
        let mut file = program("hash(password);", json!({"longest_ns": millis * MS}), rest);
        file["stalls"] = json!([stall(&file, 1, millis, is_in_poll)]);
        file
    };
    assert_only_first_raises(
        &[stalled(40, true, 50), stalled(2, true, 50), stalled(40, false, 50), stalled(40, true, 50_000)],
        "app.rs:2 `hash(password)` held an async worker for 40.0ms: use an async call, or move it to `spawn_blocking`.",
        "longest",
    );
}

#[test]
fn a_poll_that_a_busy_machine_made_long_is_no_finding() {
    let blocked_in_all = |millis: u64| {
        let mut file = program("render(page);", json!({"blocked_ns": millis * MS}), 50);
        file["stalls"] = json!([stall(&file, 1, 22, true)]);
        file["stalls"][0]["blocked_ns"] = (21 * MS).into();
        findings(&file).len()
    };
    assert_eq!([25, 70].map(blocked_in_all), [1, 0]);
}

#[test]
fn a_function_has_a_slow_tail() {
    let tailed = |slow: u64, rest| {
        let histogram = json!({"max_ns": slow, "buckets": [[50_176, 1960], [slow, 40]]});
        program("fn handle()", json!({"histogram": histogram}), rest)
    };
    assert_only_first_raises(
        &[tailed(2_007_040, 50), tailed(100_000, 50), tailed(2_007_040, 50_000)],
        "app.rs:2 `fn handle()` has a p99 of 2.00ms, 39 times its median of 50.2µs: the `stalls` view shows the slow runs.",
        "p99",
    );
}

#[test]
fn a_line_reallocates_at_most_calls() {
    let growing = |reallocs: u64, rest| {
        let fields = json!({"allocs": reallocs, "reallocs": reallocs, "alloc_bytes": reallocs << 16});
        program("text.reserve_exact(1);", fields, rest)
    };
    assert_only_first_raises(
        &[growing(2000, 50), growing(11, 50), growing(2000, 50_000)],
        "app.rs:2 `text.reserve_exact(1)` reallocates 2,000 times in 2,000 calls: reserve the room once, as `with_capacity` does.",
        "reallocs",
    );
}

#[test]
fn most_of_a_lines_allocations_are_temporary() {
    let copying = |temporaries: u64, rest| {
        program("check(&name.to_string());", json!({"allocs": 500_000, "temporaries": temporaries}), rest)
    };
    assert_only_first_raises(
        &[copying(450_000, 50), copying(100_000, 50), copying(450_000, 50_000)],
        "app.rs:2 `check(&name.to_string())` makes 450,000 temporary allocations, 90% of its own: borrow, or reuse a buffer.",
        "temporaries",
    );
}

#[test]
fn a_line_holds_most_of_the_live_memory() {
    let holding = |live: u64, untimed: u64| {
        let mut file = program("log.push(entry);", json!({"live_bytes": live, "peak_bytes": 9 << 20}), 50);
        file["untimed_live_bytes"] = untimed.into();
        findings(&file)
    };
    assert_eq!(
        holding(9 << 20, 1 << 20),
        [
            "app.rs:2 `log.push(entry)` holds 90% of the live memory (9.00MiB): if it keeps growing, free or bound it."
        ]
    );
    assert!(holding(9 << 10, 0).is_empty() && holding(9 << 20, 90 << 20).is_empty());
}

#[test]
fn there_are_at_most_five_and_each_cause_gets_its_turn() {
    let texts: Vec<_> = (0..9).map(|index| format!("step({index});")).collect();
    let rows: Vec<_> = texts.iter().map(|text| (0, text.as_str(), 2000, 100, 100_000)).collect();
    let fields = json!({"blocked_ns": 90 * MS, "reallocs": 100_000, "temporaries": 100_000});
    let found = findings(&detailed(&rows, &(0..9).map(|index| (index, fields.clone())).collect::<Vec<_>>()));
    let count = |word| found.iter().filter(|text| text.contains(word)).count();
    assert_eq!(["blocked", "reallocates", "temporary"].map(count), [2, 2, 1]);
}
