//! Ticks: the cycle counter where it is invariant, else nanoseconds from `Instant`.

use std::sync::OnceLock;
use std::time::Instant;

use super::cell::{Counter, Flag};

static USES_COUNTER: Flag = Flag::new(false);
static START: OnceLock<(Instant, u64)> = OnceLock::new();

/// Runs once, before any thread records.
pub(super) fn start() {
    USES_COUNTER.set(counter::is_invariant());
    START.get_or_init(|| if USES_COUNTER.get() { paired_reading() } else { (Instant::now(), 1) });
}

pub(super) fn started_at() -> u64 {
    START.get().map_or(0, |start| start.1)
}

/// Never zero, which stands for "not yet".
#[inline]
pub(super) fn now() -> u64 {
    if USES_COUNTER.get() { counter::read() } else { nanos_since_start() + 1 }
}

#[inline(never)]
fn nanos_since_start() -> u64 {
    START.get().map_or(0, |start| start.0.elapsed().as_nanos() as u64)
}

/// Both clocks at one moment: the tightest of a few tries, since one may be interrupted.
fn paired_reading() -> (Instant, u64) {
    let attempt = || {
        let (before, instant, after) = (counter::read(), Instant::now(), counter::read());
        (after.wrapping_sub(before), instant, before.midpoint(after))
    };
    let (_, instant, ticks) = attempt().min(attempt()).min(attempt());
    (instant, ticks)
}

/// Converts ticks to nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct Scale(pub f64);

impl Scale {
    /// Compares the two clocks over the whole run so far.
    pub fn measure() -> Self {
        match START.get() {
            Some(&(start, start_ticks)) if USES_COUNTER.get() => {
                let (instant, ticks) = paired_reading();
                Self((instant - start).as_nanos() as f64 / ticks.saturating_sub(start_ticks).max(1) as f64)
            }
            _ => Self(1.0),
        }
    }

    pub fn nanos(self, ticks: u64) -> u64 {
        if self.0 == 1.0 { ticks } else { (ticks as f64 * self.0).round() as u64 }
    }
}

/// Right to a few per cent, which is enough to choose between exact and sampled.
pub(super) fn rough_ticks(micros: u64) -> u64 {
    static PER_MILLI: Counter = Counter::new(0);
    if PER_MILLI.get() == 0 {
        PER_MILLI.set((1e6 / Scale::measure().0) as u64);
    }
    PER_MILLI.get().saturating_mul(micros) / 1000
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
mod counter {
    use std::arch::x86_64::{__cpuid, _rdtsc};

    #[allow(unused_unsafe, reason = "`__cpuid` is safe from Rust 1.94")]
    pub fn is_invariant() -> bool {
        const POWER_LEAF: u32 = 0x8000_0007;
        // SAFETY: every x86-64 processor has `cpuid`.
        unsafe { __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & (1 << 8) != 0 }
    }

    #[inline]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
        unsafe { _rdtsc() }
    }
}

#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"), not(miri)))]
mod counter {
    /// The architecture fixes the virtual counter's rate.
    pub fn is_invariant() -> bool {
        true
    }

    #[inline]
    pub fn read() -> u64 {
        let ticks: u64;
        // SAFETY: these systems let programs read the register, and that has no other effect.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags)) };
        ticks
    }
}

#[cfg(any(
    miri,
    not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))
    ))
))]
mod counter {
    pub fn is_invariant() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}
