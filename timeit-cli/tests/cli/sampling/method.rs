//! Which method runs when none is asked for.

use std::os::unix::process::CommandExt;

use timeit_profile::Method;

use crate::support::{Outcome, RUN, Sandbox};

#[test]
fn it_follows_the_question_and_says_why() {
    let project = Sandbox::building();
    project.package(".", "[workspace]", "main.rs", "fn main() { std::hint::black_box(vec![1]); }");
    let command = |flags: &str, setting: &str| {
        let mut command = project.command(&format!("{RUN} {flags}"));
        command.env_remove("TIMEIT_METHOD").envs(setting.split_once('='));
        command
    };
    let runner = format!("--config \"target.{}.runner='env'\"", project.host());
    for (flags, setting, method, progress) in [
        ("--sort alloc --columns self,reallocs", "", Method::Sampling, "; sampling\n"),
        ("--sample --fn main", "TIMEIT_METHOD=probes", Method::Sampling, "; sampling\n"),
        ("", "TIMEIT_METHOD= Probes ", Method::Probes, "; with probes\n"),
        ("--fn main", "", Method::Probes, "with probes, since --fn needs them"),
        ("--columns time,calls", "", Method::Probes, "since the column `calls` needs them"),
        ("", "TIMEIT_SORT=p99", Method::Probes, "since the sort by `p99` needs them"),
        ("--view stalls", "", Method::Probes, "since the view `stalls` needs them"),
        ("", "TIMEIT_MEMORY=origins", Method::Probes, "since TIMEIT_MEMORY=origins needs them"),
        (&runner, "", Method::Probes, "since Cargo's runner"),
    ] {
        let outcome = Outcome::of(&mut command(flags, setting)).ended_with(0).says(progress);
        assert_eq!(outcome.saved(&project).method(), method, "{flags} {setting}");
    }
    Outcome::of(&mut command("", "TIMEIT_METHOD=perf")).ended_with(2).says("choose from probes, sample");

    let mut denied = command("", "");
    // SAFETY: it makes two system calls, which is safe between `fork` and `exec`.
    unsafe { denied.pre_exec(|| super::deny(libc::SYS_ptrace)) };
    Outcome::of(&mut denied).ended_with(0).says("with probes, since ptrace is denied");
}
