//! The figures that say why a line is slow, under one name in tables, code and files.

use std::collections::HashMap;

use serde_json::{Value, json};
use timeit_core::{Column, Format, Metric, Profile, SortBy, View};

use crate::{MS, detailed, opened, saved, stall, words, written};

/// `rare` takes little time, and has the most of every other figure.
fn causes() -> Value {
    let figures = |scale: u64| {
        json!({
            "blocked_ns": scale, "longest_ns": scale, "reallocs": scale, "temporaries": scale, "live_bytes": scale,
            "peak_bytes": scale, "histogram": {"max_ns": scale, "buckets": [[scale, 3]]},
        })
    };
    let rows = [(0, "fn main()", 1, 1, 0), (1, "fn usual()", 3, 90, 0), (1, "fn rare()", 3, 1, 0)];
    detailed(&rows, &[(1, figures(7)), (2, figures(9))])
}

#[test]
fn each_figure_is_a_column_a_sort_a_metric_a_field_and_a_csv_column() {
    let profile = opened(&causes());
    let json: Value = serde_json::from_str(&written(&profile, Format::Json)).unwrap();
    let csv = written(&profile, Format::Csv);
    let record: HashMap<String, String> =
        csv::Reader::from_reader(csv.as_bytes()).into_deserialize().last().unwrap().unwrap();
    let fields =
        ["blocked_ns", "longest_ns", "p50_ns", "p99_ns", "max_ns", "reallocs", "temporaries", "live_bytes"];
    for field in fields {
        let name = field.split('_').next().unwrap();
        assert_eq!((&json["sections"][2][field], &*record[field]), (&9.into(), "9"), "{field}");
        for word in [name, field] {
            assert_eq!(profile.find("rare").next().unwrap().own(word.parse().unwrap()), Some(9), "{word}");
            let table = profile.table().sort_by(word.parse().unwrap());
            let (tree, flat) = (words(table.clone().top(2)), words(table.view(View::Flat).top(1)));
            assert!(
                tree[2].contains(name) && tree[4].contains("rare") && flat[3].contains("rare"),
                "{tree:#?}{flat:#?}"
            );
            assert_eq!(word.parse::<Column>().unwrap().to_string(), name);
        }
    }
    assert_eq!(
        [Metric::Blocked, Metric::Longest, Metric::P99].map(|metric| profile.total(metric)),
        [Some(16), Some(9), None]
    );
}

#[test]
fn the_first_releases_csv_columns_stay_in_their_places() {
    let released = "index,parent,depth,kind,function,file,line,column,text,calls,first_ns,self_ns,wait_ns,time_ns,drop_ns,\
                    allocs,alloc_bytes,frees,freed_bytes,live_bytes,peak_bytes,samples,probe_ns,min_ns,max_ns,std_ns,\
                    mean_ns,finished,sampled,recursive,overflow,";
    assert!(written(&saved(), Format::Csv).starts_with(released));
}

#[test]
fn every_heading_names_a_column_and_an_order() {
    let profile = saved().merge(&opened(&causes()));
    let known = "x".parse::<Column>().unwrap_err().to_string();
    let columns =
        known.split_once("from ").unwrap().1.split(", ").map(|word| word.parse::<Column>().unwrap());
    let tables =
        [saved(), opened(&causes()), profile].map(|profile| words(profile.table().columns(columns.clone())));
    let headings = tables.iter().flat_map(|table| table[2].split(' ').skip(1)).chain(["%par", "at"]);
    assert!(headings.clone().count() > 50);
    for heading in headings {
        assert!(heading.parse::<Column>().is_ok() && heading.parse::<SortBy>().is_ok(), "{heading}");
    }
}

#[test]
fn an_order_that_was_not_measured_is_said_to_be_so() {
    let table = crate::four_callers().table().sort_by(SortBy::Live).to_string();
    assert!(table.contains("No row has `live` to sort by. Record with TIMEIT_MEMORY=origins."), "{table}");
}

#[test]
fn stalls_are_listed_longest_first_and_a_merge_keeps_those_that_held_a_worker() {
    let mut file = causes();
    file["stalls"] = json!([stall(&file, 1, 5, true), stall(&file, 2, 30, false)]);
    file["stalls"][0]["blocked_ns"] = 0.into();
    file["stalls"][1]["blocked_ns"] = (29 * MS).into();
    let profile = Profile::from_reader(written(&opened(&file), Format::Json).as_bytes()).unwrap();
    assert_eq!(
        words(profile.table().view(View::Stalls))[2..7],
        [
            "Stall at time blocked",
            "fn rare() app.rs:3 2.00ms 30.0ms 29.0ms",
            "└─ on thread main, in main:1 > rare:3",
            "fn usual() app.rs:2 1.00ms 5.00ms 0",
            "└─ held an async worker on thread main, in main:1 > usual:2",
        ]
    );
    let merged = [&profile; 3].into_iter().sum::<Profile>().table().view(View::Stalls).to_string();
    assert_eq!(["fn rare", "fn usual"].map(|text| merged.matches(text).count()), [2, 2]);
    let part = profile.focus(|row| row.matches("rare")).table().view(View::Stalls).to_string();
    assert!(part.contains("rare") && !part.contains("usual"), "{part}");
}

#[test]
fn percentiles_are_within_a_tenth_before_and_after_a_merge() {
    let profile_of = |calls: &[u64]| {
        let buckets: Vec<_> = calls.iter().map(|&nanos| [nanos, 1]).collect();
        let histogram = json!({"max_ns": calls.iter().max(), "buckets": buckets});
        let file =
            detailed(&[(0, "fn f()", calls.len() as u64, 1, 0)], &[(0, json!({"histogram": histogram}))]);
        Profile::from_reader(written(&opened(&file), Format::Json).as_bytes()).unwrap()
    };
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [a, b] = [(); 2].map(|()| {
            let (typical, spread) = (random.f64() * 25.0, random.f64() * 12.0);
            (0..random.usize(1..400))
                .map(|_| (typical + random.f64().powi(3) * spread).exp2() as u64)
                .collect::<Vec<_>>()
        });
        let (first, merged) = (profile_of(&a), profile_of(&a).merge(&profile_of(&b)));
        for (profile, mut calls) in [(first, a.clone()), (merged, [a, b].concat())] {
            calls.sort_unstable();
            let row = profile.rows().next().unwrap();
            assert_eq!(row.own(Metric::Max).as_ref(), calls.last(), "seed {seed}");
            for (metric, percent) in [(Metric::P50, 50), (Metric::P99, 99)] {
                let exact = calls[(calls.len() * percent).div_ceil(100) - 1];
                assert!(row.own(metric).unwrap().abs_diff(exact) <= exact / 10, "seed {seed}: {metric}");
            }
        }
    }
}

#[test]
fn a_merge_with_a_profile_that_timed_no_calls_has_no_percentiles() {
    let older = crate::sketch(&[(0, "fn main()", 1, 1, 0), (1, "fn usual()", 1, 90, 0)]);
    assert!(opened(&causes()).merge(&older).rows().all(|row| row.p50().is_none()));
}

#[test]
fn the_times_add_up_and_a_merge_with_an_older_file_counts_preemption_as_blocking() {
    let run = |figures| opened(&detailed(&[(0, "fn main()", 1, 100, 0)], &[(0, figures)]));
    let newer = run(json!({"blocked_ns": 30 * MS, "idle_ns": 20 * MS, "preempted_ns": 10 * MS}));
    let millis = |profile: &Profile| {
        [Metric::Blocked, Metric::Preempted, Metric::Cpu, Metric::Active]
            .map(|it| Some(profile.total(it)? / MS))
    };
    assert_eq!(millis(&newer), [30, 10, 60, 70].map(Some));
    assert!(
        written(&newer, Format::Csv).contains(",cpu_ns") && !written(&newer, Format::Json).contains("cpu_ns")
    );
    assert_eq!(millis(&newer.merge(&run(json!({"blocked_ns": 5 * MS})))), [Some(45), None, Some(155), None]);
}

#[test]
fn a_brace_whose_short_drops_add_up_is_in_every_view() {
    let profile = |millis| {
        let rows = [(0, "fn main()", 1, 100, 0), (1, "} drop guard", 5_000_000, millis, 0)];
        opened(&detailed(&rows, &[(1, json!({"kind": "drop", "probe_ns": 4 * MS}))]))
    };
    for view in [View::Tree, View::Hot, View::Flat, View::Callers] {
        let is_shown = |millis| profile(millis).table().view(view).to_string().contains("drop guard");
        assert_eq!([5, 400].map(is_shown), [false, true], "{view}");
    }
}

#[test]
fn the_hot_view_by_wait_leads_with_the_await_itself() {
    let rows = [
        (0, "fn serve()", 1, 9, 0),
        (1, "fetch().await;", 1, 0, 0),
        (2, "fn fetch()", 1, 0, 0),
        (3, "read().await;", 1, 0, 0),
    ];
    let waits: Vec<_> = (0..4).map(|index| (index, json!({"wait_ns": 50 * MS}))).collect();
    let table = words(
        opened(&detailed(&rows, &waits))
            .table()
            .view(View::Hot)
            .sort_by(SortBy::Wait)
            .columns([Column::Wait]),
    );
    assert_eq!(table[3..5], ["read().await; app.rs:4 50.0ms", "fn serve() app.rs:1 0"]);
}

#[test]
fn the_drops_view_suggests_origins_only_if_they_are_off() {
    let suggests = |figures| {
        let mut file = detailed(&[(0, "fn main()", 1, 9, 0)], &[(0, figures)]);
        file["drops"] = json!([stall(&file, 0, 5, false)]);
        opened(&file).table().view(View::Drops).to_string().contains("TIMEIT_MEMORY=origins")
    };
    assert_eq!([json!({}), json!({"live_bytes": 1, "peak_bytes": 1})].map(suggests), [true, false]);
}
