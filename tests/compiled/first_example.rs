//! An example gives the figures that are known from its source.

use std::time::Duration;

use crate::toolchain::{DEFAULT, calls};

#[test]
fn foo_has_its_known_figures() {
    let (run, profile) =
        DEFAULT.compile_with("rustc", include_str!("../../examples/foo.rs"), &["-O"]).profile(&[]);
    let branches = ["then", "else if i < 15", "else"].map(|branch| calls(&profile, branch));
    assert_eq!(branches, [9, 5, 6]);
    assert_eq!(calls(&profile, "j += 1;"), 10);

    let row = |text| profile.find(text).next().unwrap();
    assert_eq!(row("let grid = fill(100 * 100 * 20);").alloc_bytes(), Some(20 * 200_000 * 8));
    assert_eq!(row("let top = maximum(&grid);").allocs(), Some(0));
    assert_eq!(row("while j < 5").allocs(), Some(20));
    assert!(row("else").time() >= Duration::from_millis(120));
    assert!(row("sleep(Duration::from_millis(500));").time() >= Duration::from_millis(495));

    let (by_first, by_alloc) = run.stdout.split_once("By allocation").unwrap();
    assert!(by_first.starts_with("By first execution") && by_alloc.contains("30.5MiB"));
}
