//! `diff` and its gate.

use serde_json::{Value, json};

use crate::support::{row, sample, saved, with_sample, words};

#[test]
fn shifted_lines_match() {
    let sandbox = with_sample();
    sandbox.write("moved.json", sample(10, 70));
    sandbox.timeit("diff app.json moved.json --fail-on time=0").ended_with(0).shows("No row changed.");
    sandbox.write("slower.json", sample(10, 84));
    let lines = words(&sandbox.timeit("diff app.json slower.json").ended_with(0).stdout);
    assert_eq!(lines[2], "time 100ms 114ms +14.0ms +14.0%?");
    assert_eq!(
        lines[8..10],
        [
            "70.0ms 84.0ms +14.0ms +20.0%? +14.0KiB +14 1 70.0ms → 84.0ms cost more each time app.rs:16 app::solve step();",
            ""
        ]
    );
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
fn code_that_only_one_side_ran_is_neither_added_nor_removed_in_any_output() {
    let sandbox = with_sample();
    let profile = |hash: &str, texts: [&str; 2]| {
        let rows = texts.iter().map(|text| row(None, "f", if *text == "a();" { 1 } else { 2 }, text, 5));
        let mut profile: Value = serde_json::from_str(&saved(rows.collect())).unwrap();
        profile["files"] = json!([{"path": "app.rs", "hash": hash}]);
        profile.to_string()
    };
    sandbox.write("old.json", profile("1", ["a();", "rare();"]));
    for (hash, is_edited) in [("1", false), ("2", true)] {
        sandbox.write("new.json", profile(hash, ["a();", "usual();"]));
        sandbox.timeit("diff old.json new.json -o d.txt -o d.md -o d.html").ended_with(0);
        for text in ["d.txt", "d.md"].map(|name| sandbox.read(name)) {
            assert!(text.contains("rare()") && text.contains("usual()"), "{text}");
            assert_eq!([text.contains("(added)"), text.contains("(removed)")], [is_edited; 2], "{text}");
        }
        assert_eq!(sandbox.read("d.html").contains(r#""added":[],"removed":[]"#), !is_edited);
    }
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

/// `handle` runs `calls` times, and its line `copies` times in each. One copy is 1 ms and one allocation.
fn service(calls: u64, copies: u64) -> Vec<Value> {
    let all = calls * copies;
    let mut rows = vec![
        row(None, "app::main", 1, "fn main()", all),
        row(Some(0), "app::main", 2, "handle(request);", all),
        row(Some(1), "app::handle", 4, "fn handle()", all),
        row(Some(2), "app::handle", 5, "copy(<a | b>);", all),
        row(Some(0), "app::main", 3, "copy(once);", 0),
    ];
    [(1, calls), (2, calls), (3, all)]
        .into_iter()
        .for_each(|(index, calls)| rows[index]["calls"] = calls.into());
    rows
}

fn with_services() -> crate::support::Sandbox {
    let sandbox = with_sample();
    for (name, calls, copies) in [("old", 1000, 1), ("half", 500, 1), ("costly", 1000, 2), ("both", 500, 2)] {
        sandbox.write(&format!("{name}.json"), saved(service(calls, copies)));
    }
    sandbox
}

#[test]
fn per_compares_like_with_like() {
    let sandbox = with_services();
    let gate =
        |files: &str, per: &str| sandbox.timeit(&format!("diff {files} --per {per} --fail-on alloc-count=0"));
    gate("half.json old.json", "handle").ended_with(0).shows("No row changed.");
    for per in ["handle", "HAND", "app.rs:2", "app::handle --hide handle"] {
        gate("old.json both.json", per)
            .ended_with(1)
            .says("alloc-count changed by +1 (+100.0%) for each call of");
    }
    gate("old.json both.json", "nowhere").ended_with(2).says("old.json: no row matches --per");
    gate("old.json app.json", "handle").ended_with(2).says("app.json: no row matches --per");
    gate("old.json both.json", "copy")
        .ended_with(2)
        .says("several rows; name one, such as app.rs:5, app.rs:3");
}

#[test]
fn different_amounts_of_work_are_pointed_out_but_costlier_code_is_not() {
    let sandbox = with_services();
    sandbox.timeit("diff old.json both.json").shows("1,000 → 500 calls").shows("add --per app::handle");
    assert!(!sandbox.timeit("diff old.json costly.json").shows("1,000 → 2,000").stdout.contains("--per"));
}

#[test]
fn markdown_has_the_verdict_and_keeps_text_as_text() {
    let sandbox = with_services();
    assert_eq!(
        sandbox.timeit("diff old.json costly.json -o pr.md --fail-on alloc=5%").ended_with(1).stdout,
        ""
    );
    let page = sandbox.read("pr.md");
    assert!(
        page.starts_with("alloc changed by +0.98MiB (+100.0%), and the limit is 5%.\n\n| Total |"),
        "{page}"
    );
    assert!(
        page.contains(
            r"| 1,000 → 2,000 | 1.00KiB | ran more often | app.rs:5  app::handle  copy(\<a \| b\>); |"
        ),
        "{page}"
    );
    sandbox.timeit("diff old.json costly.json -o pr.csv").ended_with(2).says(".md");
}

/// Top-level rows, each with its text, its milliseconds and more fields.
fn lines(rows: &[(&str, u64, Value)]) -> String {
    let line = |(text, millis, fields): &(&str, u64, Value)| {
        let mut line = row(None, "f", 1, text, *millis);
        line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        line
    };
    saved(rows.iter().map(line).collect())
}

#[test]
fn a_change_within_sampling_noise_is_marked_and_does_not_lead() {
    let sandbox = with_sample();
    let profile = |noisy, sure, calls| {
        let sampled = |samples| json!({"sampled": true, "samples": samples});
        let fused = json!({"fused": true, "samples": 0, "calls": calls});
        lines(&[("noisy();", noisy, sampled(25)), ("sure();", sure, sampled(9000)), ("x += 1;", 0, fused)])
    };
    sandbox.write("old.json", profile(100, 20, 5));
    sandbox.write("new.json", profile(130, 25, 6));
    let lines = words(&sandbox.timeit("diff old.json new.json").shows("~ within sampling noise").stdout);
    assert!(
        lines[8].starts_with("20.0ms 25.0ms +5.00ms") && lines[9].starts_with("100ms 130ms ~+30.0ms"),
        "{lines:#?}"
    );
    assert_eq!(lines[10], "fused fused fused 0 0 5 → 6 fused ran more often app.rs:1 f x += 1;");
}

#[test]
fn two_saves_show_the_line_whose_live_memory_grows() {
    let sandbox = with_sample();
    let save = |millis, kept: u64| {
        lines(&[
            ("parse();", millis, json!({"live_bytes": 64})),
            ("keep();", 1, json!({"live_bytes": kept << 20})),
        ])
    };
    sandbox.write("early.json", save(10, 1));
    sandbox.write("late.json", save(90, 9));
    let outcome = sandbox.timeit("diff early.json late.json --fail-on live=1MiB").ended_with(1);
    assert!(words(&outcome.says("live changed by +8.00MiB").stdout)[9].ends_with("keep();"));
    sandbox.timeit("diff early.json late.json --fail-on live=8MiB --sort allocs").ended_with(0);
    sandbox.timeit("diff early.json app.json --sort live").ended_with(2).says("TIMEIT_MEMORY=origins");
}

#[test]
fn sampled_profiles_compare_by_the_users_lines_and_other_methods_get_a_warning() {
    let sandbox = with_sample();
    let sampled = |millis: u64| {
        let figures = |kind, text, parent: Option<u8>| {
            json!({"parent": parent, "kind": kind, "function": "f", "file": "app.rs", "line": 1, "text": text,
                   "time_ns": millis * 1_000_000, "samples": millis})
        };
        let rows = [figures("statement", "v.sort();", None), figures("native", "quicksort", Some(0))];
        json!({"format": "timeit-profile", "version": 2, "method": "sampling", "sections": rows}).to_string()
    };
    sandbox.write("old.json", sampled(1000));
    sandbox.write("new.json", sampled(2000));
    let outcome = sandbox.timeit("diff old.json new.json").ended_with(0);
    assert_eq!(
        (&words(&outcome.stdout)[4..6], &*outcome.stderr),
        (&["1.00s 2.00s +1.00s +100.0%? app.rs:1 f v.sort();".into(), String::new()][..], "")
    );
    sandbox.timeit("diff old.json new.json --per sort").ended_with(2).says("--counts");
    for command in ["diff", "merge"] {
        let outcome = sandbox.timeit(&format!("{command} app.json new.json")).ended_with(0);
        outcome.says("warning: app.json has the method `probes` and new.json `sampling`");
    }
    sandbox.timeit("show new.json -o a.svg -o a.pprof -o a.csv -o a.md -o a.folded -o a.html").ended_with(0);
}

#[test]
fn steps_and_the_wall_time_are_limited_and_need_their_measurements() {
    let sandbox = with_services();
    sandbox.write(
        "slow.json",
        sandbox.read("old.json").replace("1000000000,", "1200000000,").replace("1000000000}", "1200000000}"),
    );
    sandbox
        .timeit("diff old.json slow.json --fail-on wall=19% --fail-on steps=0")
        .ended_with(1)
        .says("wall changed by +200ms");
    sandbox.timeit("diff old.json slow.json --fail-on wall=5% --focus handle").ended_with(2).says("--focus");
    sandbox.timeit("diff old.json costly.json --fail-on steps=1000").ended_with(0).never_says("chance");
    let outcome = sandbox.timeit("diff old.json costly.json --fail-on steps=999").ended_with(1);
    assert!(words(&outcome.stdout).contains(&"steps 2,001 3,001 +1,000 +50.0%".into()), "{}", outcome.stdout);
    sandbox.write("bare.json", saved(vec![row(None, "f", 1, "fn f()", 1)]));
    sandbox
        .timeit("diff old.json bare.json --fail-on steps=0")
        .ended_with(2)
        .says("bare.json counted no statements");
}

#[test]
fn a_change_in_time_is_never_certain_and_a_busier_machine_is_named() {
    let sandbox = with_sample();
    for (name, preempted) in [("calm", 0), ("busy", 60)] {
        let parts = json!({"blocked_ns": 0, "preempted_ns": preempted * 1_000_000});
        sandbox.write(
            &format!("{name}.json"),
            lines(&[("work();", 40 + preempted, parts)]).replace(r#""version":1"#, r#""version":3"#),
        );
    }
    let outcome =
        sandbox.timeit("diff calm.json busy.json").shows("+150.0%?").shows("cargo timeit compare REV");
    outcome.says("busy.json met a busier machine").says("60% of the time");
    sandbox.timeit("diff busy.json calm.json -o a.html -o a.md").says("busy.json met a busier machine");
    assert!(["a.html", "a.md"].iter().all(|file| sandbox.read(file).contains("cargo timeit compare REV")));
    assert!(!sandbox.timeit("diff busy.json busy.json").never_says("busier").stdout.contains('?'));
}

#[test]
fn a_counted_line_says_whether_it_ran_more_often_or_cost_more_each_time() {
    let sandbox = with_sample();
    let profile = |figures: [(u64, u64); 4]| {
        let texts = ["a();", "b();", "c();", "d();"].into_iter().zip(figures);
        lines(&Vec::from_iter(texts.map(|(text, (millis, calls))| (text, millis, json!({"calls": calls})))))
    };
    sandbox.write("old.json", profile([(100, 10); 4]));
    sandbox.write("new.json", profile([(205, 20), (200, 10), (400, 20), (10, 1)]));
    let lines = words(&sandbox.timeit("diff old.json new.json").stdout);
    for end in [
        "ms ran more often app.rs:1 f a();",
        "ms cost more each time app.rs:1 f b();",
        "ms ran more often, cost more each time app.rs:1 f c();",
        "ms ran less often app.rs:1 f d();",
    ] {
        assert!(lines.iter().any(|line| line.ends_with(end)), "{end}: {lines:#?}");
    }
}

#[test]
fn a_line_that_merely_stopped_running_is_not_removed() {
    let sandbox = with_sample();
    let profile = |source: &str, rows: &[(u32, &str)]| {
        let rows = rows.iter().map(|&(line, text)| row(None, "f", line, text, 5));
        let mut profile: Value = serde_json::from_str(&saved(rows.collect())).unwrap();
        profile["files"] = json!([{"path": "app.rs", "hash": timeit_profile::source_text::hash(source)}]);
        profile.to_string()
    };
    sandbox.write("old.json", profile("first();\nslow();\n", &[(1, "first();"), (2, "slow();")]));
    let far_away = format!("{}slow();\n\nfirst();\n", "\n".repeat(300));
    for (source, line, is_on_disk, label) in [
        ("first();\nif false {\n    slow();\n}\n", 1, true, "(no longer runs) app.rs:3"),
        (&far_away, 303, true, "(no longer runs) app.rs:301"),
        ("first();\n// slow();\n", 1, true, "(removed) app.rs:2"),
        ("first();\n", 1, false, "(no longer runs) app.rs:2"),
    ] {
        sandbox.write("app.rs", if is_on_disk { source } else { "" });
        sandbox.write("new.json", profile(source, &[(line, "first();")]));
        sandbox.timeit("diff old.json new.json").shows(label);
    }
}
