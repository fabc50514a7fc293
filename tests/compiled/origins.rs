//! Origins and the history of drops, whose settings a process has from its start.

use std::sync::LazyLock;

use timeit_core::Metric::{LiveBytes, PeakBytes};
use timeit_core::{SortBy, View};

use crate::toolchain::{DEFAULT, Program, fixture};

static HOST: LazyLock<Program> = LazyLock::new(|| DEFAULT.compile(&fixture("hosts/origins.rs")));

#[test]
fn each_line_knows_its_live_and_peak_bytes() {
    let (_, profile) = HOST.profile(&[("TIMEIT_MEMORY", "origins")]);
    let held = [8, 10, 11, 12, 19].map(|line| {
        let row = profile.at(&format!("main.rs:{line}")).next().unwrap();
        [LiveBytes, PeakBytes].map(|metric| row.total(metric).unwrap())
    });
    assert_eq!(held, [[0, 0], [3000, 3000], [0, 0], [0, 5_000_000], [700, 0]]);
    assert!(profile.to_string().contains("1.00MiB at the peak"), "{profile}");
    assert_eq!(HOST.profile(&[]).1.total(LiveBytes), None);
}

#[test]
fn a_drop_shows_which_lines_had_allocated_what_it_freed() {
    let (_, profile) = HOST.profile(&[("TIMEIT_MEMORY", "origins"), ("TIMEIT_DROPS", "1")]);
    let history = profile.table().view(View::Drops).sort_by(SortBy::Alloc).to_string();
    for (origin, size) in [("grown.reserve_exact(4_999_990);", "4.77MiB"), ("untimed code", "1.00MiB")] {
        let line = history.lines().find(|line| line.contains(&format!("allocated by {origin}")));
        assert!(line.is_some_and(|line| line.ends_with(size)), "{history}");
    }
    assert_eq!(history.matches("on thread").count(), 1, "{history}");
}

#[test]
fn the_history_keeps_the_largest_drop_by_each_measure() {
    let source = r#"
        struct Slow;
        impl Drop for Slow {
            fn drop(&mut self) { std::thread::sleep(std::time::Duration::from_millis(200)) }
        }
        #[timeit_core::timeit_all]
        fn main() {
            { let _slow = Slow; }
            { let _large = vec![1u8; 100_000]; }
            { let _many = vec![String::from("a"); 100]; }
            for _ in 0..5000 { let _small = Box::new(1); }
        }"#;
    let (_, profile) = DEFAULT.compile(source).profile(&[("TIMEIT_DROPS", "1")]);
    for (sort, name) in [(SortBy::Time, "_slow"), (SortBy::Alloc, "_large"), (SortBy::AllocCount, "_many")] {
        let history = profile.table().view(View::Drops).sort_by(sort).to_string();
        assert!(history.contains(name) && history.matches("} drop").count() == 1, "{history}");
    }
}
