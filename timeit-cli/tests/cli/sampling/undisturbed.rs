//! The program behaves as it does untraced.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use super::only;
use crate::support::{Outcome, Sandbox};

#[test]
fn waits_signals_transfers_input_and_the_exit_code_are_as_usual() {
    let project = Sandbox::of("sampled");
    project.write("input", "a line");
    let input = std::fs::File::open(project.path("input")).unwrap();
    Outcome::of(project.command("run --sample --bin calm").stdin(input)).ended_with(9).shows("read a line");
}

/// A run in a process group of its own, as in a shell, whose program goes on until there is a file `stop`.
struct Job {
    command: Child,
    output: BufReader<ChildStdout>,
    program: i32,
}

impl Job {
    fn start(project: &Sandbox) -> Self {
        let mut command = project.command("run --sample --bin crowd -- serve");
        let mut command =
            command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut output, mut line) = (BufReader::new(command.stdout.take().unwrap()), String::new());
        output.read_line(&mut line).unwrap();
        Self { command, output, program: line.trim().strip_prefix("ready ").unwrap().parse().unwrap() }
    }

    fn id(&self) -> i32 {
        self.command.id() as i32
    }

    fn status(&self, field: &str) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.program)).unwrap();
        status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().into()
    }

    /// Whether the program sleeps and wakes within 100 ms.
    fn is_alive(&self) -> bool {
        let before = self.status("voluntary_ctxt_switches:");
        std::thread::sleep(Duration::from_millis(100));
        self.status("voluntary_ctxt_switches:") != before
    }

    fn stop(&mut self, project: &Sandbox) {
        project.write("stop", "");
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "done\n");
    }
}

fn signal(target: i32, signal: i32) {
    // SAFETY: it takes no pointer, and the target is this test's own child.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn ctrl_z_stops_the_program_and_ctrl_c_gives_the_report_so_far() {
    let project = Sandbox::of("sampled");
    let job = Job::start(&project);
    signal(-job.id(), libc::SIGTSTP);
    eventually(|| !job.is_alive());
    signal(-job.id(), libc::SIGCONT);
    (0..3).for_each(|_| eventually(|| job.is_alive()));
    signal(-job.id(), libc::SIGINT);
    let output = job.command.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGINT));
    only(&Outcome::from(output).saved(&project), "black_box(spin(5));");
}

#[test]
fn the_run_can_be_shown_meanwhile_and_after_the_command_is_killed_and_the_program_runs_on() {
    let project = Sandbox::of("sampled");
    let mut job = Job::start(&project);
    eventually(|| project.timeit("show").stderr.contains("the latest save of a run that is still going"));
    job.command.kill().unwrap();
    job.command.wait().unwrap();
    eventually(|| job.status("TracerPid:") == "0");
    job.stop(&project);
    project.timeit("show").ended_with(0).says("cut short is now").shows("spin(5)");
}

#[test]
fn the_program_runs_on_if_the_sampler_is_killed() {
    let project = Sandbox::of("sampled");
    let mut job = Job::start(&project);
    signal(job.status("TracerPid:").parse().unwrap(), libc::SIGKILL);
    job.stop(&project);
    Outcome::from(job.command.wait_with_output().unwrap()).ended_with(2).says("the sampler ended");
    // It may or may not have saved by then.
    project.timeit("show").says("was cut short");
}
