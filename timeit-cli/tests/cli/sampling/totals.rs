//! No processor time is lost, however the threads run and however little of them can be read.

use std::os::unix::process::CommandExt;

use timeit_profile::{Metric, Row, UNSAMPLED, header_of};

use super::{deny, only};
use crate::support::{Outcome, Sandbox, target};

fn running_ns(row: Row<'_>) -> u64 {
    row.total(Metric::Cpu).unwrap()
}

#[test]
fn bursts_a_pool_and_short_threads_add_up_to_the_kernels_figure() {
    let project = Sandbox::of("sampled");
    let (outcome, profile) = project.profile("run --sample --bin crowd -- pieces");
    let kernel: u64 = outcome.stdout.trim().parse().unwrap();
    let in_rows: u64 = profile.rows().filter(|row| row.parent().is_none()).map(running_ns).sum();
    let sampled = in_rows + header_of(&profile).counting_ns;
    // The program cannot count its own start and exit.
    assert!(kernel <= sampled && sampled < kernel + kernel / 2, "{sampled} of {kernel}");
    assert!(running_ns(only(&profile, "let burst = piece();")) > 0);
}

#[test]
fn few_files_no_dumps_and_no_direct_reads_lose_only_what_is_named() {
    const PTRACE_CAPABILITY: usize = 19;
    let project = Sandbox::of("sampled");
    // The compiler needs more files.
    project.timeit("run --sample --bin crowd -- child").ended_with(0);
    let mut command = project.command("run --sample --bin crowd -- hidden");
    let confine = || {
        // SAFETY: the kernel reads the limit, which outlives the call. Only root has the capability to drop.
        unsafe {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 128, rlim_max: 128 });
            libc::prctl(libc::PR_CAPBSET_DROP, PTRACE_CAPABILITY);
        }
        deny(libc::SYS_process_vm_readv)
    };
    // SAFETY: it only makes system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(confine) };
    let outcome = Outcome::of(&mut command).ended_with(0).says("`crowd` forbids dumps").says("No sample met");
    let profile = outcome.saved(&project);
    assert!(running_ns(only(&profile, "|| work(71)")) > 35_000_000);
    assert!(only(&profile, "std::thread::sleep(Duration::from_millis(72));").time().as_millis() > 35);
    // The child was born unreadable.
    assert!(running_ns(only(&profile, UNSAMPLED)) > 60_000_000);
    let log = std::fs::read_to_string(target().join("timeit/sampler.log")).unwrap();
    assert!(log.contains("cannot read its memory") && log.contains("stops of a running thread"), "{log}");
}
