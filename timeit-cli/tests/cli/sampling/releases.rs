//! What cannot work in a traced process is let go.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use super::only;
use crate::support::{Outcome, Sandbox, target};

#[test]
fn debuggers_and_leak_checks_can_trace() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --sample --bin debugger");
    outcome.says("`debugger` uses ptrace").says("--probes");
    only(&profile, "std::hint::black_box(outside::spin(40));");

    // A stand-in for LeakSanitizer, which fails as that does.
    let leaks = "#include <stdlib.h>
        void __lsan_init(void) {}
        __attribute__((section(\".preinit_array\"), used)) static void (*early)(void) = __lsan_init;
        int main(void) { return system(\"grep -q 'TracerPid:.0$' /proc/self/status\") != 0; }";
    project.write("leaks.c", leaks);
    Outcome::of(&mut project.program("cc", "leaks.c -o leaks")).ended_with(0);
    std::fs::copy(target().join("timeit/counted/release/debugger"), project.path("debugger")).unwrap();
    let outcome =
        project.timeit("run --sample --bin crowd -- shell './leaks && ./debugger && ./debugger $PPID'");
    let outcome =
        outcome.ended_with(0).says("`leaks` was not sampled").says("`debugger` traces programs itself");
    outcome.says("`crowd` was sampled only until a debugger was started");
}

#[test]
fn a_set_user_id_child_gains_its_privileges() {
    const SET_USER: usize = 7;
    const PTRACE: usize = 19;
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can make a file of another user's");
    }
    let project = Sandbox::of("sampled");
    let program = project.path("id");
    std::fs::copy("/usr/bin/id", &program).unwrap();
    std::os::unix::fs::chown(&program, Some(4242), None).unwrap();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o4755)).unwrap();
    let mut command = project.command("run --sample --bin crowd -- shell './id -u'");
    let as_a_user = || {
        for capability in [SET_USER, PTRACE] {
            // SAFETY: it takes no pointer.
            unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability) };
        }
        Ok(())
    };
    // SAFETY: it only makes system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(as_a_user) };
    assert_eq!(Outcome::of(&mut command).ended_with(0).says("`id` was not sampled").stdout, "4242\n");
}
