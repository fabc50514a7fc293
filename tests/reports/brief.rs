//! The default report, which puts the answer first and fits a screen, and short lists.

use insta::assert_snapshot;
use serde_json::json;
use timeit_core::{Profile, SortBy, View};
use unicode_width::UnicodeWidthStr;

use crate::{MS, detailed, four_callers, opened, saved, stall, words};

const VIEWS: [&str; 9] = ["tree", "source", "hot", "flat", "callers", "threads", "allocs", "drops", "stalls"];

/// 40 functions of 10 lines in a dependency, on 40 threads. One line is hot, one waits, and a quick one allocates.
fn large() -> Profile {
    let names: Vec<_> = (0..40).map(|index| format!("fn stage_{index}()")).collect();
    let long = "items.iter().filter(|item| item.is_wanted()).map(|item| item.weight * scale).sum::<u64>()";
    let texts: Vec<_> = (0..400).map(|index| format!("let total_{index} = {long};")).collect();
    let mut rows = vec![(0, "fn main()", 1, 0, 0)];
    for (index, text) in texts.iter().enumerate() {
        rows.extend((index % 10 == 0).then(|| (1, names[index / 10].as_str(), 100, 0, 0)));
        rows.push((2, text, 100, if index == 321 { 900 } else { 1 + index as u64 % 3 }, index as u64 % 2));
    }
    rows.extend([
        (1, "let table = vec![0; size];", 1, 0, 9000),
        (1, "let queue = shared.lock();", 50, 300, 0),
    ]);
    let last = rows.len() - 1;
    let mut file = detailed(&rows, &[(last, json!({"blocked_ns": 290 * MS})), (2, json!({"probe_ns": 0}))]);
    for (index, row) in file["sections"].as_array_mut().unwrap().iter_mut().enumerate() {
        row["file"] =
            "/home/user/.cargo/registry/src/index-0123456789abcdef/stages-1.20.3/src/stages.rs".into();
        let part = json!({"calls": 1, "self_ns": row["self_ns"]});
        row["by_thread"] = json!({(index % 40).to_string(): part});
    }
    file["threads"] = (0..40).map(|index| json!({"name": format!("worker {index}")})).collect();
    file["stalls"] = (0..100).map(|index| stall(&file, index + 1, 1, false)).collect();
    file["wall_ns"] = (2000 * MS).into();
    opened(&file)
}

#[test]
fn the_default_report_at_140_and_at_80_columns() {
    let profile = large();
    assert_snapshot!("140", profile.table().brief(true));
    assert_snapshot!("80", profile.table().brief(true).width(80));
}

#[test]
fn every_view_fits_a_screen_and_says_what_it_left_out() {
    let profile = large();
    for view in VIEWS.map(|view| view.parse().unwrap()) {
        let table = profile.table().view(view).brief(true);
        for (text, width) in [(table.to_string(), 140), (table.width(80).to_string(), 80)] {
            assert!(text.lines().count() <= 55 && text.lines().all(|line| line.width() <= width), "{text}");
            assert!(view == View::Drops || text.ends_with("To see all, leave out `brief`.\n"), "{text}");
        }
    }
    assert!(profile.to_string().lines().count() > 440);
}

#[test]
fn a_small_tree_stays_whole() {
    let (brief, whole) = (four_callers().table().brief(true).to_string(), four_callers().to_string());
    assert_eq!(brief.split_once("Section").unwrap().1, whole.split_once("Section").unwrap().1);
    assert_eq!(
        words(brief)[1..3],
        [
            "Hottest line: app.rs:4 (60% of the time) work();",
            "Most memory: app.rs:4 (91% of the bytes) work();"
        ]
    );
}

#[test]
fn top_keeps_the_first_rows_of_the_order() {
    let profile = saved();
    for view in [View::Hot, View::Flat, View::Allocs, View::Drops] {
        for sort in [SortBy::Time, SortBy::Calls, SortBy::Alloc, SortBy::Wait] {
            let table = profile.table().view(view).sort_by(sort).columns([]);
            let (all, one) = (words(&table), words(table.top(1)));
            assert_eq!(one[3], all[3], "{view} by {sort}");
            assert!(one.len() <= all.len() && one.last().unwrap().ends_with("leave out `top`."), "{one:#?}");
        }
    }
    let tree = words(four_callers().table().columns([]).top(2));
    assert_eq!(tree[3..6], ["fn main() app.rs:1", "├─ 14: big();", "└─ … 12 cold rows"]);
}

#[test]
fn the_header_gives_the_slowdown_when_probes_take_much_of_the_time() {
    let report = |probes: u64| {
        opened(&detailed(&[(0, "fn main()", 1, 90, 0)], &[(0, json!({"probe_ns": probes * MS}))])).to_string()
    };
    let header = &words(report(60))[1];
    assert!(["about 3.0×", "--sample", "--fn", "depth"].iter().all(|part| header.contains(part)), "{header}");
    assert!(report(90).contains("10× or more") && !report(9).contains("slowed"));
}
