//! Each view, and each order.

use insta::assert_snapshot;
use timeit_core::{Column, Format, Profile, SortBy, View};

use crate::{SAVED_V1, four_callers, load, opened, saved, sketch, sketched, words, written};

#[test]
fn each_view_of_a_saved_profile() {
    use View::*;
    for view in [Tree, Source, Hot, Flat, Callers, Threads, Allocs, Drops] {
        assert_snapshot!(view.to_string(), saved().table().view(view));
    }
}

#[test]
fn a_helper_with_four_callers_is_hotter_than_one_large_line() {
    let table =
        four_callers().table().view(View::Hot).columns([Column::SelfShare, Column::Share]).to_string();
    let lines: Vec<_> = words(table).into_iter().filter(|line| line.contains("app.rs")).collect();
    assert_eq!(lines[..2], ["work(); app.rs:4 60% 60%", "big(); app.rs:14 30% 30%"]);
    assert_eq!(lines[lines.len() - 2..], ["app::helper app.rs:3 60% 60%", "app::main app.rs:1 40% 100%"]);
}

#[test]
fn methods_of_one_name_are_functions_of_their_own() {
    let rows = [
        (0, "fn show()", 1, 0, 0),
        (1, "brief();", 1, 20, 0),
        (0, "fn debug()", 2, 0, 0),
        (1, "full();", 2, 80, 0),
    ];
    let mut file = sketched(&rows);
    file["sections"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|row| row["function"] = "app::Grid::fmt".into());
    let lines = words(opened(&file).table().view(View::Hot).columns([Column::Calls, Column::SelfShare]));
    let functions: Vec<_> = lines.iter().filter(|line| line.starts_with("app::Grid::fmt")).collect();
    assert_eq!(functions, ["app::Grid::fmt app.rs:3 2 80%", "app::Grid::fmt app.rs:1 1 20%"]);
    assert!(written(&opened(&file), Format::Html).contains(r#"["app::Grid::fmt","app::Grid::fmt"]"#));
}

#[test]
fn each_order_holds_at_every_level() {
    let level = |depth| [(depth, "c", 1, 2, 3), (depth, "a", 3, 3, 1), (depth, "b", 2, 1, 2)];
    let profile = sketch(&[level(0), level(1)].concat());
    for (sort, expected) in [
        (SortBy::Time, "bacbac"),
        (SortBy::SelfTime, "acbacb"),
        (SortBy::FirstExec, "cabcab"),
        (SortBy::Alloc, "bcbaca"),
        (SortBy::AllocCount, "bcbaca"),
        (SortBy::Calls, "ababcc"),
        (SortBy::Name, "ababcc"),
        (SortBy::Line, "cabcab"),
    ] {
        let table = profile.table().sort_by(sort).columns([]).to_string();
        let name = |line: &str| line.chars().find(char::is_ascii_lowercase);
        assert_eq!(table.lines().skip(3).filter_map(name).collect::<String>(), expected, "{sort}\n{table}");
    }
    let by_wait = saved().table().sort_by(SortBy::Wait).view(View::Flat).to_string();
    assert!(by_wait.lines().nth(3).unwrap().contains("fn reply()"), "{by_wait}");
}

#[test]
fn a_source_file_that_is_gone_or_changed_gives_way_to_the_recorded_text() {
    let text = std::fs::read_to_string(SAVED_V1).unwrap();
    for (from, to, remark) in
        [("v1.rs", "gone.rs", "was not found"), ("\"hash\":\"", "\"hash\":\"0", "has changed")]
    {
        let listing = load(text.replace(from, to)).unwrap().table().view(View::Source).to_string();
        assert!(listing.contains(remark) && listing.contains("let mut digits = 0;"), "{listing}");
        assert!(!listing.contains("static IO"), "{listing}");
    }
}

#[test]
fn an_empty_profile_says_what_to_do() {
    assert!(Profile::default().to_string().contains("Put #[timeit_all] on a function"));
}
