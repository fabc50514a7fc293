//! Work that may hang or crash, done in a copy of the process so that the original can do neither.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::Duration;

use super::pages::{map, unmap};
use super::signals::{Blocked, set_of};

const STACK_SIZE: usize = 2 << 20;
const SECONDS_TO_PROVE_USABLE: u32 = 1;
const SECONDS_TO_WORK: u32 = 120;
const ATTEMPTS: u32 = 20;
/// The exit code of a copy that was made at a bad moment.
const TRY_AGAIN: c_int = 75;

struct Job<'a> {
    is_usable: &'a dyn Fn() -> bool,
    work: &'a dyn Fn(),
}

/// Tells whether `work` ran to its end, which it has not if no copy can be made. The copy has only this
/// thread, and any lock may be held in it. It first calls `is_usable`, which may hang too.
pub fn in_a_copy_of_the_process(is_usable: &dyn Fn() -> bool, work: &dyn Fn()) -> bool {
    for _ in 0..ATTEMPTS {
        match run(&Job { is_usable, work }) {
            Some(TRY_AGAIN) => std::thread::sleep(Duration::from_millis(2)),
            code => return code == Some(0),
        }
    }
    false
}

/// The copy's exit code, unless none could be made or a signal ended it.
fn run(job: &Job<'_>) -> Option<c_int> {
    // A handler may be running on a small stack of its own.
    let stack = map(STACK_SIZE)?;
    // SAFETY: without `CLONE_VM` the child has its own copy of the job and of the new stack, which
    // is then unmapped here. Without an exit signal, the program neither hears of it nor can reap it.
    unsafe {
        // The copy inherits the mask, and so takes no signal that is sent to the whole process group.
        let blocked = Blocked::all();
        let child = libc::clone(
            start,
            stack.add(STACK_SIZE).as_ptr().cast(),
            0,
            ptr::from_ref(job).cast_mut().cast(),
        );
        drop(blocked);
        unmap(stack, STACK_SIZE);
        let mut status = 0;
        while child > 0 && libc::waitpid(child, &mut status, libc::__WALL) < 0 {
            if std::io::Error::last_os_error().raw_os_error() != Some(libc::EINTR) {
                return None;
            }
        }
        (child > 0 && libc::WIFEXITED(status)).then(|| libc::WEXITSTATUS(status))
    }
}

extern "C" fn start(job: *mut c_void) -> c_int {
    // SAFETY: `run` passes a job. The other calls change only how this copy ends.
    unsafe {
        let job = &*job.cast::<Job<'_>>();
        let fatal = [libc::SIGALRM, libc::SIGABRT, libc::SIGSEGV, libc::SIGBUS];
        fatal.iter().for_each(|&signal| _ = libc::signal(signal, libc::SIG_DFL));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(fatal), ptr::null_mut());
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::alarm(SECONDS_TO_PROVE_USABLE);
        if !(job.is_usable)() {
            libc::_exit(TRY_AGAIN);
        }
        libc::alarm(SECONDS_TO_WORK);
        (job.work)();
        libc::_exit(0)
    }
}
