//! What the attribute needs to know about the compiler that it runs in.

use once_cell::sync::Lazy;

/// Clippy runs nothing, and many of its lints count or compare statements, so it gets the plain code.
pub static IS_CLIPPY: Lazy<bool> = Lazy::new(|| {
    std::env::current_exe().is_ok_and(|path| path.file_stem().is_some_and(|name| name == "clippy-driver"))
});

/// Only at `opt-level=3` does the optimiser make a version of a loop without its probes. At any other level
/// the code for fusing would gain nothing, and make stack frames larger.
pub static CAN_FUSE: Lazy<bool> = Lazy::new(|| {
    let expand = |argument: String| match argument.strip_prefix('@').map(std::fs::read_to_string) {
        Some(Ok(file)) => file.lines().map(String::from).collect(),
        _ => vec![argument],
    };
    is_fully_optimised(
        std::env::args_os().filter_map(|argument| argument.into_string().ok()).flat_map(expand),
    )
});

/// The last of the compiler's arguments that sets a level wins.
fn is_fully_optimised(arguments: impl Iterator<Item = String>) -> bool {
    arguments.fold(false, |is_full, argument| {
        match argument.trim_start_matches("-C").trim_start_matches("--codegen=").split_once('=') {
            Some(("opt-level" | "opt_level", level)) => level == "3",
            _ => is_full || argument == "-O",
        }
    })
}

#[test]
fn the_level_is_read_as_the_compiler_reads_it() {
    let is_full = |line: &str| is_fully_optimised(line.split(' ').map(String::from));
    assert!(
        ["-C opt-level=3", "-O", "-Copt-level=1 --codegen=opt_level=3 -Clto=thin"].map(is_full) == [true; 3]
    );
    assert!(["main.rs", "-C opt-level=2", "-O -Copt-level=z", "--cfg level=3"].map(is_full) == [false; 4]);
}
