//! `scale`: its report on made-up profiles, and one real program.

use serde_json::json;
use timeit_profile::Profile;
use timeit_profile::scale::{Report, Size};

use crate::support::{Sandbox, words};

/// `rows` gives each row's parent, text and own samples, of 1 ms each, for a size. Its line is its place in the list.
fn report(rows: impl Fn(u64) -> Vec<(Option<usize>, &'static str, u64)>) -> Vec<String> {
    let size = |size: u64| {
        let mut rows = rows(size);
        for index in (0..rows.len()).rev() {
            if let (Some(parent), _, samples) = rows[index] {
                rows[parent].2 += samples;
            }
        }
        let section = |((parent, text, samples), line): ((_, &str, u64), u32)| {
            let kind = if text.starts_with("fn ") { "function" } else { "statement" };
            json!({"parent": parent, "kind": kind, "function": "f", "file": "app.rs", "line": line, "text": text,
                   "time_ns": samples * 1_000_000, "samples": samples})
        };
        let sections: Vec<_> = rows.into_iter().zip(1..).map(section).collect();
        let saved =
            json!({"format": "timeit-profile", "version": 2, "method": "sampling", "sections": sections});
        Size {
            text: size.to_string(),
            value: size as f64,
            profile: Profile::from_reader(saved.to_string().as_bytes()).unwrap(),
        }
    };
    words(&Report { name: "N", sizes: &[1, 2, 4, 8].map(size), runs: 1, most_lines: 15 }.screen_text())
}

#[test]
fn a_small_quadratic_leads_with_its_future_share_and_its_callers_are_not_blamed() {
    let lines = report(|n| {
        vec![
            (None, "fn main()", 0),
            (Some(0), "work();", 0),
            (Some(1), "fn work()", 0),
            (Some(2), "hash();", 720 * n),
            (Some(2), "search();", 10 * n * n),
        ]
    });
    assert_eq!(
        lines[..4],
        [
            "1 line grows faster than N.",
            "",
            "growth of share at N=8 at N=80 Line",
            "n^2.0 time 10% 53% app.rs:5 search();"
        ]
    );
    assert!(lines.contains(&"n^1.0 5.76s 90% 47% app.rs:4 hash();".into()), "{lines:#?}");
}

#[test]
fn a_quadratic_that_is_spread_thinly_is_found_on_the_line_that_calls_it() {
    let lines = report(|n| {
        let mut rows = vec![
            (None, "fn main()", 0),
            (Some(0), "hash();", 500 * n),
            (Some(0), "check();", 0),
            (Some(2), "fn check()", 0),
        ];
        rows.extend([(Some(3), "step();", n * n); 20]);
        rows
    });
    assert!(
        lines[0].starts_with("1 line") && lines[3].starts_with("n^2.0") && lines[3].ends_with("check();"),
        "{lines:#?}"
    );
}

#[test]
fn what_has_no_exponent_is_not_called_harmless() {
    let lines = report(|n| vec![(None, "rare();", n), (None, "odd();", if n == 2 { 9000 } else { 900 })]);
    assert!(
        lines[0].contains("100% of the time has no exponent") && !lines.concat().contains("n^"),
        "{lines:#?}"
    );
    assert!(report(|n| vec![(None, "rare();", n)])[0].starts_with("There are too few samples"));
    assert_eq!(report(|n| vec![(None, "hash();", 100 * n)])[0], "No line was found to grow faster than N.");
}

#[test]
fn each_size_reaches_the_program_whose_counts_then_give_exponents() {
    let project = Sandbox::building();
    let code = r#"fn main() {
        let size = std::env::var("SIZE").unwrap();
        assert_eq!(std::env::args().nth(1).unwrap(), format!("--size={size}"));
        for item in 1..=size.parse::<u32>().unwrap() {
            drop(Box::new(item));
            for other in 0..item {
                drop(vec![other]);
            }
            assert!(item < 500);
        }
    }"#;
    project.package(".", "", "main.rs", code);
    let scale = |rest: &str| project.timeit(&format!("scale --profile dev --with {rest}"));
    scale("SIZE=1,2,3 -- 5").ended_with(2).says("{SIZE} is nowhere");
    scale("SIZE=1,2 -- {SIZE}").ended_with(2).says("at least three");
    let stdout = scale("SIZE=400,100,200 --top all -- --size={SIZE}").ended_with(0).stdout;
    // The allocations, their bytes and the calls.
    let lines = words(&stdout);
    for end in [
        "n^2.0 n^2.0 n^2.0 src/main.rs:7 drop(vec![other]);",
        "n^1.0 n^1.0 n^1.0 src/main.rs:5 drop(Box::new(item));",
    ] {
        assert!(lines.iter().any(|line| line.ends_with(end)), "{stdout}");
    }
    scale("SIZE=1,2,500 -- --size={SIZE}").ended_with(2).says("the run with SIZE=500 failed");
}
