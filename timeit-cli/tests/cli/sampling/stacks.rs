//! Stacks that are hard to unwind, and code that is hard to find in the source.

use timeit_profile::{Metric, Profile, Row};

use super::{only, path, top, upward};
use crate::support::{Outcome, Sandbox};

/// The samples in rows of this text, in all and below the row that `is_caller`.
fn samples<'a>(profile: &'a Profile, text: &str, is_caller: impl Fn(Row<'a>) -> bool) -> (u64, u64) {
    let rows = || profile.rows().filter(|row| row.text() == text);
    let count = |row: Row<'_>| row.total(Metric::Samples).unwrap();
    (rows().map(count).sum(), rows().filter(|row| upward(*row).any(&is_caller)).map(count).sum())
}

/// Nearly all samples of the function are below a line with that text, in a whole stack.
#[track_caller]
fn assert_is_below(profile: &Profile, function: &str, line: &str) {
    let (all, below) =
        samples(profile, function, |row| row.text().contains(line) && !top(row).is_truncated());
    assert!(all > 0 && below * 10 >= all * 9, "{below} of {all} samples of {function}\n{}", profile.table());
}

#[test]
fn callers_and_lines_are_found() {
    let project = Sandbox::of("stacks");
    for name in ["blur", "tint", "warp"] {
        let arguments = format!("-O2 -shared -fPIC -DNAME={name} plugin.c -o {name}.so");
        Outcome::of(&mut project.program("cc", &arguments)).ended_with(0);
    }
    // Both packages then have their files in `src`.
    let remaps =
        ["", "/engine"].map(|folder| format!("'--remap-path-prefix={}{folder}='", project.root.display()));
    project.write(".cargo/config.toml", format!("build.rustflags = [{}]", remaps.join(", ")));
    let profile = project.profile("run --sample --package stacks --package engine").1;

    assert_is_below(&profile, "fn scratch()", "(0..999).for_each");
    let returns = only(&profile, "fn only_returns()");
    assert!(returns.children().any(|row| (row.text(), row.line()) == ("[return]", returns.line() + 3)));
    let moved = only(&profile, "repeat(&mut || _ = black_box(1));");
    assert_eq!(path(moved)[..3], ["fn main()", "moved();", "fn moved()"]);
    assert!(!only(&profile, "fn moved()").is_recursive());
    assert_is_below(&profile, "fn called_from_two_lines(value: usize)", "fn merges(");
    assert_eq!(only(&profile, "repeat(&mut || ());").file(), "engine/src/lib.rs");

    for name in ["blur", "tint", "warp"] {
        assert_is_below(&profile, name, &format!("apply(\"{name}\""));
    }
    if cfg!(target_arch = "x86_64") {
        for name in ["kept_in_memory", "kept_in_register", "leaf"] {
            assert_is_below(&profile, name, &format!("{name}(1 << 20)"));
        }
        let (all, marked) = samples(&profile, "zeroed", Row::is_truncated);
        assert!(all > 0 && marked * 10 >= all * 9, "{}", profile.table());
    }
}
