//! Windows and the trace, of saved profiles that are made up.

use serde_json::{Value, json};
use timeit_profile::Profile;

use super::{phases, with_phases};
use crate::support::sample;

#[test]
fn show_merge_and_diff_take_a_window_of_each_file() {
    let sandbox = with_phases();
    let late = sandbox.timeit("show run.json --from 2.2s --to 4900ms --view hot").ended_with(0);
    assert!(
        !late
            .shows("6.00s measured in 3.00s of wall time (2.00×) from 2.00s to 5.00s")
            .stdout
            .contains("load")
    );

    sandbox.write("slow_start.json", phases(6, 50_000, "step();").to_string());
    sandbox.timeit("merge run.json slow_start.json --from 2s -o sum.json").ended_with(0);
    let sum = Profile::load(sandbox.path("sum.json")).unwrap();
    assert_eq!((sum.wall().as_secs(), sum.time().as_secs(), sum.find("load();").count()), (8, 16, 0));

    let gate = "diff run.json slow_start.json --fail-on alloc=1%";
    sandbox.timeit(gate).ended_with(1);
    sandbox.timeit(&format!("{gate} --to 1s")).ended_with(1);
    sandbox
        .timeit(&format!("{gate} --from 2s"))
        .ended_with(0)
        .shows("The old run is taken from 2.00s to 6.00s");
}

#[test]
fn a_window_that_cannot_be_had_is_refused_with_the_cause() {
    let sandbox = with_phases();
    sandbox.write("plain.json", sample(0, 70));
    for (arguments, cause) in [
        ("show run.json --from 5", "give a number with ms, s, m or h"),
        ("show run.json --from 1m", "outside the profile, which is from 0 to 6.00s"),
        ("run --from 5s --to 2s", "must end after it starts"),
        ("show plain.json --from 0", "has no timeline"),
        ("show plain.json --view timeline", "has no timeline"),
        ("show plain.json -o run.trace", "has no timeline"),
        ("merge run.json plain.json --to 1s", "in plain.json: this profile has no timeline"),
    ] {
        sandbox.timeit(arguments).ended_with(2).says(cause);
    }
    assert!(!sandbox.path("run.trace").exists());
}

#[test]
fn a_trace_has_a_track_of_nested_events_for_each_thread() {
    let sandbox = with_phases();
    sandbox.timeit("show run.json --from 1s -o run.trace").ended_with(0);
    let trace: Value = serde_json::from_str(&sandbox.read("run.trace")).unwrap();
    let events = |phase: &str, fields: &[&str]| -> Value {
        let events = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == phase);
        events
            .map(|event| Value::from_iter(fields.iter().map(|field| event.pointer(field).cloned())))
            .collect()
    };
    assert_eq!(
        events("M", &["/tid", "/name", "/args/name"]),
        json!([[0, "process_name", "timeit"], [1, "thread_name", "worker"], [2, "thread_name", "worker"]])
    );
    let solving = |thread: u32| {
        ["solve(); (app.rs:3)", "fn solve() (app.rs:5)", "step(); (app.rs:6)"]
            .map(|name| json!([thread, 2_000_000, 4_000_000, name]))
    };
    let first = [
        json!([1, 1_000_000, 5_000_000, "fn main() (app.rs:1)"]),
        json!([1, 1_000_000, 1_000_000, "load(); (app.rs:2)"]),
    ];
    let second = json!([2, 2_000_000, 4_000_000, "fn main() (app.rs:1)"]);
    let expected = Value::from_iter(first.into_iter().chain(solving(1)).chain([second]).chain(solving(2)));
    assert_eq!(events("X", &["/tid", "/ts", "/dur", "/name"]), expected);
    let counters = events("C", &["/name", "/ts", "/args/value"]);
    for counter in [
        json!(["cores in use", 1_000_000, 1.0]),
        json!(["cores in use", 2_000_000, 2.0]),
        json!(["heap bytes", 6_000_000, 6.0]),
    ] {
        assert!(counters.as_array().unwrap().contains(&counter), "{counter}");
    }
}
