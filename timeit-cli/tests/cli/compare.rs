//! `compare`, on real repositories. `verdicts` tests its statistics.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use timeit_profile::Profile;

use crate::support::{Outcome, Sandbox, calls, words};

const COMPARE: &str = "compare HEAD --profile dev";

/// It prints its input, and notes each run in the file that its argument names.
const PROGRAM: &str = r#"use std::io::Write;
fn copy(times: u32) {
    for _ in 0..times {
        drop(String::from("text"));
    }
}
fn main() {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    copy(100);
    print!("{input}");
    if let Some(log) = std::env::args().nth(1) {
        let mut log = std::fs::File::options().append(true).create(true).open(log).unwrap();
        writeln!(log, "{input}").unwrap();
    }
}
"#;

fn git(sandbox: &Sandbox, arguments: &str) {
    let settings = "-c user.name=test -c user.email=test@example.com -c protocol.file.allow=always";
    let mut git = sandbox.program("git", &format!("{settings} {arguments}"));
    Outcome::of(git.env("GIT_CONFIG_GLOBAL", "/dev/null")).ended_with(0);
}

fn commit(sandbox: &Sandbox, folder: &str) {
    for arguments in ["init -q", "add .", "commit -qm Commit"] {
        git(sandbox, &format!("-C {folder} {arguments}"));
    }
}

fn repository() -> Sandbox {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", PROGRAM);
    commit(&project, ".");
    project
}

#[test]
fn the_gate_names_the_edit_saves_both_sides_and_leaves_the_repository_alone() {
    let project = repository();
    project
        .timeit(&format!("{COMPARE} --fail-on steps=0,alloc=0,alloc-count=0"))
        .ended_with(0)
        .never_says("warning");
    project.replace("src/main.rs", "copy(100)", "copy(150)");
    let before = project.contents();
    let outcome = project.timeit(&format!("{COMPARE} --fail-on alloc-count=10")).ended_with(1);
    assert_eq!(project.contents(), before);
    let outcome =
        outcome.says("alloc-count changed by +50 (exact), and the limit is 10").shows("ran more often");
    let lines = words(&outcome.stdout);
    assert!(lines[0].starts_with("Against HEAD: "), "{lines:#?}");
    assert!(lines.contains(&"100 150 +50 +50.0% src/main.rs:9 app::main copy(150);".into()), "{lines:#?}");
    let files =
        shlex::split(outcome.stderr.split_once("of each: ").unwrap().1.lines().next().unwrap()).unwrap();
    project
        .timeit(&format!(
            "diff {} --fail-on alloc-count=49",
            shlex::try_join([&*files[0], &files[2]]).unwrap()
        ))
        .ended_with(1);
    assert_eq!(calls(&Profile::load(project.path(&files[2])).unwrap(), "drop(String::from(\"text\"));"), 150);

    project
        .timeit(&format!("{COMPARE} --runs 2 --fail-on wall=900%"))
        .ended_with(3)
        .says("undecided: wall")
        .shows("too few runs");
    project
        .timeit(&format!("{COMPARE} --max-time 1ms --fail-on cpu=900%"))
        .ended_with(3)
        .says("the time allowed ran out");
    project
        .timeit(&format!("{COMPARE} --runs 1 --sample --focus app::copy --per app::copy --fail-on steps=0"))
        .ended_with(1)
        .says("steps changed by +50 (exact) for each call of app::copy");
    project
        .timeit(&format!("{COMPARE} --max-time 1ms --fail-on alloc-count=10"))
        .ended_with(3)
        .says("too few runs");
    project
        .timeit(&format!("{COMPARE} --runs 1 --fail-on live=0"))
        .ended_with(2)
        .says("TIMEIT_MEMORY=origins");
}

#[test]
fn each_run_gets_the_input_and_ctrl_c_gives_the_result_so_far() {
    let project = repository();
    project.write("input", "abc");
    let input = || std::fs::File::open(project.path("input")).unwrap();
    let mut cat = project.program("cat", "input").stdout(Stdio::piped()).spawn().unwrap();
    for (log, stdin) in
        [("from-file", Stdio::from(input())), ("from-pipe", cat.stdout.take().unwrap().into())]
    {
        Outcome::of(project.command(&format!("{COMPARE} --runs 4 {log}")).stdin(stdin)).ended_with(0);
        // The warm-up, the timed runs and three profiled ones, of each side.
        assert_eq!(project.read(log), "abc\n".repeat(2 * (1 + 4 + 3)));
    }
    cat.wait().unwrap();

    let mut command = project.command(&format!("{COMPARE} --runs 100000000 endless"));
    let child = command
        .process_group(0)
        .stdin(input())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let has_run_often = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        project.path("endless").metadata().is_ok_and(|log| log.len() > 4 * 30)
    };
    let has_run_often = (0..10_000).any(has_run_often);
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert!(has_run_often, "{outcome:?}");
    outcome.ended_with(0).shows("% to ");
}

#[test]
fn a_side_that_prints_something_else_fails_or_does_not_build_is_named() {
    let project = repository();
    let compare = || project.timeit(&format!("{COMPARE} --runs 1 --no-allocs"));
    project.timeit("compare nowhere").ended_with(2).says("no commit `nowhere`");
    project.replace("src/main.rs", "print!(", "println!(");
    compare().ended_with(0).says("the two print different output on stdout");
    project.replace("src/main.rs", "copy(100)", "copy(\"many\".parse().unwrap())");
    compare()
        .ended_with(2)
        .says("a run of the working tree failed: it ended with exit status: 101")
        .says("InvalidDigit");
    project.write("src/main.rs", "fn main() { missing }");
    compare().ended_with(2).says("the working tree does not build");
    commit(&project, ".");
    project.write("src/main.rs", PROGRAM);
    compare().ended_with(2).says("HEAD does not build");
}

#[test]
fn the_revision_has_its_own_settings_and_submodules_and_finds_the_folders_around_it() {
    let sandbox = Sandbox::building();
    sandbox.package("outside", "", "lib.rs", "pub const NAME: &str = \"outside\";");
    sandbox.package("part", "", "lib.rs", "pub const NAME: &str = \"old\";");
    commit(&sandbox, "part");
    let dependencies = "[dependencies]\noutside.path = '../outside'\npart.path = 'part'";
    let code = r#"fn main() { print!("{} {} {}", outside::NAME, part::NAME, env!("SETTING")); }"#;
    sandbox.package("tool", dependencies, "main.rs", code);
    sandbox.write("tool/.cargo/config.toml", "env.SETTING = 'old'");
    let project = sandbox.within("tool");
    git(&project, "init -q");
    git(&project, "submodule add -q ../part");
    commit(&project, ".");
    ["part/src/lib.rs", ".cargo/config.toml"].iter().for_each(|file| project.replace(file, "old", "new"));
    let before = project.contents();
    project.timeit(&format!("{COMPARE} --runs 1 --no-allocs")).ended_with(0);
    assert_eq!(project.contents(), before);
    let printed = |side| {
        std::fs::read_to_string(crate::support::target().join(format!("timeit/compared/{side}.stdout")))
            .unwrap()
    };
    assert_eq!(["old", "new"].map(printed), ["outside old old", "outside new new"]);

    git(&project, "mv part moved");
    project.replace("Cargo.toml", "'part'", "'moved'");
    project.timeit(&format!("{COMPARE} --runs 1 --no-allocs")).ended_with(0);
    assert_eq!(["old", "new"].map(printed), ["outside old old", "outside new new"]);

    project.replace("Cargo.toml", "'moved'", &format!("'{}'", project.path("moved").display()));
    git(&project, "commit -qam Absolute");
    project.timeit(COMPARE).ended_with(2).says("take `part` from the working tree");
}
