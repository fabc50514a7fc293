//! Profiles as data, as tables and as files. Their figures are made up or saved, so they are known.

mod conservation;
mod data;
mod exports;
mod options;
mod sampled;
mod saved;
mod views;

use serde_json::{Value, json};
use timeit_core::{Format, Profile};

const SAVED_V1: &str = "tests/fixtures/profiles/v1.json";

fn saved() -> Profile {
    Profile::load(SAVED_V1).unwrap()
}

fn load(bytes: impl AsRef<[u8]>) -> Result<Profile, timeit_core::Error> {
    let file = tempfile::Builder::new().suffix("-given.json").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Profile::load(&file)
}

fn written(profile: &Profile, format: Format) -> String {
    let mut bytes = Vec::new();
    profile.table().write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A row's depth and text, then its calls, and its own milliseconds and allocations of 1 KiB.
type Sketch<'a> = (usize, &'a str, u64, u64, u64);

/// Rows first run in the order given. A text has one line of `app.rs` wherever it appears, and
/// one that starts with `fn` is a function.
fn sketch(rows: &[Sketch<'_>]) -> Profile {
    let parent = |index: usize| rows[..index].iter().rposition(|row| row.0 < rows[index].0);
    let section = |(index, &(depth, text, calls, millis, _)): (usize, &Sketch<'_>)| {
        let below = rows[index + 1..].iter().take_while(|row| row.0 > depth);
        let (total, allocs) =
            below.chain([&rows[index]]).fold((0, 0), |sum, row| (sum.0 + row.3, sum.1 + row.4));
        let function = std::iter::successors(Some(index), |&row| parent(row))
            .find_map(|row| rows[row].1.strip_prefix("fn "));
        json!({
            "parent": parent(index), "kind": if text.starts_with("fn ") { "function" } else { "statement" },
            "function": format!("app::{}", function.unwrap_or("main").trim_end_matches("()")), "text": text,
            "file": "app.rs", "line": rows.iter().position(|row| row.1 == text).unwrap() + 1, "column": 1,
            "calls": calls, "first_ns": index, "self_ns": millis * 1_000_000, "time_ns": total * 1_000_000,
            "allocs": allocs, "alloc_bytes": allocs * 1024,
        })
    };
    let sections: Vec<Value> = rows.iter().enumerate().map(section).collect();
    let file = json!({
        "format": "timeit-profile", "version": 1, "wall_ns": 125_000_000, "threads": [{"name": "main"}],
        "sections": sections,
    });
    load(file.to_string()).unwrap()
}

/// 100 ms: a helper takes 15 under each of four callers, and one line takes 30.
fn four_callers() -> Profile {
    let mut rows = vec![(0, "fn main()", 1, 2, 0)];
    for (call, calls) in [("a();", 1), ("b();", 2), ("c();", 3), ("d();", 4)] {
        rows.extend([(1, call, 1, 2, 0), (2, "fn helper()", calls, 0, 0), (3, "work();", calls, 15, calls)]);
    }
    rows.push((1, "big();", 1, 30, 1));
    sketch(&rows)
}
