//! Looking up, combining and transforming rows.

use timeit_core::{Metric, Profile};

use crate::{four_callers, load, saved, sketch};

/// Each row's text and own milliseconds, with a dot for each level above it.
fn shape(profile: &Profile) -> String {
    let row = |row: timeit_core::Row<'_>| {
        format!("{}{} {}", ".".repeat(row.depth()), row.text(), row.self_time().as_millis())
    };
    profile.rows().map(row).collect::<Vec<_>>().join(", ")
}

fn small() -> Profile {
    sketch(&[(0, "a", 1, 1, 0), (1, "b", 2, 2, 0), (2, "c", 3, 4, 0), (1, "c", 4, 8, 0)])
}

#[test]
fn rows_are_found_by_path_name_and_line() {
    let profile = four_callers();
    let row = profile.get(&["main", "c();", "app::helper", "work();"]).unwrap();
    assert_eq!(
        (row.calls(), row.time().as_millis(), row.share(), row.alloc_bytes()),
        (3, 15, 0.15, Some(3072))
    );
    assert_eq!(
        (row.function(), row.depth(), row.min(), row.total(Metric::Frees)),
        ("app::helper", 3, None, None)
    );
    assert_eq!(
        [profile.find("helper").count(), profile.at("app.rs:4").count(), profile.at("pp.rs:4").count()],
        [4, 4, 0]
    );
    assert!(profile.get(&["main", "work();"]).is_none() && profile.get(&[]).is_none());
    assert_eq!((profile.time().as_millis(), profile.wall().as_millis()), (100, 125));
    assert_eq!(profile.total(Metric::Allocs), Some(11));
}

#[test]
fn search_counts_a_match_inside_another_once() {
    let profile = four_callers();
    assert_eq!(
        ["HELPER", "();", "app.rs:14", "nothing"].map(|text| profile.search(text)),
        [0.6, 0.98, 0.3, 0.0]
    );
}

#[test]
fn each_transform_gives_its_shape() {
    let profile = small();
    assert_eq!(shape(&profile.get(&["a", "b"]).unwrap().subtree()), "b 2, .c 4");
    assert_eq!(shape(&profile.focus(|row| row.text() == "c")), "c 12");
    assert_eq!(shape(&profile.retain(|row| row.text() != "b")), "a 1, .c 8");
    assert_eq!(shape(&profile.hide(|row| row.text() == "b")), "a 3, .c 12");
    assert_eq!(
        shape(&profile.rename(|row| (row.depth() == 1).then(|| "step".into()))),
        "a 1, .step 10, ..c 4"
    );
    assert_eq!(shape(&profile.flatten()), "a 1, b 2, c 12");
}

#[test]
fn the_inverted_tree_lists_the_callers_of_each_line() {
    let inverted = four_callers().invert();
    let work = inverted.get(&["work();"]).unwrap();
    let callers: Vec<_> =
        work.children().map(|row| (row.text(), row.calls(), row.time().as_millis())).collect();
    assert_eq!(work.time().as_millis(), 60);
    assert_eq!(callers, [("a();", 1, 15), ("b();", 2, 15), ("c();", 3, 15), ("d();", 4, 15)]);
}

#[test]
fn profiles_merge_at_the_top_or_at_a_row() {
    let (profile, other) = (small(), sketch(&[(0, "a", 1, 16, 0), (0, "d", 1, 32, 0)]));
    assert_eq!(shape(&profile.merge(&other)), "a 17, .b 2, ..c 4, .c 8, d 32");
    let merged = profile.merge_at(&["a", "c"], &other).unwrap();
    assert_eq!(
        (shape(&merged).as_str(), merged.wall()),
        ("a 1, .b 2, ..c 4, .c 8, ..a 16, ..d 32", profile.wall())
    );
    assert!(profile.merge_at(&["z"], &other).unwrap_err().to_string().contains("\"z\""));
}

#[test]
fn merging_keeps_the_spread_and_leaves_no_half_measured_total() {
    let (once, twice) = (saved(), saved().merge(&saved()));
    let [once, twice] = [&once, &twice].map(|profile| profile.find("write").next().unwrap());
    assert_eq!(
        (twice.calls(), twice.min(), twice.max(), twice.std_dev()),
        (4, once.min(), once.max(), once.std_dev())
    );

    let uncounted =
        r#"{"format": "timeit-profile", "version": 1, "sections": [{"kind": "section", "text": "a"}]}"#;
    assert_eq!(saved().merge(&load(uncounted).unwrap()).total(Metric::Allocs), None);
}

#[test]
fn drops_are_read_from_code() {
    let profile = saved();
    let longest = profile.drops().next().unwrap();
    assert_eq!((profile.drops().len(), longest.thread(), longest.frees()), (2, "worker", Some(100_001)));
    assert_eq!((longest.at().as_millis(), longest.time().as_millis()), (12, 4));
    assert_eq!(longest.path().next_back().map(|step| (step.line(), step.text())), Some((20, "} drop rows")));
    let origin = longest.origins().next().unwrap();
    assert_eq!((origin.location().unwrap().line(), Some(origin.freed_bytes())), (11, longest.freed_bytes()));
}
