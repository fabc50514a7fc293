//! The time axis, on runs that are made up.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use timeit_core::{Format, Metric, Profile, Row, View};
use timeit_profile::{
    Builder, Figures, Flags, Header, Interval, JournalEntry, Kind, Measured, Place, Slice, Waiting,
    compact_journal, header_of, merge_side_by_side, window,
};

use crate::{MS, load, opened, saved, words, written};

const METRICS: [Metric; 4] = [Metric::Time, Metric::Blocked, Metric::Preempted, Metric::Allocs];
const LINES: [&str; 4] = ["load();", "parse();", "sort();", "reply().await;"];

/// Records as the recorder and the sampler do. Two threads have the three lanes.
#[derive(Default)]
struct Run {
    now_ns: u64,
    intervals: Vec<Interval>,
    entries: Vec<JournalEntry<5>>,
    /// Each entry as it was added, with its moment.
    truth: Vec<(u64, JournalEntry<5>)>,
}

impl Run {
    /// The amounts are calls, running, blocked and preempted time, and allocations.
    fn add(&mut self, lane: u32, line: usize, amounts: [u64; 5]) {
        let entry = JournalEntry { interval: self.intervals.len() as u32, lane, row: line as u32, amounts };
        self.entries.push(entry);
        self.truth.push((self.now_ns, entry));
    }

    fn pass(&mut self, nanos: u64) {
        self.now_ns += nanos;
        self.intervals.push(Interval { end_ns: self.now_ns, heap_bytes: None });
        let (intervals, entries) = compact_journal(0, 600, &mut self.intervals, &mut self.entries);
        self.intervals.truncate(intervals);
        self.entries.truncate(entries);
    }

    fn builder(&self, start_unix_ns: u64) -> Builder {
        let mut builder = Builder::new(Header {
            wall_ns: self.now_ns,
            start_unix_ns: Some(start_unix_ns),
            measured: Measured::default().with(&METRICS),
            threads: vec!["main".into(), "worker".into()],
            ..Header::default()
        });
        let mut add = |parent, kind, line: usize, text: &str| {
            let place = Place::new(kind, "app::main".into(), "app.rs".into(), (line as u32, 1), text.into());
            builder.child(parent, &Arc::new(place), Flags::default())
        };
        let main = add(None, Kind::Function, 1, "fn main()");
        let rows = [0, 1, 2, 3].map(|line| add(Some(main), Kind::Statement, line + 2, LINES[line]));
        for entry in &self.entries {
            let (row, figures) = (rows[entry.row as usize], figures(entry.amounts));
            builder.add(row, entry.lane.min(1), &figures);
            builder.add_slice(row, Slice::new(entry.interval, entry.lane, &figures));
        }
        builder
    }

    fn profile(&self, start_unix_ns: u64) -> Profile {
        self.finish(self.builder(start_unix_ns))
    }

    fn finish(&self, mut builder: Builder) -> Profile {
        builder.fit_timeline(&self.intervals, None, vec![0, 1, 1]);
        builder.finish()
    }
}

fn figures([calls, running, blocked, preempted, allocs]: [u64; 5]) -> Figures {
    let mut figures = Figures { calls, ..Figures::default() };
    for (metric, amount) in
        METRICS.into_iter().zip([running + blocked + preempted, blocked, preempted, allocs])
    {
        figures.costs[metric] = amount;
    }
    figures
}

fn random_run(random: &mut fastrand::Rng) -> Run {
    let mut run = Run::default();
    for _ in 0..random.usize(3..300) {
        for _ in 0..random.usize(1..6) {
            run.add(random.u32(..3), random.usize(..4), [9, MS, MS, MS, 9].map(|most| random.u64(1..most)));
        }
        run.pass(random.u64(MS..50 * MS));
    }
    run
}

/// A second of `load`, two of `parse` on both workers, and a second in which `sort` waits.
fn three_phases() -> Run {
    let mut run = Run::default();
    for step in 0..40 {
        match step {
            ..10 => run.add(0, 0, [1, 100 * MS, 0, 0, 5]),
            10..30 => [1, 2].into_iter().for_each(|lane| run.add(lane, 1, [3, 100 * MS, 0, 0, 0])),
            _ => run.add(0, 2, [0, 0, 100 * MS, 0, 0]),
        }
        run.pass(100 * MS);
    }
    run
}

type Sums = BTreeMap<(String, String), [u64; 6]>;

/// The figures of each line on each thread, over all the profiles.
fn sums<'a>(profiles: impl IntoIterator<Item = &'a Profile>) -> Sums {
    let mut sums = Sums::new();
    for (thread, part) in profiles.into_iter().flat_map(Profile::threads) {
        for row in part.rows().filter(|row| row.self_time().as_nanos() > 0) {
            let costs = METRICS.into_iter().chain([Metric::Cpu]).map(|metric| row.own(metric).unwrap());
            let sum = sums.entry((thread.into(), row.text().into())).or_default();
            sum.iter_mut().zip(costs.chain([row.calls()])).for_each(|(sum, part)| *sum += part);
        }
    }
    sums
}

fn ends(profile: &Profile) -> Vec<u64> {
    header_of(profile).timeline.as_ref().unwrap().intervals.iter().map(|interval| interval.end_ns).collect()
}

/// Cuts at a few moments that are nearest to different ends of intervals.
fn adjoining(profile: &Profile, random: &mut fastrand::Rng) -> Vec<Profile> {
    let ends = ends(profile);
    let cuts = ends[..ends.len() - 1].iter().filter(|_| random.u8(..8) == 0).map(|end| Some(end + 1));
    let bounds: Vec<_> = [None].into_iter().chain(cuts).chain([None]).collect();
    bounds.windows(2).map(|pair| window(profile, pair[0], pair[1]).unwrap()).collect()
}

#[test]
fn adjoining_windows_add_up_to_the_whole_and_each_has_what_happened_in_it() {
    let mut merged = 0;
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let run = random_run(random);
        let text = written(&run.profile(0), Format::Json);
        let profile = load(&text).unwrap();
        assert_eq!(written(&profile, Format::Json), text, "seed {seed}");
        assert!(ends(&profile).len() <= 64, "seed {seed}");
        merged += usize::from(run.entries.len() < run.truth.len() * 3 / 4);

        let parts = adjoining(&profile, random);
        assert_eq!(sums(&parts), sums([&profile]), "seed {seed}");
        assert_eq!(
            parts.iter().map(Profile::wall).sum::<std::time::Duration>(),
            profile.wall(),
            "seed {seed}"
        );
        for part in &parts {
            let bounds = header_of(part).window.clone().unwrap();
            let within = run.truth.iter().filter(|(moment, _)| bounds.contains(moment));
            let calls: u64 = within.map(|(_, entry)| entry.amounts[0]).sum();
            assert_eq!(part.rows().map(Row::calls).sum::<u64>(), calls, "seed {seed}");
        }

        let hidden =
            profile.hide(|row| row.text() == LINES[0]).rename(|row| (row.line() > 3).then(|| "x".into()));
        for changed in [profile.flatten(), hidden] {
            let parts = adjoining(&changed, random);
            assert_eq!(sums(&parts), sums([&changed]), "seed {seed}");
        }
    }
    assert!(merged > 10);
}

#[test]
fn windows_add_up_after_the_totals_were_corrected_and_over_processes() {
    for seed in 0..40 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let run = random_run(random);
        let mut builder = run.builder(5000 * MS);
        for row in 0..5 {
            builder.add(row, random.u32(..2), &figures([9, MS, MS, MS, 9].map(|most| random.u64(1..most))));
        }
        let corrected = run.finish(builder);
        assert_eq!(sums(&adjoining(&corrected, random)), sums([&corrected]), "seed {seed}");

        let others = [(); 3].map(|()| random_run(random).profile(random.u64(..20_000 * MS)));
        let all = merge_side_by_side(others.iter().chain([&corrected]));
        let total = |profile: &Profile| METRICS.map(|metric| profile.total(metric).unwrap());
        let sum: Profile = adjoining(&all, random).iter().sum();
        assert_eq!(total(&sum), total(&all), "seed {seed}");
    }
}

#[test]
fn a_later_process_is_later_on_the_axis() {
    let run = three_phases();
    let both = merge_side_by_side([run.profile(7000 * MS), run.profile(1000 * MS)]);
    let texts = |from, to| {
        let part = window(&both, Some(from * MS), Some(to * MS)).unwrap();
        part.rows().skip(1).map(|row| row.text().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!([texts(0, 900), texts(6000, 6900), texts(7200, 8800)], [[LINES[0]], [LINES[0]], [LINES[1]]]);
    assert_eq!(
        header_of(&merge_side_by_side([run.profile(9)])).timeline,
        header_of(&run.profile(9)).timeline
    );
}

#[test]
fn a_long_run_keeps_even_intervals_and_its_last_seconds_apart() {
    let mut run = Run::default();
    for _ in 0..3000 {
        run.add(0, 0, [1; 5]);
        run.pass(1000 * MS);
    }
    let lengths: Vec<u64> = ends(&run.profile(0)).windows(2).map(|pair| (pair[1] - pair[0]) / MS).collect();
    assert!(lengths.ends_with(&[1000; 4]) && run.entries.len() < 64, "{lengths:?}");
    assert!(lengths.iter().all(|&length| length < 3 * 3_000_000 / 64), "{lengths:?}");
}

#[test]
fn a_window_gives_its_real_bounds_and_lacks_what_cannot_be_cut() {
    let run = three_phases();
    let mut builder = run.builder(0);
    builder.header.counts_waiting = true;
    let waiting = Waiting { count: 12, oldest_ns: 900 * MS, longest_finished_ns: None };
    builder.add(4, 0, &Figures { waiting: Some(waiting.into()), ..Figures::default() });
    builder.add(2, 1, &Figures { longest_ns: Some(MS), first_ns: Some(1000 * MS), ..Figures::default() });
    let profile = run.finish(builder);
    let file = |from, to| -> Value {
        serde_json::from_str(&written(&window(&profile, from, to).unwrap(), Format::Json)).unwrap()
    };
    let middle = file(Some(1520 * MS), Some(2480 * MS));
    assert_eq!(["from_ns", "to_ns", "wall_ns"].map(|name| &middle[name]), [1500 * MS, 2500 * MS, 1000 * MS]);
    let parse = &middle["sections"][1];
    assert_eq!([&parse["text"], &parse["calls"]], [&json!(LINES[1]), &json!(60)]);
    assert!(["longest_ns", "first_ns", "waiting"].iter().all(|name| parse[name].is_null()), "{parse}");
    assert!(words(opened(&middle))[0].contains("in 1.00s of wall time (2.00×) from 1.50s to 2.50s"));
    assert_eq!(file(Some(3000 * MS), None)["sections"][2]["waiting"], 12);

    // A window of a window counts from the run's start too, and one within an interval is that interval.
    let inner = window(&opened(&middle), Some(2010 * MS), Some(2020 * MS)).unwrap();
    assert_eq!(header_of(&inner).window, Some(2000 * MS..2100 * MS));
}

#[test]
fn a_bad_window_or_timeline_is_refused_with_its_cause() {
    let profile = three_phases().profile(0);
    let refusal = |profile, from, to| window(profile, from, to).unwrap_err().to_string();
    assert!(refusal(&profile, Some(2 * MS), Some(MS)).contains("must end after it starts"));
    assert!(refusal(&profile, Some(4000 * MS), None).contains("which is from 0 to 4.00s"));
    let (old, sum) = (saved(), profile.merge(&profile));
    assert!([&old, &sum].iter().all(|it| refusal(it, None, Some(MS)).contains("no timeline")));

    let file: Value = serde_json::from_str(&written(&profile, Format::Json)).unwrap();
    for (field, value, cause) in [
        ("intervals", json!([]), "missing or out of order"),
        ("intervals", json!([{"end_ns": 2}, {"end_ns": 1}]), "missing or out of order"),
        ("intervals", json!(vec![json!({}); 1025]), "more than 1024"),
        ("lanes", json!([0, 1, 2]), "names thread 2"),
        ("slices", json!([[0, 40, 0]]), "slice 0 names no interval"),
        ("slices", json!([[0, 0]]), "slice 0 names no interval"),
        ("slices", json!([[5, 0, 0, 1]]), "names section 5"),
    ] {
        let mut damaged = file.clone();
        damaged["timeline"][field] = value;
        let error = load(damaged.to_string()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_view_gives_each_phase_its_start_length_cores_and_line() {
    let profile = three_phases().profile(0);
    let table = profile.table().view(View::Timeline);
    assert_eq!(
        words(table.clone().width(80))[2..6],
        [
            "start length cores over time share Leading line",
            "0 1.00s 1.00 ▅▅▅········· 100% load(); app.rs:2",
            "1.00s 2.00s 2.00 ···██████··· 100% parse(); app.rs:3",
            "3.00s 1.00s 0.00 ·········▁▁▁ 100% waits: sort(); app.rs:4",
        ]
    );
    assert_eq!(words(table.clone().top(2)).iter().filter(|line| line.contains("app.rs")).count(), 2);
    assert!(table.clone().ascii(true).to_string().contains(" ======.................. "));
    for width in [10, 40, 120] {
        let text = table.clone().width(width).to_string();
        assert!(text.lines().all(|line| line.chars().count() <= width), "{text}");
    }
    let mut markdown = Vec::new();
    table.write(Format::Markdown, &mut markdown).unwrap();
    let markdown = String::from_utf8(markdown).unwrap();
    let rows = markdown.lines().filter(|line| line.starts_with('|'));
    assert_eq!(Vec::from_iter(rows.map(|row| row.matches('|').count())), [7; 5], "{markdown}");
}

#[test]
fn chance_among_a_few_lines_makes_no_phases_but_more_threads_do() {
    let (mut run, random) = (Run::default(), &mut fastrand::Rng::with_seed(1));
    for step in 0..60 {
        for lane in 0..if step < 40 { 1 } else { 3 } {
            (0..10).for_each(|_| run.add(lane, random.usize(..4), [1, MS, 0, 0, 0]));
        }
        run.pass(10 * MS);
    }
    let lines = words(run.profile(0).table().view(View::Timeline));
    let phases: Vec<_> = lines.iter().filter(|line| line.contains("app.rs")).collect();
    assert!(
        matches!(&phases[..], [one, three] if one.starts_with("0 400ms 1.00") && three.starts_with("400ms 200ms 3.00")),
        "{lines:#?}"
    );
}

#[test]
fn every_view_shows_any_window() {
    let random = &mut fastrand::Rng::with_seed(7);
    let views = "x".parse::<View>().unwrap_err().to_string();
    for part in adjoining(&random_run(random).profile(0), random) {
        let bounds = header_of(&part).bounds().unwrap();
        for view in views.split_once("from ").unwrap().1.split(", ") {
            assert!(part.table().view(view.parse().unwrap()).to_string().contains(&bounds), "{view}");
        }
    }
}

/// In a run of 4 s, `main` awaits a callee in which 12 futures wait.
fn stuck(oldest_ms: u64, finished_ms: Option<u64>) -> Profile {
    let run = three_phases();
    let mut builder = run.builder(0);
    builder.header.counts_waiting = true;
    let place =
        Place::new(Kind::Statement, "app::reply".into(), "app.rs".into(), (9, 1), "lock().await;".into());
    let inner = builder.child(Some(4), &Arc::new(place), Flags::default());
    let waiting =
        Waiting { count: 12, oldest_ns: oldest_ms * MS, longest_finished_ns: finished_ms.map(|it| it * MS) };
    let figures =
        Figures { calls: 30, wait_ns: 5000 * MS, waiting: Some(waiting.into()), ..Figures::default() };
    [4, inner].into_iter().for_each(|row| builder.add(row, 0, &figures));
    run.finish(builder)
}

#[test]
fn a_finding_names_the_innermost_await_of_futures_that_wait_far_too_long() {
    let findings = |profile: &Profile| -> Vec<String> {
        words(profile.table()).into_iter().filter(|line| line.contains("futures waiting")).collect()
    };
    let start = "- app.rs:9 `lock().await` has 12 futures waiting, the oldest for";
    let end = "If that is not meant, look at what should wake it.";
    let for_most = stuck(3000, None);
    assert_eq!(
        findings(&for_most),
        [format!("{start} 3.00s, which is most of the run; no wait there has ended. {end}")]
    );
    assert_eq!(
        findings(&stuck(900, Some(20))),
        [format!("{start} 900ms; the waits that ended took at most 20.0ms. {end}")]
    );
    assert_eq!(
        findings(&stuck(900, Some(0))),
        [format!("{start} 900ms; no future has waited there and got past. {end}")]
    );
    for usual in [stuck(900, None), stuck(900, Some(500)), stuck(50, Some(1))] {
        assert_eq!(findings(&usual), [""; 0]);
        assert_eq!(findings(&window(&usual, Some(3900 * MS), None).unwrap()), [""; 0]);
    }
    assert_eq!(
        words(for_most.table().view(View::Awaits))[2..5],
        [
            "Await calls wait waiting oldest",
            "lock().await; app.rs:9 30 5.00s 12 3.00s",
            "reply().await; app.rs:5 in what it awaits 30 5.00s 12 3.00s",
        ]
    );
}
