//! Says why the system does not allow tracing.

use nix::errno::Errno;
use nix::unistd::{Pid, geteuid};

use super::status;

const SCOPE: &str = "/proc/sys/kernel/yama/ptrace_scope";

fn scope() -> String {
    std::fs::read_to_string(SCOPE).unwrap_or_default().trim().into()
}

/// For a process of this run.
pub fn refusal(error: Errno) -> String {
    let cause = match (error, &*scope()) {
        (Errno::EPERM, _) if status::tracer_of(Pid::this()).is_some() => {
            "a debugger or another tracer has this process already".into()
        }
        (Errno::EPERM, scope @ ("2" | "3")) => format!("kernel.yama.ptrace_scope is {scope}"),
        (Errno::ENOSYS, _) => "this kernel, sandbox or emulator does not have it".into(),
        _ => "a sandbox or a security policy forbids it".to_owned(),
    };
    format!("ptrace is denied ({}): {cause}", error.desc())
}

/// For another process, when those of this run can be traced.
pub fn refusal_to_attach(error: Errno, process: Pid) -> String {
    if error == Errno::ESRCH {
        return "there is no such process".into();
    }
    let is_foreign = status::effective_id(process, "Uid").is_ok_and(|owner| owner != geteuid().as_raw());
    let cause =
        cause_of_denial(status::tracer_of_any_thread(process), geteuid().is_root(), is_foreign, &scope());
    format!("ptrace is denied ({}): {cause}", error.desc())
}

fn cause_of_denial(tracer: Option<Pid>, is_root: bool, is_foreign: bool, scope: &str) -> String {
    match tracer {
        Some(tracer) => format!(
            "process {tracer} traces it already. If that is the sampler of a run, `cargo timeit top` shows it"
        ),
        None if is_foreign && !is_root => "it runs as another user, so attach as root".into(),
        None if scope == "1" && !is_root => {
            "kernel.yama.ptrace_scope is 1, so only its ancestors may trace it. \
            Attach as root, or run `sudo sysctl kernel.yama.ptrace_scope=0`"
                .into()
        }
        None if scope == "1" => "kernel.yama.ptrace_scope is 1, and root lacks CAP_SYS_PTRACE here. \
            A container needs `--cap-add SYS_PTRACE`"
            .into(),
        None => "it has ended, forbids dumps or has more privileges, or a security policy protects it. \
            That takes CAP_SYS_PTRACE, which a container gets from `--cap-add SYS_PTRACE`"
            .into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_names_the_setting_that_causes_it() {
        for (tracer, is_root, is_foreign, scope, expected) in [
            (Some(Pid::from_raw(7)), false, true, "1", "process 7 traces it"),
            (None, false, true, "1", "another user"),
            (None, false, false, "1", "sysctl kernel.yama.ptrace_scope=0"),
            (None, true, true, "1", "ptrace_scope is 1, and root lacks CAP_SYS_PTRACE"),
            (None, true, true, "", "takes CAP_SYS_PTRACE"),
        ] {
            assert!(cause_of_denial(tracer, is_root, is_foreign, scope).contains(expected), "{expected}");
        }
    }
}
