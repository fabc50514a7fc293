//! `--sample`. The fixture keeps each line busy for tens of ticks, so that it is sure to meet samples.

mod allocations;
mod causes;
mod counts;
mod method;
mod refusals;
mod releases;
mod rows;
mod stacks;
mod totals;
mod undisturbed;

use timeit_profile::{Kind, Profile, Row};

/// The one row with exactly this text.
#[track_caller]
fn only<'a>(profile: &'a Profile, text: &str) -> Row<'a> {
    let rows: Vec<_> = profile.rows().filter(|row| row.text() == text && !top(*row).is_truncated()).collect();
    assert_eq!(rows.len(), 1, "rows of `{text}` in\n{}", profile.table());
    rows[0]
}

fn upward(row: Row<'_>) -> impl Iterator<Item = Row<'_>> {
    std::iter::successors(Some(row), |row| row.parent())
}

fn top(row: Row<'_>) -> Row<'_> {
    upward(row).last().unwrap()
}

/// The texts from the top level down to the row.
fn path(row: Row<'_>) -> Vec<&str> {
    let mut path: Vec<_> = upward(row).map(Row::text).collect();
    path.reverse();
    path
}

fn has_native_below(profile: &Profile, line: Row<'_>, name: &str) -> bool {
    let mut natives = profile.rows().filter(|row| row.kind() == Kind::Native && row.text().contains(name));
    natives.any(|row| upward(row).any(|above| above.index() == line.index()))
}

/// Has a system call fail in this process and its children, as a container's seccomp profile may.
fn deny(call: i64) -> std::io::Result<()> {
    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, call as u32, 1),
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
