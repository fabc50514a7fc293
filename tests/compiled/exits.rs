//! Every way out of a program leaves a report, and the program's own exit code.

use std::env::consts::DLL_SUFFIX;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use timeit_core::Profile;

use crate::toolchain::{DEFAULT, Program, WITHOUT_ALLOCATOR, calls, fixture, is_for_windows};

static HOST: LazyLock<Program> = LazyLock::new(|| DEFAULT.compile(&fixture("hosts/exits.rs")));
const LINE: &str = "black_box(round);";

#[test]
fn each_way_out_reports_and_keeps_its_code() {
    let ways = [
        ("return", 0, 10),
        ("panic", 101, 10),
        ("thread-local", 0, 15),
        ("stderr held", 0, 10),
        ("exit", 7, 10),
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
fn exit_does_not_wait_for_an_allocator_that_another_thread_holds() {
    let host = WITHOUT_ALLOCATOR.compile(&fixture("hosts/held_allocator.rs"));
    let alone = host.run_or_kill(&[]);
    assert!(alone.code == Some(7) && alone.stderr.contains("fn main()"), "{alone:?}");
    let held = host.run_or_kill(&[("HOLD", "1")]);
    assert!(held.code == Some(7) && held.stderr.contains("there is no report"), "{held:?}");
}

#[test]
fn a_library_reports_when_its_host_ends_while_threads_are_busy_in_it() {
    let library = r#"
        #[no_mangle]
        #[timeit_core::timeit_all]
        extern "C" fn work() {
            for turn in 0..100_000 {
                std::hint::black_box(Box::new(turn));
            }
        }"#;
    let host = r#"
        extern "C" { fn work(); }
        fn main() {
            std::thread::spawn(|| loop { unsafe { work() } });
            unsafe { work() };
            if std::env::var_os("EXIT").is_some() { std::process::exit(7) }
        }"#;
    let library = DEFAULT.compile_with("rustc", library, &["--crate-type=cdylib", "--crate-name=busy"]);
    let name = if is_for_windows() { "busy.dll".into() } else { format!("libbusy{DLL_SUFFIX}") };
    let host =
        DEFAULT.compile_with("rustc", host, &[&format!("-Clink-arg={}", library.path(&name).display())]);
    std::fs::copy(library.path(&name), host.path(&name)).unwrap();
    for (way, code) in [("RETURN", 0), ("EXIT", 7)] {
        let runs = [(); 5].map(|()| host.run_or_kill(&[(way, "1")]));
        assert!(runs.iter().all(|run| run.code == Some(code)), "{runs:?}");
        // On Windows a thread may be ended while it holds a lock.
        let count = |text| runs.iter().filter(|run| run.stderr.contains(text)).count();
        assert!(count("fn work()") >= 3 && count("fn work()") + count("there is no report") == 5, "{runs:?}");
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
