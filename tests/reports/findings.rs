//! Each finding is raised by its fault, and not by a similar healthy program or one where it matters little.

use serde_json::{Value, json};
use timeit_core::{Column, View};

use crate::{MS, detailed, opened, stall, words};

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
fn with_probes_a_wait_gets_no_finding_and_a_list_of_its_own_whatever_its_words() {
    for text in ["let jobs = queue.lock();", "worker.join();", "for job in jobs"] {
        let file = program(text, json!({"blocked_ns": 99 * MS, "preempted_ns": 0}), 50);
        let report = words(opened(&file).table().view(View::Hot).columns([Column::SelfShare]));
        let expected = ["Lines that compute %self", "fn main() app.rs:1 98%", "", "Lines that wait %self"];
        assert_eq!(
            (&report[2..6], &report[6]),
            (&expected.map(String::from)[..], &format!("{text} app.rs:2 100%"))
        );
        let brief = words(opened(&file).table().brief(true));
        assert_eq!(brief[1], "Hottest line: app.rs:1 (98% of the processor time) fn main()");
        assert_eq!(brief[2], format!("Most waiting: app.rs:2 (100% of the blocked time) {text}"));
        assert_eq!(findings(&file), [""; 0]);
    }
}

#[test]
fn the_header_says_if_the_hottest_line_rests_on_few_samples() {
    let is_doubted = |samples: u64| {
        let fields = json!({"sampled": true, "samples": samples});
        let file = detailed(&[(0, "fn main()", 1, 1, 0), (1, "step();", 2000, 3, 0)], &[(1, fields)]);
        words(opened(&file).table().brief(true))[1].contains("(75% of the time, from few samples)")
    };
    assert_eq!([3, 30].map(is_doubted), [true, false]);
}

#[test]
fn preemption_makes_no_line_hot_and_the_header_names_it_unless_the_sampler_caused_it() {
    let report = |preempted: u64, sampler: u64| {
        let mut file = program("step();", json!({"blocked_ns": 0, "preempted_ns": preempted * MS}), 30);
        file["sampler_ns"] = (sampler * MS).into();
        opened(&file).table().brief(true).to_string()
    };
    let busy = report(90, 0);
    assert!(
        busy.contains("machine was busy") && busy.contains("Hottest line: app.rs:1 (75% of the time)"),
        "{busy}"
    );
    assert!(
        !report(12, 0).contains("busy")
            && !report(90, 80).contains("busy")
            && report(90, 80).contains("sampler itself")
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
        "app.rs:2 `hash(password)` held an async worker for 40.0ms: move the computing that it does without yielding to `spawn_blocking`. Fixing it saves at most 40.0ms.",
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
    assert_eq!([25, 70].map(blocked_in_all), [1, 0], "in a file that has no figure for preemption");
    let mut file = program("render(page);", json!({"blocked_ns": 0, "preempted_ns": 21 * MS}), 50);
    file["stalls"] = json!([stall(&file, 1, 22, true)]);
    (file["stalls"][0]["blocked_ns"], file["stalls"][0]["preempted_ns"]) = (0.into(), (21 * MS).into());
    assert_eq!(findings(&file), [""; 0]);
}

#[test]
fn a_function_has_a_slow_tail() {
    let tailed = |slow: u64, rest| {
        let histogram = json!({"max_ns": slow, "buckets": [[50_176, 1960], [slow, 40]]});
        program("fn handle()", json!({"histogram": histogram}), rest)
    };
    assert_only_first_raises(
        &[tailed(2_007_040, 50), tailed(100_000, 50), tailed(2_007_040, 50_000)],
        "app.rs:2 `fn handle()` has a p99 of 2.00ms, 39 times its median of 50.2µs: no single line has the time of the slow calls. Fixing it saves at most 77.9ms.",
        "p99",
    );
    let mut preempted = tailed(2_007_040, 50);
    (0..2).for_each(|row| preempted["sections"][row]["preempted_ns"] = (76 * MS).into());
    assert_eq!(findings(&preempted), [""; 0]);
}

#[test]
fn a_line_reallocates_at_most_calls() {
    let growing = |reallocs: u64, rest| {
        let fields = json!({"allocs": reallocs, "reallocs": reallocs, "alloc_bytes": reallocs << 16});
        program("text.reserve_exact(1);", fields, rest)
    };
    assert_only_first_raises(
        &[growing(2000, 50), growing(11, 50), growing(2000, 50_000)],
        "app.rs:2 `text.reserve_exact(1)` reallocates 2,000 times in 2,000 calls, in 67% of the processor time: reserve the room once, as `with_capacity` does. Fixing it saves at most 100ms.",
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
        "app.rs:2 `check(&name.to_string())` makes 450,000 temporary allocations, in 67% of the processor time: borrow, or reuse a buffer. Fixing it saves at most 100ms.",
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
            "app.rs:2 `log.push(entry)` holds 90% of the live memory: if it keeps growing, free or bound it. Fixing it saves at most 9.00MiB."
        ]
    );
    assert!(holding(9 << 10, 0).is_empty() && holding(9 << 20, 90 << 20).is_empty());
}

#[test]
fn there_are_at_most_five_and_each_cause_gets_its_turn() {
    let texts: Vec<_> = (0..9).map(|index| format!("step({index});")).collect();
    let rows: Vec<_> = texts.iter().map(|text| (0, text.as_str(), 2000, 100, 100_000)).collect();
    let fields = |index| {
        if index % 2 == 0 { json!({"reallocs": 1_000_000}) } else { json!({"temporaries": 1_000_000}) }
    };
    let mut file = detailed(&rows, &(0..9).map(|index| (index, fields(index))).collect::<Vec<_>>());
    file["stalls"] = (0..9).map(|index| stall(&file, index, 30, true)).collect();
    let found = findings(&file);
    let count = |word| found.iter().filter(|text| text.contains(word)).count();
    assert_eq!(["async worker", "reallocates", "temporary"].map(count), [2, 2, 1]);
}
