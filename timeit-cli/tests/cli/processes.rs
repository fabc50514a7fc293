//! Every process's rows are in the report, or a warning says which are missing and why.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use timeit_profile::Profile;

use crate::support::{Outcome, RUN, Sandbox, calls, target};

/// The outcome of one of the fixture's roles, and how many of its processes were reported.
fn family(project: &Sandbox, role: &str, every: &str) -> (Outcome, u64) {
    let outcome =
        Outcome::of(project.command(&format!("{RUN} {role}")).env("TIMEIT_EVERY", every)).ended_with(0);
    let reported = calls(&outcome.saved(project), "work");
    (outcome, reported)
}

/// A run in a process group of its own, whose program has spoken.
fn ready(project: &Sandbox, role: &str) -> Child {
    let mut command = project.command(&format!("{RUN} {role}"));
    command.env("TIMEIT_EVERY", "20ms").process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first_line.unwrap().unwrap(), "ready");
    child
}

/// Runs a program that was built with probes, outside any run, and lists what it saves.
fn files_of_a_plain_run(project: &Sandbox, name: &str, role: &str) -> Vec<String> {
    std::fs::create_dir(project.path("out")).unwrap();
    let mut command =
        project.program(target().join("timeit/probes/debug").join(name).to_str().unwrap(), role);
    Outcome::of(command.env("TIMEIT_OUTPUT", "out/p.json").env("TIMEIT_EVERY", "20ms")).ended_with(0);
    let entries = project.path("out").read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.starts_with('.')).sorted().collect()
}

#[test]
fn a_forked_child_saves_periodically_without_a_run() {
    let project = Sandbox::of("family");
    family(&project, "nothing", "");
    let files = files_of_a_plain_run(&project, "family", "fork");
    assert!(matches!(&files[..], [_child, parent] if parent == "p.json"), "{files:?}");
}

#[test]
fn the_wall_time_of_parallel_children_is_not_their_sum() {
    let project = Sandbox::of("family");
    let (outcome, profile) = project.profile(&format!("{RUN} parallel"));
    outcome.never_says("warning");
    assert_eq!(calls(&profile, "work"), 5);
    // The parent's `main` spans the run, and those of the children add 1.2 s or more.
    let in_main: std::time::Duration = profile.roots().map(|row| row.time()).sum();
    assert!(profile.wall().as_millis() >= 300 && profile.wall().as_millis() + 600 < in_main.as_millis());
}

#[test]
fn a_child_without_an_environment_is_timed_and_silent() {
    let project = Sandbox::of("family");
    assert_eq!(family(&project, "cleared", "").1, 4);
}

#[test]
fn a_child_that_is_given_an_output_of_its_own_saves_json_and_links_no_other_report() {
    let project = Sandbox::of("family");
    let (outcome, reported) = family(&project, "own-output", "");
    outcome.says("cannot write child.csv: this program was built by `cargo timeit`");
    assert!(reported == 2 && project.read("child.json").contains("family::work"));
    let programs = walkdir::WalkDir::new(crate::support::target()).into_iter().flatten();
    let program =
        programs.map(walkdir::DirEntry::into_path).find(|path| path.is_file() && path.ends_with("family"));
    let code = String::from_utf8_lossy(&std::fs::read(program.unwrap()).unwrap()).into_owned();
    assert!(code.contains("timeit-profile") && !code.contains("Hottest line") && !code.contains("<script"));
}

#[test]
fn a_warning_names_each_process_that_is_missing() {
    let project = Sandbox::of("family");
    let missing = |role, every, count, warning: String| {
        let (outcome, reported) = family(&project, role, every);
        assert_eq!((reported, outcome.stderr.matches("warning").count()), (count, 1), "{}", outcome.stderr);
        outcome.says(&warning).stdout
    };
    let ended = "(ended by a signal, an abort, `_exit` or `exec`, or could not save)";
    missing("kill", "1h", 1, format!("all rows of 1 process are missing {ended}: `family idle`"));
    missing("exec", "1h", 1, format!("all rows of 1 process are missing {ended}: `family exec`"));
    missing("fork", "20ms", 2, format!("the rows since the last save of 1 process are missing {ended}"));
    let id =
        missing("leave", "1h", 1, "all rows of 1 process are missing (still running): `family idle`".into());
    kill_process(Pid::from_raw(id.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    family(&project, "fork-exec", "").0.never_says("warning");
}

#[test]
fn the_exact_clock_adds_no_thread() {
    let project = Sandbox::of("family");
    let outcome = Outcome::of(project.command(&format!("{RUN} threads")).env("TIMEIT_CLOCK", "exact"));
    assert_eq!(outcome.ended_with(0).stdout, "1\n");
}

#[test]
fn a_host_and_its_plugin_both_report() {
    let project = Sandbox::building();
    let host = r#"fn main() {
        let file = std::env::current_exe().unwrap().with_file_name("deps/libplugin.so");
        let file = std::ffi::CString::new(file.to_str().unwrap()).unwrap();
        let work = unsafe { libc::dlsym(libc::dlopen(file.as_ptr(), libc::RTLD_NOW), c"work".as_ptr()) };
        unsafe { std::mem::transmute::<_, extern "C" fn()>(work)() };
    }"#;
    project.package(
        ".",
        "[workspace]\n[dependencies]\nlibc = '0.2'\nplugin.path = 'plugin'",
        "main.rs",
        host,
    );
    let plugin = r#"#[no_mangle] pub extern "C" fn work() { for n in 1..=30 { std::hint::black_box(vec![1u8; n]); } }"#;
    project.package("plugin", "[lib]\ncrate-type = ['cdylib', 'rlib']", "lib.rs", plugin);
    let (outcome, profile) = project.profile(RUN);
    outcome.never_says("warning");
    assert_eq!((calls(&profile, "main"), profile.find("work").next().unwrap().allocs()), (1, Some(30)));

    assert_eq!(files_of_a_plain_run(&project, "app", ""), ["p.json", "p.libplugin-2.json"]);
    assert_eq!(calls(&Profile::load(project.path("out/p.libplugin-2.json")).unwrap(), "work"), 1);
}

#[test]
fn a_signal_reaches_the_program_once() {
    let project = Sandbox::of("family");
    for is_for_group in [true, false] {
        let child = ready(&project, "count");
        let id = Pid::from_child(&child);
        if is_for_group { kill_process_group(id, Signal::INT) } else { kill_process(id, Signal::INT) }
            .unwrap();
        Outcome::from(child.wait_with_output().unwrap()).ended_with(1);
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let project = Sandbox::of("family");
    let words = format!("{:?} {RUN} hangup", env!("CARGO_BIN_EXE_cargo-timeit"));
    assert_eq!(Outcome::of(&mut project.program("nohup", &words)).ended_with(0).stdout, "true\n");
}

#[test]
fn any_signal_that_ends_a_run_keeps_the_last_save() {
    let project = Sandbox::of("family");
    for (signal, is_for_group) in
        [(Signal::INT, true), (Signal::TERM, false), (Signal::HUP, true), (Signal::USR1, false)]
    {
        let child = ready(&project, "serve");
        let id = Pid::from_child(&child);
        if is_for_group { kill_process_group(id, signal) } else { kill_process(id, signal) }.unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        assert_eq!(calls(&Outcome::from(output).says("fn main()").saved(&project), "work"), 1);
    }
    let child = ready(&project, "serve");
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait_with_output().unwrap();
    project.timeit("show --min-share 0").says("cut short is now").says("5.json").shows("await_save");
}

#[test]
fn a_run_that_is_going_on_can_be_shown_and_keeps_no_other_waiting() {
    let project = Sandbox::of("family");
    let child = ready(&project, "serve");
    project.profile(&format!("{RUN} nothing"));
    let shown = project.timeit("show --min-share 0");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    child.wait_with_output().unwrap();
    shown.says("still going").shows("await_save");
}
