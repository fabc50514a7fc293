//! A thread that ends leaves its figures and no memory, in whatever order the system tears it down.

use crate::toolchain::{DEFAULT, Library, Program, calls, fixture};

fn check(host: &Program) {
    let (run, profile) = host.profile(&[]);
    assert_eq!([calls(&profile, "work"), calls(&profile, "drop")], [3300, 2200]);
    let growth: i64 = run.stdout.trim().parse().unwrap();
    // A record takes many times as much.
    assert!(growth < 2000, "{growth} bytes for each thread");
}

#[test]
fn ended_threads_leave_no_memory() {
    check(&DEFAULT.compile(&fixture("hosts/thread_ends.rs")));
}

/// As on macOS, the thread-locals are then freed by a key's destructor, which may come before ours.
#[test]
fn nor_do_they_with_emulated_thread_locals() {
    const EMULATED: &str = "-Ztls-model=emulated";
    let library = Library::build(&["--", EMULATED]);
    check(&library.compile_with("rustc", &fixture("hosts/thread_ends.rs"), &[EMULATED]));
}
