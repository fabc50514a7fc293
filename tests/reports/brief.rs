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
fn the_header_warns_when_probes_take_much_of_the_time() {
    let report = |probes: u64| {
        opened(&detailed(&[(0, "fn main()", 1, 90, 0)], &[(0, json!({"probe_ns": probes * MS}))])).to_string()
    };
    let header = &words(report(54))[1];
    assert!(["slowed", "--sample", "--fn", "depth"].iter().all(|part| header.contains(part)), "{header}");
    assert!(!header.contains('×') && report(200).contains("slowed") && !report(9).contains("slowed"));
}

/// Any kinds, flags and figures, as a damaged file may have.
fn odd_profile(random: &mut fastrand::Rng) -> Profile {
    const FIGURES: &str = "calls first_ns self_ns time_ns wait_ns allocs alloc_bytes frees freed_bytes live_bytes peak_bytes \
                           samples probe_ns blocked_ns preempted_ns elapsed_ns lock_ns idle_ns reallocs temporaries longest_ns";
    let number = |random: &mut fastrand::Rng| [0, 1, 5000, 90 * MS, u64::MAX][random.usize(..5)];
    let pick =
        |random: &mut fastrand::Rng, words: &'static str| random.choice(words.split(' ').collect::<Vec<_>>());
    let figures: Vec<_> = FIGURES.split(' ').filter(|_| random.u8(..6) > 0).collect();
    let mut rows = Vec::new();
    for index in 0..random.usize(1..90) {
        let mut row = json!({
            "parent": (index > 0 && random.u8(..9) > 0).then(|| index - 1 - random.usize(..index.min(3))),
            "kind": pick(random, "function statement statement loop drop section native later"),
            "function": pick(random, " a a::B::c"), "file": pick(random, " a.rs /漢字/漢字/漢字/漢字/漢字/漢字/b.rs"),
            "line": random.u8(..40), "text": pick(random, " a.lock() t.join() 漢字 <").unwrap().repeat(random.usize(..30)),
            "histogram": {"max_ns": number(random), "buckets": [[number(random), number(random)], [9, number(random)]]},
            pick(random, "fused sampled truncated overflow none none").unwrap(): true,
        });
        figures.iter().for_each(|&name| row[name] = number(random).into());
        row["by_thread"] = json!({random.u8(..2).to_string(): row.clone()});
        rows.push(row);
    }
    let mut file = json!({
        "format": "timeit-profile", "version": 2, "method": pick(random, "probes sampling sampling+counts"),
        "wall_ns": number(random), "threads": [{"name": "main"}, {"name": "other"}], "sections": rows,
    });
    file["stalls"] = json!([stall(&file, rows.len() - 1, 90, true)]);
    opened(&file)
}

#[test]
fn any_profile_fits_in_any_view_and_order() {
    for seed in 0..72 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let profile = odd_profile(random).merge(&odd_profile(random));
        let sort = random.choice(["time", "alloc", "p99", "live", "net", "avg", "blocked", "name"]).unwrap();
        let table =
            profile.table().view(VIEWS[seed as usize % 9].parse().unwrap()).sort_by(sort.parse().unwrap());
        let (table, width) = (table.brief(true).ascii(random.bool()), random.usize(80..=140));
        let text = table.clone().width(width).to_string();
        assert!(
            text.lines().count() <= 60 && text.lines().all(|line| line.width() <= width),
            "seed {seed}\n{text}"
        );
        assert!(
            table.top(random.usize(..3)).width(random.usize(..30)).to_string().ends_with('\n'),
            "seed {seed}"
        );
    }
}

#[test]
fn a_deep_tree_gives_its_rows_to_functions_and_costly_lines() {
    let names: Vec<_> = (0..12).map(|level| format!("fn level_{level}()")).collect();
    let mut rows = Vec::new();
    for name in &names {
        for text in [name, "loop", "if ready", "then", "descend();"] {
            rows.push((rows.len(), text, 1, 0, 0));
        }
    }
    rows.push((rows.len(), "work();", 1, 99, 0));
    let report = crate::sketch(&rows).table().brief(true).to_string();
    let tree = report.split_once("Section").unwrap().1;
    assert!(tree.contains("fn level_11()") && tree.contains("work();"), "{report}");
    assert!(tree.matches("descend();").count() == 1 && tree.contains("Folded: 44 cold rows"), "{report}");
}
