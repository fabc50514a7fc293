//! Every way out of a program leaves a report, and the program's own exit code.

use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use timeit_core::Profile;

use crate::toolchain::{DEFAULT, Program, calls, fixture};

static HOST: LazyLock<Program> = LazyLock::new(|| DEFAULT.compile(&fixture("hosts/exits.rs")));
const LINE: &str = "black_box(round);";

#[test]
fn each_way_out_reports_and_keeps_its_code() {
    let ways = [
        ("return", 0, 10),
        ("panic", 101, 10),
        ("thread-local", 0, 15),
        ("stderr held", 0, 10),
        #[cfg(unix)]
        ("exit", 7, 10),
        #[cfg(unix)]
        ("exit from a thread", 7, 10),
    ];
    for (way, code, rounds) in ways {
        let (run, profile) = HOST.profile(&[("WAY", way)]);
        assert_eq!((run.code, calls(&profile, LINE)), (Some(code), rounds), "{way}");
        let run = HOST.run(&[("WAY", way)]);
        assert!(run.code == Some(code) && run.stderr.contains("fn main()"), "{way}: {run:?}");
    }
}

#[test]
fn a_closed_stderr_does_no_harm() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = HOST.command(&[("WAY", "exit"), ("TIMEIT_SORT", "bad")]).stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(7));
}

#[test]
#[cfg(unix)]
fn a_forked_child_has_a_file_of_its_own() {
    let run = HOST.run(&[("WAY", "fork"), ("TIMEIT_OUTPUT", "fork.json")]);
    assert_eq!(run.code, Some(0), "{run:?}");
    let rounds = |name: &str| calls(&Profile::load(HOST.path(name)).unwrap(), LINE);
    assert_eq!(rounds("fork.json"), 100_000);
    assert_eq!(rounds(&format!("fork.{}.json", run.stdout.trim())), 50_000);
}

#[test]
fn a_killed_program_leaves_a_whole_file() {
    let settings = [("WAY", "never"), ("TIMEIT_OUTPUT", "every.json"), ("TIMEIT_EVERY", "5ms")];
    let mut server = HOST.command(&settings).stderr(Stdio::null()).spawn().unwrap();
    let (saved, start) = (HOST.path("every.json"), Instant::now());
    let mut seen = vec![];
    while seen.len() < 5 && start.elapsed() < Duration::from_secs(60) {
        seen.extend(saved.exists().then(|| Profile::load(&saved).map(|it| calls(&it, LINE)).ok()));
        seen.dedup();
    }
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(seen.len() == 5 && seen.iter().all(Option::is_some) && seen.is_sorted(), "{seen:?}");
    assert!(Some(calls(&Profile::load(saved).unwrap(), LINE)) >= seen[4]);
}
