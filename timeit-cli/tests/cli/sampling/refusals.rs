//! Where sampling is impossible, the error names the cause and the default mode.

use std::os::unix::process::CommandExt;

use crate::support::{Outcome, Sandbox};

#[test]
fn a_target_for_another_machine_is_refused_before_the_build() {
    let outcome =
        Sandbox::of("sampled").timeit("run --sample --bin rows --target riscv64gc-unknown-linux-gnu");
    let outcome = outcome.ended_with(2).says("needs an emulator").says("Without --sample");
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
    with_runner("echo").ended_with(2).says("the runner did not execute the program").says("Without --sample");
}

#[test]
fn a_sandbox_that_denies_ptrace_is_named_before_the_build() {
    let project = Sandbox::of("sampled");
    let mut command = project.command("run --sample --bin rows");
    // SAFETY: it makes two system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(deny_ptrace) };
    let outcome = Outcome::of(&mut command).ended_with(2).says("ptrace is denied").says("Without --sample");
    assert!(!outcome.stderr.contains("Compiling"));
}

/// As a container's seccomp profile may.
fn deny_ptrace() -> std::io::Result<()> {
    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::SYS_ptrace as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the kernel copies the filter, which outlives the call.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const filter) != 0
    };
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
