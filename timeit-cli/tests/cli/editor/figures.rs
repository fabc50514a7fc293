//! What hints, lenses, hovers and diagnostics say.

use serde_json::{Value, json};

use super::client::{Editor, uri_of};
use super::support::editor;
use crate::support::{SOURCE, Sandbox, row, sample, saved, with_sample};

fn showing(sandbox: &Sandbox, capabilities: Value) -> Editor {
    let mut editor = editor(sandbox, capabilities, json!({"profile": "app.json"}));
    editor.open(&sandbox.path("app.rs"), &sandbox.read("app.rs"));
    editor.loaded()
}

fn labels(editor: &mut Editor) -> Vec<String> {
    editor.hints().into_iter().map(|(line, _, label)| format!("{line}: {label}")).collect()
}

fn with_lenses() -> Value {
    json!({"textDocument": {"codeLens": {}, "hover": {"contentFormat": ["markdown"]}}})
}

/// With a profile that the profiler saved, and its source.
fn with_fixture(profile: &str) -> (Sandbox, Editor) {
    const FOLDER: &str = "tests/fixtures/profiles";
    let (sandbox, from) =
        (Sandbox::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(FOLDER));
    let source = format!("{FOLDER}/causes.rs");
    sandbox.write(&source, std::fs::read(from.join("causes.rs")).unwrap());
    let mut editor = editor(&sandbox, with_lenses(), json!({"profile": from.join(profile)}));
    editor.open(&sandbox.path(&source), &sandbox.read(&source));
    (sandbox, editor.loaded())
}

#[test]
fn a_line_that_matters_has_a_hint_and_a_function_a_lens() {
    let sandbox = with_sample();
    let mut editor = showing(&sandbox, with_lenses());
    assert_eq!(
        labels(&mut editor),
        ["1: ▆ 30% · 1× · 30.0KiB", "2: ▇ 70% · 1× · 70.0KiB", "5: ▇ 70% · 1× · 70.0KiB"]
    );
    assert_eq!(editor.hints_before(2).len(), 1);
    let lenses = [
        (0, "█ 100% · 100ms · 1 call · 100KiB in 100 allocations"),
        (4, "▇ 70% · 70.0ms · 1 call · 70.0KiB in 70 allocations"),
    ];
    assert_eq!(editor.lenses(), lenses.map(|(line, title)| (line, title.into())));
    editor.configure(json!({"minShare": 0.5}));
    assert_eq!(editor.hints().len(), 2);
    editor.configure(json!({"hidden": true}));
    assert_eq!((editor.hints(), editor.lenses(), editor.hover(1)), Default::default());
    // An editor without lenses has the totals as a hint.
    assert_eq!(labels(&mut showing(&sandbox, json!({})))[0], "0: █ 100% · 1× · 100KiB");
}

#[test]
fn what_was_not_measured_is_not_shown() {
    let sandbox = with_sample();
    let mut profile: Value = serde_json::from_str(&sample(0, 70)).unwrap();
    (profile["version"], profile["method"]) = (2.into(), "sampling".into());
    for row in profile["sections"].as_array_mut().unwrap() {
        row.as_object_mut()
            .unwrap()
            .retain(|field, _| !["calls", "allocs", "alloc_bytes"].contains(&&**field));
    }
    sandbox.write("app.json", profile.to_string());
    let mut editor = showing(&sandbox, with_lenses());
    assert_eq!(labels(&mut editor), ["1: ▆ 30%", "2: ▇ 70%", "5: ▇ 70%"]);
    assert_eq!(editor.lenses()[1].1, "▇ 70% · 70.0ms");
    let hover = editor.hover(5);
    assert!(hover.contains("by sampling") && !hover.contains("calls") && !hover.contains("alloc"), "{hover}");
}

#[test]
fn a_hover_has_the_figures_the_callers_and_the_change() {
    let sandbox = with_sample();
    let mut editor = showing(&sandbox, json!({}));
    assert!(!editor.hover(5).contains("run before"));
    assert_eq!(editor.hover(3), "");
    let moved = format!("\n{}", SOURCE.replace("load();", "read();"));
    editor.change(json!({"text": moved}));
    sandbox.write("next.json", sample(1, 35).replace("load();", "read();"));
    std::fs::rename(sandbox.path("next.json"), sandbox.path("app.json")).unwrap();
    editor.wait_until(|editor| editor.hover(6).contains("run before"));
    let hover = editor.hover(6).split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "calls 1 ",
        "self 35.0ms",
        "alloc 35.0KiB",
        "Called from app::main at app.rs:4 (100%, 1 call).",
        "Since the run before: time 70.0ms → 35.0ms (-50.0%); alloc 70.0KiB → 35.0KiB (-50.0%)",
    ] {
        assert!(hover.contains(part), "no {part:?} in {hover}");
    }
    assert!(editor.hover(2).contains("The run before has no such line."));
    let hint = editor.hints_before(99).pop().unwrap();
    assert_eq!(editor.ask("inlayHint/resolve", hint).unwrap()["tooltip"]["value"], editor.hover(6));
}

#[test]
fn preemption_is_no_change_since_the_run_before() {
    let sandbox = with_sample();
    let run = |step: u64, preempted: u64| {
        let mut profile: Value = serde_json::from_str(&sample(0, step + preempted)).unwrap();
        profile["version"] = 3.into();
        for row in profile["sections"].as_array_mut().unwrap() {
            let nanos = if row["text"] == "load();" { 0 } else { preempted * 1_000_000 };
            (row["blocked_ns"], row["preempted_ns"]) = (0.into(), nanos.into());
        }
        sandbox.write("next.json", profile.to_string());
        std::fs::rename(sandbox.path("next.json"), sandbox.path("app.json")).unwrap();
    };
    run(70, 0);
    let mut editor = showing(&sandbox, json!({}));
    assert!(!editor.hover(5).contains("run before"));
    run(35, 500);
    editor.wait_until(|editor| editor.hover(5).contains("run before"));
    assert!(editor.hover(5).contains("time without preemption 70.0ms → 35.0ms"), "{}", editor.hover(5));
}

#[test]
fn callers_are_listed_by_cost_and_their_names_stay_text() {
    let sandbox = with_sample();
    let rows = vec![
        row(None, "app::main", 2, "load();", 1),
        row(Some(0), "app::solve", 5, "fn solve()", 1),
        row(None, "app::<b>[x](y)\u{1b}", 3, "solve();", 9),
        row(Some(2), "app::solve", 5, "fn solve()", 9),
    ];
    sandbox.write("app.json", saved(rows));
    let hover = showing(&sandbox, with_lenses()).hover(4);
    let callers =
        [r"- app::\<b\>\[x\](y)\\u{1b} at app.rs:3 (90%, 1 call)", "- app::main at app.rs:2 (10%, 1 call)"];
    assert!(hover.contains(&callers.join("\n")), "{hover}");
}

#[test]
fn a_sampled_line_says_what_it_is_inside() {
    let (_sandbox, mut editor) = with_fixture("v2-counts.json");
    assert!(editor.hover(14).contains("inside "), "{}", editor.hover(14));
}

#[test]
fn a_finding_is_a_diagnostic_that_follows_its_line() {
    let (_sandbox, mut editor) = with_fixture("v1-causes.json");
    editor.hover(14);
    let sleeps = |editor: &mut Editor| {
        let published = editor.all_heard("textDocument/publishDiagnostics").pop().unwrap();
        let is_meant = |found: &&Value| found["message"].as_str().unwrap().contains("thread::sleep");
        let found = published["diagnostics"].as_array().unwrap().iter().filter(is_meant);
        found.map(|found| json!([found["range"]["start"], found["severity"]])).collect::<Vec<_>>()
    };
    assert_eq!(sleeps(&mut editor), [json!([{"line": 14, "character": 4}, 3])]);
    editor.edit((0, 0), (0, 0), "\n");
    assert_eq!(sleeps(&mut editor), [json!([{"line": 15, "character": 4}, 3])]);
    editor.edit((15, 4), (15, 4), "std::");
    assert!(sleeps(&mut editor).is_empty());
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.uri}}));
    assert_eq!(editor.all_heard("textDocument/publishDiagnostics").pop().unwrap()["diagnostics"], json!([]));
}

#[test]
fn a_fused_line_of_a_hot_loop_has_its_calls_and_no_share() {
    let (_sandbox, mut editor) = with_fixture("v1-causes.json");
    let labels = labels(&mut editor);
    let label = labels.iter().find(|label| label.starts_with("8: ")).unwrap();
    assert!(label.ends_with(" · 5,000,000×"), "{label}");
    assert!(editor.hover(8).contains("fused"), "{}", editor.hover(8));
}

#[test]
fn the_hottest_lines_are_where_they_are_now_whether_open_or_not() {
    let sandbox = with_sample();
    sandbox.write("app.rs", format!("\n{SOURCE}"));
    let mut editor = editor(&sandbox, json!({}), json!({"profile": "app.json"})).loaded();
    let hottest = |editor: &mut Editor| {
        let lines = editor.ask("timeit/hottestLines", Value::Null).unwrap();
        assert_eq!(lines[0]["location"]["uri"], uri_of(&sandbox.path("app.rs")));
        let read = |line: &Value| {
            format!("{} {}", line["location"]["range"]["start"]["line"], line["label"].as_str().unwrap())
        };
        lines.as_array().unwrap().iter().map(read).collect::<Vec<_>>()
    };
    assert_eq!(hottest(&mut editor), ["6 70%  step();", "2 30%  load();"]);
    editor.open(&sandbox.path("app.rs"), &format!("\n\n{SOURCE}"));
    assert_eq!(hottest(&mut editor), ["7 70%  step();", "3 30%  load();"]);
}
