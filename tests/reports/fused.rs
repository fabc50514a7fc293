//! Rows that ran without probes have calls and a mark, and never a time of zero.

use serde_json::json;
use timeit_core::{Column, Format, Profile, View};

use crate::{detailed, opened, words, written};

fn fused() -> Profile {
    let rows = [(0, "fn main()", 1, 1, 0), (1, "for x in xs", 1, 9, 0), (2, "sum += x;", 7777, 0, 0)];
    opened(&detailed(&rows, &[(2, json!({"fused": true, "sampled": true}))]))
}

#[test]
fn each_view_shows_the_calls_and_the_mark() {
    let profile = fused();
    for view in [View::Tree, View::Source, View::Hot, View::Flat, View::Callers, View::Threads] {
        let table = profile.table().view(view).min_share(0.0);
        let lines = words(&table);
        let row = lines.iter().find(|line| line.contains("sum += x")).unwrap();
        assert!(row.contains("7,777 fused") && !row.contains("fused 0.0%"), "{table}");
        assert!(lines.last().unwrap().contains("cargo timeit run --sample times each line"), "{table}");
    }
    let times = [Column::Time, Column::Share, Column::Average, Column::SelfTime, Column::SelfShare];
    assert_eq!(words(profile.table().columns(times).min_share(0.1))[5], "└─ 3: sum += x; fused fused");
    assert_eq!(words(profile.table().columns(times).top(2))[5], "└─ … 1 row fused fused");
}

#[test]
fn exports_have_the_mark_and_only_json_has_zeros() {
    let csv = written(&fused(), Format::Csv);
    let records = csv::Reader::from_reader(csv.as_bytes()).into_deserialize();
    let row: std::collections::HashMap<String, String> = records.last().unwrap().unwrap();
    assert_eq!(["calls", "fused", "time_ns", "self_ns"].map(|name| &row[name]), ["7777", "true", "", ""]);
    assert!(written(&fused(), Format::Folded).ends_with("for x in xs [fused] (app.rs:2) 9000000\n"));
    assert!(written(&fused(), Format::Markdown).contains("| 7,777 | fused |"));
    assert!(written(&fused(), Format::Json).contains(r#""time_ns":0,"#));
}

#[test]
fn a_row_that_was_fused_in_one_run_only_says_that_its_time_is_a_part() {
    let exact =
        crate::sketch(&[(0, "fn main()", 1, 1, 0), (1, "for x in xs", 1, 1, 0), (2, "sum += x;", 1, 8, 0)]);
    let table = exact.merge(&fused()).to_string();
    assert!(table.contains("8.00ms+") && table.contains("+ fused in part"), "{table}");
}
