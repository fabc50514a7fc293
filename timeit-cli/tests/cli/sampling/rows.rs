//! The tree that samples make.

use std::time::Duration;

use timeit_profile::{Kind, Metric, Profile};

use super::{has_native_below, only, path, top};
use crate::support::{Outcome, Sandbox, functions};

#[track_caller]
fn assert_has_every_kind_of_row(profile: &Profile) {
    let below_main = |text| path(only(profile, text))[2..].join(" > ");
    let in_loop = "fn branches(count: u32) > for index in 0..count";
    assert_eq!(below_main("busy!(43);"), format!("{in_loop} > if index == 0 > then > busy!(43);"));
    assert_eq!(below_main("busy!(44);"), format!("{in_loop} > if index == 0 > else > busy!(44);"));
    assert_eq!(
        below_main("busy!(42);"),
        format!("{in_loop} > match index > _ => inlined() > fn inlined() > busy!(42);")
    );
    assert_eq!(
        below_main("busy!(41);"),
        "fn branches(count: u32) > } drop slow > fn drop(&mut self) > busy!(41);"
    );
    assert_eq!(below_main("busy!(47);"), "fn outer() > inner().await; > fn inner() > busy!(47);");
    assert_eq!(only(profile, "fn inner()").function(), "rows::inner");
    assert_eq!(only(profile, "fn drop(&mut self)").function(), "rows::Slow::drop");
    assert_eq!(only(profile, "while steps > 0").kind(), Kind::Loop);

    // A thousand calls are one row, with its root.
    assert_eq!(
        below_main("return busy!(46);"),
        "fn descend(depth: u32) -> u64 > if depth == 0 > then > return busy!(46);"
    );
    assert!(only(profile, "fn descend(depth: u32) -> u64").is_recursive());
    assert!(!only(profile, "fn outer()").is_recursive());

    for stage in ["|_| busy!(24)", "|_| busy!(25) > 0"] {
        assert_eq!(only(profile, stage).kind(), Kind::Closure);
        assert!(only(profile, stage).parent().unwrap().text().starts_with("let kept"));
    }
    assert!(only(profile, "|_| busy!(26) > 0").parent().unwrap().text().starts_with("assert!"));
    assert_eq!(
        path(only(profile, "busy!(48);"))[..2],
        ["fn main()", "let worker = std::thread::spawn(|| { … });"]
    );

    let sleep = only(profile, "std::thread::sleep(Duration::from_millis(200));");
    assert!(sleep.total(Metric::Blocked).unwrap() > 100_000_000);
    let chain = only(profile, "let chained = Some(49).map(spin);");
    assert!(chain.children().any(|stage| stage.text().contains("map") && stage.line() == chain.line() + 1));
    assert!(has_native_below(profile, sleep, "nanosleep"));
    assert!(has_native_below(profile, only(profile, "values.sort_unstable();"), "quicksort<u64"));
    assert!(has_native_below(profile, only(profile, "busy!(43);"), "outside::spin"));
    assert!(
        profile.rows().all(|row| !row.text().contains("lang_start") && !row.text().contains("__libc_start"))
    );
}

#[test]
fn samples_give_the_attributes_rows_and_native_ones_below() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --sample --bin rows");
    assert_has_every_kind_of_row(&profile);
    outcome.says("samples");
    assert!(profile.rows().all(|row| !row.is_counted()) && profile.total(Metric::Frees).is_none());

    project.timeit("run --sample --bin rows -o first.json").ended_with(0);
    let saved: serde_json::Value = serde_json::from_str(&project.read("first.json")).unwrap();
    assert_eq!((&saved["version"], &saved["method"]), (&3.into(), &"sampling".into()));
    assert!(saved["sections"][0].get("calls").is_none());
    project.timeit("show first.json --view source").ended_with(0).shows("use outside::spin;");
    project.timeit("show first.json --view stalls").ended_with(0).shows("from_millis(200)");
    for view in ["tree", "flat", "hot", "callers", "threads"] {
        project.timeit(&format!("show first.json --view {view}")).ended_with(0).shows("main");
    }
    for format in ["html", "csv", "md", "folded", "svg", "pb.gz"] {
        project.timeit(&format!("show first.json -o out.{format}")).ended_with(0);
    }
    project.timeit("merge first.json first.json -o twice.json").ended_with(0);
    project.timeit("diff first.json twice.json").ended_with(0).shows("rows.rs");
}

#[test]
fn link_time_optimisation_aborts_and_stripping_lose_no_row() {
    let project = Sandbox::of("sampled");
    assert_has_every_kind_of_row(&project.profile("run --sample --bin rows --profile shipped").1);
}

/// A program that is busy for as many milliseconds as its input says, and prints that number.
fn reader() -> Sandbox {
    let project = Sandbox::building();
    let main = "fn main() {
        let millis = std::io::read_to_string(std::io::stdin()).unwrap().parse().unwrap_or(60);
        let start = std::time::Instant::now();
        while start.elapsed().as_millis() < millis {}
        println!(\"{millis}\");
    }";
    project.package(".", "", "main.rs", main);
    project
}

#[test]
fn remapped_paths_and_a_linker_that_strips_lose_no_row() {
    let project = reader();
    let flags =
        "'--remap-path-prefix=src=/elsewhere/src', '-Clink-arg=-s', '-C', 'link-args=-Wl,--strip-all'";
    project.write(".cargo/config.toml", format!("build.rustflags = [{flags}]"));
    let profile = project.profile("run --sample").1;
    let line = only(&profile, "while start.elapsed().as_millis() < millis");
    assert_eq!((line.file(), line.line()), ("src/main.rs", 4));
}

#[test]
fn both_runs_for_counts_read_an_input_file_from_its_start() {
    let project = reader();
    project.write("input", "70");
    let input = std::fs::File::open(project.path("input")).unwrap();
    let outcome = Outcome::of(project.command("run --sample --counts").stdin(input)).ended_with(0);
    assert_eq!(outcome.stdout, "70\n70\n");
}

#[test]
fn the_selection_says_what_is_the_users() {
    let project = Sandbox::of("sampled");
    let profile = project.profile("run --sample --bin rows --fn branches --fn constant --depth 1").1;
    assert_eq!(functions(&profile), ["rows::branches", "rows::constant"]);
    let line = only(&profile, "for index in 0..count");
    assert_eq!(path(line), ["fn branches(count: u32)", "for index in 0..count"]);
    assert!(line.children().all(|row| row.kind() == Kind::Native));
    assert!(has_native_below(&profile, line, "rows::inlined"));

    let profile = project.profile("run --sample --bin rows --package outside").1;
    assert_eq!(functions(&profile), ["outside::spin"]);
}

#[test]
fn counts_come_from_a_second_run() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --counts --bin rows");
    outcome.says("runs again");
    // Each would be two rows if the two methods gave it different places.
    assert_has_every_kind_of_row(&profile);
    for (text, calls) in
        [("if index == 0", 2), ("busy!(44);", 1), ("busy!(48);", 1), ("if depth == 0", 1_001)]
    {
        assert_eq!(only(&profile, text).calls(), calls, "{text}");
    }
    assert_eq!(only(&profile, "|_| busy!(24)").calls(), 2);
    assert!(!only(&profile, "|_| busy!(26) > 0").is_counted());
    let collect = profile.rows().find(|row| row.text().starts_with("let mut values")).unwrap();
    assert_eq!(collect.alloc_bytes(), Some(16_000_000));
    assert!(collect.total(Metric::Frees).is_some());
}

#[test]
fn tests_and_benchmarks_are_sampled() {
    let project = Sandbox::of("sampled");
    assert_eq!(
        functions(&project.profile("test --sample --release --test slow").1),
        ["slow::first", "slow::second"]
    );
    assert_eq!(functions(&project.profile("bench --sample --bench spin").1), ["spin::main"]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_is_sampled() {
    let project = Sandbox::of("sampled");
    assert_eq!(
        functions(&project.profile("nextest --sample --release --test slow").1),
        ["slow::first", "slow::second"]
    );
}

#[test]
fn idle_threads_do_not_bury_the_busy_one() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --sample --bin crowd -- idle");
    let hottest = outcome.stderr.lines().find(|line| line.starts_with("Hottest")).unwrap();
    assert!(!hottest.contains("barrier") && outcome.stderr.contains("work(300)"), "{}", outcome.stderr);
    // All 300 threads are at the barrier before the work begins, and that takes at least 300 ms.
    let waited: u64 = profile.find("barrier.wait();").filter_map(|row| row.total(Metric::Blocked)).sum();
    assert!(Duration::from_nanos(waited) > 300 * Duration::from_millis(100));
}

#[test]
fn short_lived_threads_and_processes_are_met() {
    let project = Sandbox::of("sampled");
    let profile = project.profile("run --sample --bin crowd -- short").1;
    assert!(only(&profile, "|| black_box(spin(1))").time() > Duration::from_millis(30));
    assert!(only(&profile, "\"child\" => _ = black_box(spin(4))").time() > Duration::from_millis(20));
    assert!(profile.threads().any(|(name, _)| name == "brief") && profile.threads().count() < 20);
}

#[test]
fn a_handler_keeps_its_root_and_a_stack_without_one_is_marked() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --sample --bin crowd -- odd");
    assert!(path(only(&profile, "black_box(spin(61));")).contains(&"libc::raise(libc::SIGUSR1);"));
    assert!(top(profile.find("black_box(spin(62));").next().unwrap()).is_truncated());
    outcome.says("root");
}
