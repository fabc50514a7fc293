//! Profiles that were sampled from outside, alone and with a probed run's counts.

use std::sync::Arc;
use std::time::Duration;

use timeit_core::{Column, Format, Kind, Method, Metric, Profile, View};
use timeit_profile::{
    Builder, Figures, Flags, Header, KINDS_OF_WAIT, Measured, Place, merge_side_by_side, with_counts,
};

use crate::{load, sketch, words, written};

const UNCOUNTED: Flags = Flags {
    uncounted: true,
    sampled: false,
    recursive: false,
    overflow: false,
    fused: false,
    truncated: false,
};
const TRUNCATED: Flags = Flags { truncated: true, ..UNCOUNTED };

/// For a run of two seconds on one thread, started at `second`.
fn builder(second: u64) -> Builder {
    Builder::new(Header {
        wall_ns: 2_000_000_000,
        start_unix_ns: Some(second * 1_000_000_000),
        method: Method::Sampling,
        measured: Measured::default().with(&[Metric::Samples, Metric::Blocked]),
        threads: vec!["main".into()],
        ..Header::default()
    })
}

fn own(kind: Kind, line: u32, text: &str) -> Arc<Place> {
    Place::new(kind, "app::main".into(), "app.rs".into(), (line, 1), text.into()).into()
}

fn native(name: &str) -> Arc<Place> {
    Place::new(Kind::Native, name.into(), "".into(), (0, 0), name.into()).into()
}

/// A sample is a millisecond.
fn samples(count: u64, blocked: u64) -> Figures {
    let mut figures = Figures::default();
    figures.costs[Metric::Samples] = count;
    figures.costs[Metric::Time] = count * 1_000_000;
    figures.costs[Metric::Blocked] = blocked * 1_000_000;
    figures
}

/// The program of [`probed`], started at `second`.
fn sampled(second: u64) -> Profile {
    let mut profile = builder(second);
    let main = profile.child(None, &own(Kind::Function, 1, "fn main()"), UNCOUNTED);
    let mut row = |parent, place| profile.child(Some(parent), &place, UNCOUNTED);
    let sort = row(main, own(Kind::Statement, 2, "values.sort();"));
    let stable = row(sort, native("alloc::slice::stable_sort"));
    let quicksort = row(stable, native("core::slice::sort::quicksort<u64>"));
    let compare = row(quicksort, own(Kind::Closure, 9, "|a| a.key"));
    let sleep = row(main, own(Kind::Statement, 3, "sleep(pause);"));
    let nanosleep = row(sleep, native("clock_nanosleep"));
    let lost = profile.child(None, &native("memcpy"), TRUNCATED);
    let rows = [(sort, 4, 0), (stable, 96, 0), (quicksort, 500, 0), (compare, 150, 0), (nanosleep, 200, 200)];
    for ((row, count, blocked), first) in rows.into_iter().chain([(lost, 50, 0)]).zip(1..) {
        profile.add(row, 0, &Figures { first_ns: Some(first), ..samples(count, blocked) });
    }
    profile.finish()
}

fn probed() -> Profile {
    let rows = [(1, "values.sort();", 7, 1, 3), (1, "sleep(pause);", 2, 1, 0), (1, "quick();", 5, 1, 1)];
    sketch(&[&[(0, "fn main()", 1, 1, 0)], &rows[..]].concat())
}

#[test]
fn a_sampled_profile_lacks_what_was_not_measured() {
    let (json, csv) = (written(&sampled(0), Format::Json), written(&sampled(0), Format::Csv));
    assert!(json.contains(r#""method":"sampling""#), "{json}");
    for absent in ["calls", "wait_ns", "allocs", "probe_ns"] {
        assert!(!json.contains(absent) && !csv.contains(absent), "{absent}");
    }
    assert_eq!(written(&load(&json).unwrap(), Format::Json), json);
}

#[test]
fn counts_go_on_the_sampled_rows_and_leave_their_times() {
    let json = written(&with_counts(&sampled(0), &probed()), Format::Json);
    let both = load(&json).unwrap();
    assert_eq!((both.method(), both.time()), (Method::SamplingWithCounts, sampled(0).time()));
    let figures = |name| {
        let row = both.find(name).next().unwrap();
        (row.is_counted().then_some(row.calls()), row.allocs(), row.time().as_millis())
    };
    assert_eq!(figures("values.sort();"), (Some(7), Some(3), 750));
    assert_eq!(figures("quick();"), (Some(5), Some(1), 0));
    assert_eq!(figures("clock_nanosleep"), (None, None, 200));
    assert_eq!((both.total(Metric::Allocs), written(&both, Format::Json)), (Some(4), json));
}

#[test]
fn a_stack_that_lacks_its_callers_still_gets_its_counts() {
    let mut profile = builder(0);
    let row = profile.child(None, &own(Kind::Statement, 4, "quick();"), TRUNCATED);
    profile.add(row, 0, &samples(9, 0));
    let both = with_counts(&profile.finish(), &probed());
    assert_eq!(
        both.find("quick();").map(|row| (row.calls(), row.time().as_millis())).collect::<Vec<_>>(),
        [(5, 9)]
    );
}

#[test]
fn statements_keep_their_order_however_samples_met_them() {
    let mut profile = builder(0);
    let main = profile.child(None, &own(Kind::Function, 1, "fn main()"), UNCOUNTED);
    let mut met = |parent, kind, line, text, first| {
        let row = profile.child(Some(parent), &own(kind, line, text), UNCOUNTED);
        profile.add(row, 0, &Figures { first_ns: Some(first), ..samples(1, 0) });
        row
    };
    let choice = met(main, Kind::Statement, 5, "if odd", 50);
    met(choice, Kind::Branch, 7, "else", 0);
    met(choice, Kind::Branch, 6, "then", 60);
    met(main, Kind::Statement, 9, "last();", 70);
    met(main, Kind::Statement, 2, "values.sort();", 90);
    let texts = |profile: &Profile| profile.rows().map(|row| row.text()).collect::<Vec<_>>().join(" ");
    let profile = profile.finish_sampled();
    assert_eq!(texts(&profile), "fn main() values.sort(); if odd else then last();");
    assert_eq!(profile.find("last();").next().unwrap().first(), Some(Duration::from_nanos(70)));
    // So do those that only the run for the counts has.
    let both = with_counts(&profile, &probed());
    assert_eq!(texts(&both), "fn main() values.sort(); sleep(pause); quick(); if odd else then last();");
}

#[test]
fn a_thread_whose_name_the_kernel_cut_is_one_thread_with_counts() {
    let run = |method, names: &[&str]| {
        let threads = names.iter().map(|&name| name.into()).collect();
        let mut profile = Builder::new(Header { method, threads, ..Header::default() });
        let main = profile.child(None, &own(Kind::Function, 1, "fn main()"), Flags::default());
        (0..names.len() as u32)
            .for_each(|thread| profile.add(main, thread, &Figures { calls: 1, ..samples(1, 0) }));
        profile.finish()
    };
    let sampled =
        run(Method::Sampling, &["tokio-runtime-w", "tokio-runtime-w", "tests::parses_a", "tests::parses_a"]);
    let whole = ["tests::parses_all", "tokio-runtime-worker", "tests::parses_any", "tokio-runtime-worker"];
    let both = with_counts(&sampled, &run(Method::Probes, &whole));
    let names: Vec<_> = both.threads().map(|(name, _)| name).collect();
    assert_eq!(names, ["tokio-runtime-worker", "tokio-runtime-worker", "tests::parses_a", "tests::parses_a"]);
}

#[test]
fn a_merge_with_a_sampled_profile_has_no_counts() {
    let merged = probed().merge(&sampled(0));
    assert_eq!((merged.method(), merged.total(Metric::Allocs)), (Method::Mixed, None));
    assert!(merged.rows().all(|row| !row.is_counted()));
}

#[test]
fn processes_side_by_side_share_their_wall_time() {
    let merged = merge_side_by_side([sampled(101), sampled(100), sampled(100)]);
    assert_eq!(
        (merged.wall().as_secs(), merged.time().as_secs(), merged.start()),
        (3, 3, sampled(100).start())
    );
    assert_eq!(merged.find("values.sort();").next().unwrap().first(), Some(Duration::from_nanos(1)));
}

#[test]
fn tables_rank_the_users_lines_and_name_the_native_function() {
    let profile = sampled(0);
    insta::assert_snapshot!("brief", profile.table().brief(true));
    insta::assert_snapshot!("whole", profile);
    insta::assert_snapshot!("hot_with_counts", with_counts(&profile, &probed()).table().view(View::Hot));
    for view in
        [View::Source, View::Flat, View::Callers, View::Threads, View::Allocs, View::Drops, View::Stalls]
    {
        let table = profile.table().view(view).to_string();
        assert!(
            table.contains("by sampling, 1,000 samples")
                && !table.replace("adds calls", "").contains("calls"),
            "{table}"
        );
    }
}

/// Threads, each with one line: its text, its milliseconds, those of them on the processor and on the clock, and the kind of the rest.
fn threads(lines: &[(&str, [u64; 3], Metric)]) -> Profile {
    let mut profile = builder(0);
    let measured = profile.header.measured.with(&KINDS_OF_WAIT).with(&[Metric::Preempted, Metric::Elapsed]);
    (profile.header.measured, profile.header.threads) = (measured, vec!["pool".into(); lines.len()]);
    profile.header.wall_ns = lines.iter().map(|line| line.1[2] * 1_000_000).sum();
    for (&(text, [millis, cpu, elapsed], rest), thread) in lines.iter().zip(0..) {
        let line = lines.iter().position(|line| line.0 == text).unwrap() as u32 + 1;
        let row = profile.child(None, &own(Kind::Statement, line, text), UNCOUNTED);
        let mut figures = samples(millis, if rest == Metric::Preempted { 0 } else { millis - cpu });
        (figures.costs[rest], figures.costs[Metric::Elapsed]) =
            ((millis - cpu) * 1_000_000, elapsed * 1_000_000);
        profile.add(row, thread, &figures);
    }
    profile.finish()
}

#[test]
fn hundreds_of_threads_that_idle_or_sleep_do_not_bury_the_busy_one() {
    let mut lines = vec![("compute();", [1000, 1000, 1000], Metric::Preempted)];
    lines.extend([("next(jobs);", [1000, 0, 0], Metric::Idle); 200]);
    lines.extend([("sleep(forever);", [1000, 0, 0], Metric::Sleep); 200]);
    let profile = threads(&lines);
    let report = words(profile.table().brief(true));
    assert_eq!(report[1], "Hottest line: app.rs:1 (100% of the elapsed time) compute();");
    assert!(
        report.contains(
            &"Shares leave out 200s in which threads sat idle, the largest part at app.rs:2.".into()
        ),
        "{report:#?}"
    );
    let hot = words(profile.table().view(View::Hot).columns([Column::SelfTime, Column::SelfShare]));
    assert_eq!(hot[4..6], ["compute(); app.rs:1 1.00s 100%", "next(jobs); app.rs:2 200s 0.0%"]);
}

#[test]
fn a_parallel_run_is_ranked_by_the_clock_on_a_crowded_machine_too() {
    // Eight threads share two cores for 400 ms, and then one works for 570 ms and sleeps for 300.
    let report = |slowdown: u64| {
        let mut lines = vec![("alone();", [570 * slowdown, 570, 570 * slowdown], Metric::Preempted)];
        lines.push(("sleep(pause);", [300, 0, 300], Metric::Sleep));
        lines.extend([("together();", [400 * slowdown, 100, 50 * slowdown], Metric::Preempted); 8]);
        let profile = threads(&lines);
        (words(profile.table().view(View::Hot).columns([])), profile.table().brief(true).to_string())
    };
    for (hot, brief) in [report(1), report(4)] {
        let first = hot.iter().position(|line| line == "Line").unwrap() + 1;
        assert_eq!(
            hot[first..first + 3],
            ["alone(); app.rs:1", "together(); app.rs:3", "sleep(pause); app.rs:2"]
        );
        assert!(brief.contains("- app.rs:1 `alone()`") && brief.contains("cores in use"), "{brief}");
    }
    // Of two threads with equal work, one finishes late since it is preempted more.
    let late = threads(&[
        ("work();", [400, 400, 200], Metric::Preempted),
        ("work();", [1000, 400, 800], Metric::Preempted),
    ]);
    assert!(!late.to_string().contains("ran alone"), "{late}");
    assert!(
        report(1).1.contains("45% of the wall time in which one thread ran alone")
            && report(1).1.contains("1.08 cores")
    );
}

#[test]
fn a_line_names_the_function_that_many_paths_end_in_and_the_header_divides_the_time() {
    let mut profile = builder(0);
    let line = profile.child(None, &own(Kind::Statement, 2, "writeln!(out, \"{a},{b}\");"), UNCOUNTED);
    let format = profile.child(Some(line), &native("core::fmt::write"), UNCOUNTED);
    let argument = profile.child(Some(format), &native("core::fmt::rt::Argument::fmt"), UNCOUNTED);
    profile.add(argument, 0, &samples(60, 0));
    for (caller, count) in [(format, 400), (argument, 540)] {
        let write = profile.child(Some(caller), &native("__GI___libc_write"), UNCOUNTED);
        let inner = profile.child(Some(write), &native("__syscall_cancel"), UNCOUNTED);
        profile.add(inner, 0, &samples(count, 0));
    }
    let profile = profile.finish();
    let report = words(profile.table().brief(true));
    assert!(report[1].contains("(100% of the time, in write)"), "{report:#?}");
    assert_eq!(report[2], "Processor time: 94% system calls, 6.0% formatting.");
}

#[test]
fn statements_on_one_line_each_name_their_own_native_function() {
    let mut profile = builder(0);
    for (column, text, name, count) in [(1, "a.sort();", "quicksort", 900), (11, "b.clone();", "memcpy", 100)]
    {
        let place = Place { column, ..Place::clone(&own(Kind::Statement, 2, text)) };
        let line = profile.child(None, &place.into(), UNCOUNTED);
        let row = profile.child(Some(line), &native(name), UNCOUNTED);
        profile.add(row, 0, &samples(count, 0));
    }
    let table = profile.finish().table().brief(true).to_string();
    for row in ["a.sort();  app.rs:2  in quicksort", "b.clone();  app.rs:2  in memcpy"] {
        assert!(table.contains(row), "{table}");
    }
}

#[test]
fn the_header_says_how_much_processor_time_no_sample_met() {
    let mut profile = builder(0);
    let main = profile.child(None, &own(Kind::Function, 1, "fn main()"), UNCOUNTED);
    profile.add(main, 0, &samples(800, 500));
    let unsampled = profile.child(None, &native(timeit_profile::UNSAMPLED), UNCOUNTED);
    profile.add(unsampled, 0, &samples(100, 0));
    let report = profile.finish().table().to_string();
    assert!(report.lines().nth(1).unwrap().starts_with("No sample met 25% of the 400ms"), "{report}");
    assert!(!sampled(0).table().to_string().contains("No sample met"));
}
