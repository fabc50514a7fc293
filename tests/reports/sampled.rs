//! Profiles that were sampled from outside, alone and with a probed run's counts.

use std::time::{Duration, SystemTime};

use timeit_core::__private::{SampledPlace, SampledProfile, Samples, merge_side_by_side, with_counts};
use timeit_core::{Format, Kind, Method, Metric, Profile};

use crate::{load, sketch, written};

/// The program of [`probed`], started at `second`. A sample is a millisecond.
pub fn sampled(second: u64) -> Profile {
    let mut profile = SampledProfile::new(SystemTime::UNIX_EPOCH + Duration::from_secs(second));
    let thread = profile.thread("main");
    let own = |kind, line, text| SampledPlace::new(kind, "app::main", "app.rs", (line, 1), text);
    let native = |name| SampledPlace::new(Kind::Native, name, "", (0, 0), name);
    let main = profile.row(None, &own(Kind::Function, 1, "fn main()"));
    let sort = profile.row(Some(main), &own(Kind::Statement, 2, "values.sort();"));
    let stable = profile.row(Some(sort), &native("alloc::slice::stable_sort"));
    let quicksort = profile.row(Some(stable), &native("core::slice::sort::quicksort<u64>"));
    let compare = profile.row(Some(quicksort), &own(Kind::Closure, 9, "|a| a.key"));
    let sleep = profile.row(Some(main), &own(Kind::Statement, 3, "sleep(pause);"));
    let nanosleep = profile.row(Some(sleep), &native("clock_nanosleep"));
    let lost = profile.truncated_root(&native("memcpy"));
    let rows = [(sort, 4, 0), (stable, 96, 0), (quicksort, 500, 0), (compare, 150, 0), (nanosleep, 200, 200)];
    for ((row, count, blocked), first) in rows.into_iter().chain([(lost, 50, 0)]).zip(1..) {
        let (time_ns, blocked_ns) = (count * 1_000_000, blocked * 1_000_000);
        profile.add(
            row,
            thread,
            Samples { count, time_ns, blocked_ns, first_ns: Some(first), longest_ns: None },
        );
    }
    profile.finish(Duration::from_secs(2))
}

fn probed() -> Profile {
    let rows = [(1, "values.sort();", 7, 1, 3), (1, "sleep(pause);", 2, 1, 0), (1, "quick();", 5, 1, 1)];
    sketch(&[&[(0, "fn main()", 1, 1, 0)], &rows[..]].concat())
}

#[test]
fn a_sampled_profile_is_version_2_and_lacks_what_was_not_measured() {
    let (json, csv) = (written(&sampled(0), Format::Json), written(&sampled(0), Format::Csv));
    assert!(json.contains(r#""version":2"#) && json.contains(r#""method":"sampling""#), "{json}");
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
