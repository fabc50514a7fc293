//! Why a line is slow: it blocks, stalls now and then, grows a buffer, or allocates for a moment.

use std::hint::black_box;
use std::time::{Duration, Instant};

use timeit_core::{Metric, Row, Timer, View, timed, timeit, timeit_all};

use crate::{assert_about_or_over, only, profile_of, sleep};

fn nanos(row: Row<'_>, metric: Metric) -> Duration {
    Duration::from_nanos(row.total(metric).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_sleep_is_blocked_time_and_computing_is_not() {
    fn compute(millis: u64) {
        let used = || rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
        let start = used();
        while Duration::try_from(used() - start).unwrap() < Duration::from_millis(millis) {}
    }
    #[timeit_all]
    fn both() {
        compute(20);
        sleep(30);
    }
    let profile = profile_of(both);
    let computing = only(&profile, "compute(20);");
    assert_about_or_over(nanos(computing, Metric::Cpu), 20);
    // However busy the machine is, at most a page fault blocks it.
    assert!(nanos(computing, Metric::Blocked) < computing.time() / 2);
    assert_about_or_over(nanos(only(&profile, "sleep(30);"), Metric::Blocked), 25);
    assert!(
        nanos(only(&profile, "both"), Metric::Blocked)
            >= nanos(only(&profile, "sleep(30);"), Metric::Blocked)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_thread_that_is_still_waiting_shows_its_blocked_time_so_far() {
    #[timeit_all]
    fn still_waiting(meeting: &std::sync::Barrier) {
        black_box([meeting.wait(), meeting.wait()]);
    }
    let meeting = std::sync::Barrier::new(2);
    let profile = std::thread::scope(|scope| {
        scope.spawn(|| still_waiting(&meeting));
        (meeting.wait(), sleep(50), crate::part_of("still_waiting"), meeting.wait()).2
    });
    for metric in [Metric::Blocked, Metric::Longest] {
        assert_about_or_over(nanos(only(&profile, "still_waiting"), metric), 40);
    }
}

#[test]
fn percentiles_are_of_whole_calls_across_threads_and_start_anew_at_a_reset() {
    static REQUESTS: Timer = Timer::new("percentiles");
    #[timeit_all(timer = REQUESTS)]
    fn request(millis: u64) {
        sleep(1);
        sleep(millis - 1);
    }
    let figures = || {
        let profile = REQUESTS.snapshot();
        [Metric::P50, Metric::P99, Metric::Max, Metric::Longest]
            .map(|it| nanos(only(&profile, "request"), it))
    };
    std::thread::spawn(|| request(300)).join().unwrap();
    [2, 2, 9, 9, 9].into_iter().for_each(request);
    let [p50, p99, max, longest] = figures();
    [(p50, 9), (p99, 300), (max, 300), (longest, 299)]
        .into_iter()
        .for_each(|(time, millis)| assert_about_or_over(time, millis));

    let start = Instant::now();
    REQUESTS.reset();
    request(3);
    let [p50, _, max, longest] = figures();
    assert_about_or_over(p50, 3);
    assert!(max.max(longest) <= start.elapsed() * 11 / 10, "nothing from before the reset is left");
}

#[test]
fn recorded_durations_give_percentiles_within_a_tenth() {
    let mut random = fastrand::Rng::with_seed(15);
    let mut durations: Vec<u64> =
        (0..5000).map(|_| (1000 << random.u32(0..20)) + random.u64(0..77_000)).collect();
    let record = |&nanos: &u64| timeit_core::record("outside", Duration::from_nanos(nanos), 0);
    let profile = profile_of(|| durations.iter().for_each(record));
    durations.sort_unstable();
    for (metric, exact) in
        [(Metric::P50, durations[2499]), (Metric::P99, durations[4949]), (Metric::Max, durations[4999])]
    {
        assert!(only(&profile, "outside").total(metric).unwrap().abs_diff(exact) <= exact / 10, "{metric}");
    }
}

#[tokio::test]
async fn a_futures_call_lasts_from_its_first_poll_and_a_run_in_a_poll_holds_the_worker() {
    static SERVICE: Timer = Timer::new("worker");
    #[timeit_all(timer = SERVICE)]
    async fn serve() {
        tokio::time::sleep(Duration::from_millis(20)).await;
        sleep(30);
    }
    SERVICE.timed("whole", timed("inner", serve())).await;
    timeit!(timer = SERVICE, "outside", sleep(10));
    let profile = SERVICE.snapshot();
    ["whole", "serve"]
        .into_iter()
        .for_each(|name| assert_about_or_over(nanos(only(&profile, name), Metric::P50), 50));
    let mut saved = Vec::new();
    profile.table().write(timeit_core::Format::Json, &mut saved).unwrap();
    let saved: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    let held_worker = |text: &str| {
        let is_of_row =
            |stall: &&serde_json::Value| stall["path"].as_array().unwrap().last().unwrap()["text"] == text;
        saved["stalls"].as_array().unwrap().iter().find(is_of_row).map(|stall| stall["held_worker"] == true)
    };
    assert_eq!(["sleep(30);", "outside"].map(held_worker), [Some(true), Some(false)]);
    assert!(profile.table().view(View::Stalls).to_string().contains("sleep(30);"));
}

#[test]
fn reallocations_and_temporaries_are_on_the_line_that_allocated() {
    #[timeit_all]
    fn churn() -> Vec<String> {
        let (mut kept, mut grown) = (Vec::with_capacity(1000), Vec::<u8>::with_capacity(1));
        for n in 0..1000 {
            kept.push(String::from("kept"));
            grown.reserve_exact(n + 2);
            grown.reserve_exact(n + 2 + usize::from(n == 999));
            let brief = black_box(Box::new(n));
            drop(brief);
        }
        kept
    }
    let profile = profile_of(churn);
    let figures =
        |text| [Metric::Reallocs, Metric::Temporaries].map(|it| only(&profile, text).total(it).unwrap());
    let lines = [
        r#"kept.push(String::from("kept"));"#,
        "grown.reserve_exact(n + 2);",
        "let brief = black_box(Box::new(n));",
        "drop(brief);",
    ];
    assert_eq!(lines.map(figures), [[0, 0], [1000, 0], [0, 1000], [0, 0]]);
    assert_eq!(figures("churn"), [1001, 1000]);
}
