//! The formats of `--output`.

use crate::support::{Outcome, sample, saved, with_sample};

/// Each frame's tooltip, with its distance from the top.
fn frames(svg: &str) -> Vec<(String, u32)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(svg, options).unwrap();
    assert_eq!(document.descendants().filter(|node| node.has_tag_name("script")).count(), 1);
    let titles = document.descendants().filter(|node| node.has_tag_name("title"));
    let y = |title: roxmltree::Node<'_, '_>| title.next_sibling_element()?.attribute("y")?.parse().ok();
    titles.map(|title| (title.text().unwrap().into(), y(title).unwrap())).collect()
}

#[test]
fn every_format_is_written_and_an_unknown_one_refused() {
    let sandbox = with_sample();
    for extension in ["json", "csv", "txt", "md", "folded", "html", "SVG"] {
        assert_eq!(
            sandbox.timeit(&format!("show app.json --output out.{extension}")).ended_with(0).stdout,
            ""
        );
        assert!(sandbox.read(&format!("out.{extension}")).contains("step"), "{extension}");
    }
    sandbox.timeit("show app.json --output out.png").ended_with(2).says(".svg .pprof .pb.gz");
    sandbox
        .timeit("show app.json -o no/folder.svg -o kept.csv")
        .ended_with(2)
        .says("cannot write no/folder.svg");
    assert!(sandbox.path("kept.csv").exists());
    sandbox.write("empty.json", saved(Vec::new()));
    sandbox.timeit("show empty.json -o out.SVG").ended_with(2).says("no time to draw");
    assert!(sandbox.read("out.SVG").contains("step"));
}

#[test]
fn a_flame_graph_grows_from_the_caller_and_a_reversed_one_from_the_line() {
    let sandbox = with_sample();
    let levels = |flags: &str| {
        sandbox.timeit(&format!("show app.json -o out.svg {flags}")).ended_with(0);
        let frames = frames(&sandbox.read("out.svg"));
        let y = |title: &str| {
            frames.iter().find(|frame| frame.0 == title).unwrap_or_else(|| panic!("{frames:?}")).1
        };
        let all = y("all (100,000,000 ns, 100%)");
        ["solve() (app.rs:3)", "step() (app.rs:6)"]
            .map(|name| y(&format!("{name} (70,000,000 ns, 70.00%)")).abs_diff(all) / 16)
    };
    assert_eq!(levels(""), [2, 4]);
    assert_eq!(levels("--view callers"), [2, 1]);
}

#[test]
fn source_text_stays_text_in_a_flame_graph() {
    let sandbox = with_sample();
    sandbox.write("odd.json", sample(0, 70).replace("step()", "</title><script>a&b]]>\\u0000\\uffff\\n"));
    sandbox.timeit("show odd.json -o out.svg --title '</text><script>'").ended_with(0);
    assert!(
        frames(&sandbox.read("out.svg")).iter().any(|frame| frame.0.starts_with("</title><script>a&b]]>"))
    );
}

#[test]
#[ignore = "needs Go, for `go tool pprof`"]
fn go_reads_the_same_totals_from_pprof() {
    let sandbox = with_sample();
    sandbox.timeit("show app.json -o out.pb.gz").ended_with(0);
    let pprof = |flags: &str, expected: &[&str]| {
        let outcome =
            Outcome::of(&mut sandbox.program("go", &format!("tool pprof {flags} out.pb.gz"))).ended_with(0);
        let text = outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        expected.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{}", outcome.stdout));
    };
    pprof(
        "-top",
        &[
            "of 100ms total",
            "70ms 70.00% 70.00% 70ms 70.00% app::solve",
            "30ms 30.00% 100% 100ms 100% app::main",
        ],
    );
    pprof("-list app::main", &["Total: 100ms", "30ms 30ms 2: load();", ". 70ms 3: solve();"]);
    pprof("-top -sample_index=alloc_space", &["of 100kB total", "70kB 70.00% app::solve"]);
    pprof("-top -sample_index=alloc_objects", &["of 100 total"]);
}

#[test]
#[ignore = "needs Go, for `go tool pprof`"]
fn pprof_has_the_real_start_and_can_hold_time_or_memory_alone() {
    let sandbox = with_sample();
    let dated = sample(0, 70).replacen('{', r#"{"start_unix_ns": 1600000000000000000,"#, 1);
    sandbox.write("dated.json", dated.replace(r#""text":"load();""#, r#""text":"load();","fused":true"#));
    let raw = |arguments: &str| {
        sandbox.timeit(&format!("show {arguments} -o out.pb.gz")).ended_with(0);
        Outcome::of(sandbox.program("go", "tool pprof -raw out.pb.gz").env("TZ", "UTC")).ended_with(0)
    };
    let time = raw("dated.json --pprof time")
        .shows("Time: 2020-09-13 12:26:40")
        .shows("fused, 1 calls: app.rs:2 load();");
    assert!(!time.shows("wall/nanoseconds").stdout.contains("alloc"));
    let memory =
        raw("app.json --pprof memory").shows("PeriodType: space bytes").shows("alloc_space/bytes[dflt]");
    assert!(!memory.stdout.contains("wall") && !memory.stdout.contains("Time:"), "{}", memory.stdout);
    sandbox.write("bare.json", sample(0, 70).replace("alloc", "unknown"));
    sandbox.timeit("show bare.json --pprof memory -o out.pb.gz").ended_with(2).says("counted no memory");
}
