//! Profiles as data, as tables and as files. Their figures are made up or saved, so they are known.

mod brief;
mod causes;
mod conservation;
mod data;
mod exports;
mod findings;
mod fused;
mod options;
mod sampled;
mod saved;
mod timeline;
mod views;

use serde_json::{Value, json};
use timeit_core::{Format, Metric, Profile};

const MS: u64 = 1_000_000;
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
    load(sketched(rows).to_string()).unwrap()
}

/// The saved form of a [`sketch`].
fn sketched(rows: &[Sketch<'_>]) -> Value {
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
    json!({
        "format": "timeit-profile", "version": 1, "wall_ns": 125_000_000, "threads": [{"name": "main"}],
        "sections": sections,
    })
}

/// A [`sketch`] in which some rows, by their index, have more fields. Costs are the rows' own, and are 0
/// for the others.
fn detailed(rows: &[Sketch<'_>], details: &[(usize, Value)]) -> Value {
    let mut file = sketched(rows);
    let sections = file["sections"].as_array_mut().unwrap();
    for (index, fields) in details {
        for (name, value) in fields.as_object().unwrap() {
            if name.parse::<Metric>().is_err() || name == "longest_ns" {
                sections[*index][name] = value.clone();
                continue;
            }
            sections.iter_mut().filter(|row| row[name].is_null()).for_each(|row| row[name] = 0.into());
            let mut above = Some(*index);
            while let Some(row) = above.map(|index| &mut sections[index]) {
                row[name] = (row[name].as_u64().unwrap() + value.as_u64().unwrap()).into();
                above = row["parent"].as_u64().map(|parent| parent as usize);
            }
        }
    }
    file
}

fn opened(file: &Value) -> Profile {
    Profile::from_reader(file.to_string().as_bytes()).unwrap()
}

/// A stall of the row at `index`, below the first row.
fn stall(file: &Value, index: usize, millis: u64, held_worker: bool) -> Value {
    let path = [&file["sections"][0], &file["sections"][index]];
    json!({"at_ns": index * MS as usize, "thread": "main", "path": path, "time_ns": millis * MS, "held_worker": held_worker})
}

/// Each line, with single spaces between its words.
fn words(text: impl ToString) -> Vec<String> {
    text.to_string().lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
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
