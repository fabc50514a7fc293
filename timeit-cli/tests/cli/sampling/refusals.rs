//! Where sampling is impossible, the error names the cause and `--probes`.

use std::os::unix::process::CommandExt;

use super::deny;
use crate::support::{Outcome, Sandbox};

#[test]
fn a_target_for_another_machine_is_refused_before_the_build() {
    let outcome =
        Sandbox::of("sampled").timeit("run --sample --bin rows --target riscv64gc-unknown-linux-gnu");
    let outcome = outcome.ended_with(2).says("needs an emulator").says("--probes");
    assert!(!outcome.stderr.contains("Compiling"));
}

#[test]
fn a_runner_must_execute_the_program_itself() {
    let project = Sandbox::of("sampled");
    let with_runner = |runner: &str| {
        project.write(".cargo/config.toml", format!("[target.'cfg(unix)']\nrunner = '{runner}'"));
        project.timeit("run --sample --bin crowd -- odd")
    };
    with_runner("env NAME=value").ended_with(0).says("spin(61)");
    with_runner("echo").ended_with(2).says("the runner did not execute the program").says("--probes");
}

#[test]
fn a_sandbox_that_denies_ptrace_is_named_before_the_build() {
    let project = Sandbox::of("sampled");
    let mut command = project.command("run --sample --bin rows");
    // SAFETY: it makes two system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(|| deny(libc::SYS_ptrace)) };
    let outcome = Outcome::of(&mut command).ended_with(2).says("ptrace is denied").says("--probes");
    assert!(!outcome.stderr.contains("Compiling"));
}
