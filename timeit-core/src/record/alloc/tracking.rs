//! Whether there is a counting allocator, and what it tracks. It may run before anything else does.

use std::alloc::System;
use std::any::type_name;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use timeit_profile::settings::OFF_WORDS;

use crate::record::sys::{Flag, os};

const UNDECIDED: u8 = 0;
const COUNTS: u8 = 1;
const ORIGINS: u8 = 2;

struct Tracking {
    /// Decided once, so all blocks have a tag or none has.
    what: AtomicU8,
    is_installed: Flag,
    wraps_system: Flag,
    is_diverted: Flag,
}

static TRACKING: Tracking = Tracking {
    what: AtomicU8::new(UNDECIDED),
    is_installed: Flag::new(false),
    wraps_system: Flag::new(false),
    is_diverted: Flag::new(false),
};

#[inline]
pub fn tracks_origins() -> bool {
    #[cold]
    fn decide() {
        let _kept = os::KeptError::new();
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
pub(super) fn note_installed<A>() {
    if !TRACKING.is_installed.get() {
        // `A` need not be `'static`, which a `TypeId` asks for.
        TRACKING.wraps_system.set(type_name::<A>() == type_name::<System>());
        TRACKING.is_installed.set(true);
    }
}

/// Whether the program's allocator is a counting one. It is known once the profiler has allocated.
pub fn is_counting() -> bool {
    TRACKING.is_installed.get()
}

/// Has a counting allocator serve the profiler from the profiler's own memory, whatever state the wrapped one is in.
///
/// # Safety
/// This must be a copy of the process that only makes a report, and frees no block from before.
pub unsafe fn divert_allocations() {
    TRACKING.is_diverted.set(true);
}

#[inline]
pub(super) fn is_diverted() -> bool {
    TRACKING.is_diverted.get()
}

/// Whether the program's allocator is known to be the system's.
pub fn allocates_from_system() -> bool {
    cfg!(all(feature = "allocator", not(timeit_no_allocator))) || TRACKING.wraps_system.get()
}
