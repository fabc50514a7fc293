//! Whether there is a counting allocator, and what it tracks. It may run before anything else does.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::record::sys::{Flag, os};

/// How the `TIMEIT` variable says no, whatever the case.
pub const OFF_WORDS: [&str; 4] = ["off", "0", "false", "no"];

const UNDECIDED: u8 = 0;
const COUNTS: u8 = 1;
const ORIGINS: u8 = 2;

struct Tracking {
    /// Decided once, so all blocks have a tag or none has.
    what: AtomicU8,
    is_installed: Flag,
}

static TRACKING: Tracking = Tracking { what: AtomicU8::new(UNDECIDED), is_installed: Flag::new(false) };

#[inline]
pub fn tracks_origins() -> bool {
    #[cold]
    fn decide() {
        let is = |value: &[u8], word: &str| value.trim_ascii().eq_ignore_ascii_case(word.as_bytes());
        let wanted = os::with_variable(c"TIMEIT_MEMORY", |value| is(value, "origins"))
            && !os::with_variable(c"TIMEIT", |value| OFF_WORDS.iter().any(|word| is(value, word)));
        let _ = TRACKING.what.compare_exchange(
            UNDECIDED,
            if wanted { ORIGINS } else { COUNTS },
            Relaxed,
            Relaxed,
        );
    }

    if TRACKING.what.load(Relaxed) == UNDECIDED {
        decide();
    }
    TRACKING.what.load(Relaxed) == ORIGINS
}

#[inline]
pub(super) fn note_installed() {
    if !TRACKING.is_installed.get() {
        TRACKING.is_installed.set(true);
    }
}

/// Whether the program's allocator is a counting one. It is known once the profiler has allocated.
pub fn is_counting() -> bool {
    TRACKING.is_installed.get()
}
