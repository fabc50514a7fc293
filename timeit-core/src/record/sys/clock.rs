//! Ticks: the cycle counter where it is invariant, else nanoseconds from `Instant`.

use std::time::{Duration, Instant};

use super::OnceCell;
use super::cell::{Counter, Flag};
use super::os::CpuClock;

/// Long enough to know the counter's rate to about one per cent.
const CALIBRATION: Duration = Duration::from_micros(20);

pub struct Clock {
    uses_counter: Flag,
    ticks_per_milli: Counter,
    /// Both clocks at one moment.
    origin: OnceCell<(Instant, u64)>,
    /// Nanoseconds that pass only when a test says so: in all, and off the processor.
    #[cfg(test)]
    manual: Option<[Counter; 2]>,
}

impl Clock {
    pub const fn new() -> Self {
        Self {
            uses_counter: Flag::new(false),
            ticks_per_milli: Counter::new(0),
            origin: OnceCell::new(),
            #[cfg(test)]
            manual: None,
        }
    }

    /// Runs once, before any other use.
    pub fn start(&self) {
        self.uses_counter.set(counter::is_invariant());
        let _ = self.origin.set(if self.uses_counter.get() { paired_reading() } else { (Instant::now(), 1) });
    }

    /// The present tick. It is never zero, so callers use zero for "not yet".
    #[inline]
    pub fn now(&self) -> u64 {
        self.counter().unwrap_or_else(|| self.nanos() + 1)
    }

    /// As [`now`](Self::now), if the ticks come from the cycle counter, which is read without a function call.
    #[inline(always)]
    pub fn counter(&self) -> Option<u64> {
        self.uses_counter.get().then(counter::read)
    }

    #[inline(never)]
    fn nanos(&self) -> u64 {
        #[cfg(test)]
        if let Some([nanos, _]) = &self.manual {
            return nanos.get();
        }
        self.origin.get().map_or(0, |origin| origin.0.elapsed().as_nanos() as u64)
    }

    /// A figure that grows by each nanosecond that the thread is off the processor. It takes a system call.
    pub fn off_processor(&self, thread: &CpuClock) -> Option<u64> {
        const NEVER_NEGATIVE: u64 = 1 << 62;
        #[cfg(test)]
        if let Some([_, blocked]) = &self.manual {
            return Some(blocked.get());
        }
        let on_processor = thread.nanos()?;
        Some((NEVER_NEGATIVE + self.nanos()).saturating_sub(on_processor))
    }

    /// Compares the two clocks over the whole run so far.
    pub fn scale(&self) -> Scale {
        match self.origin.get() {
            Some(&(origin, origin_ticks)) if self.uses_counter.get() => {
                while origin.elapsed() < CALIBRATION {}
                let (instant, ticks) = paired_reading();
                Scale((instant - origin).as_nanos() as f64 / ticks.saturating_sub(origin_ticks).max(1) as f64)
            }
            _ => Scale::NANOS,
        }
    }

    /// Turns nanoseconds into ticks. It is right to a few per cent, which is enough for thresholds.
    pub fn rough_ticks(&self, nanos: u64) -> u64 {
        if self.ticks_per_milli.get() == 0 {
            self.ticks_per_milli.set((1e6 / self.scale().0) as u64);
        }
        (u128::from(nanos) * u128::from(self.ticks_per_milli.get()) / 1_000_000) as u64
    }

    /// The inverse of [`rough_ticks`](Self::rough_ticks).
    pub fn rough_nanos(&self, ticks: u64) -> u64 {
        (u128::from(ticks) * 1_000_000 / u128::from(self.rough_ticks(1_000_000).max(1))) as u64
    }
}

#[cfg(test)]
impl Clock {
    pub fn manual() -> Self {
        Self { manual: Some(Default::default()), ..Self::new() }
    }

    pub fn compute(&self, nanos: u64) {
        self.manual.iter().for_each(|[all, _]| all.add(nanos));
    }

    pub fn block(&self, nanos: u64) {
        self.manual.iter().flatten().for_each(|counter| counter.add(nanos));
    }
}

/// Reads both clocks at one moment. It takes the quickest of a few tries, since one may be interrupted.
fn paired_reading() -> (Instant, u64) {
    let attempt = || {
        let (before, instant, after) = (counter::read(), Instant::now(), counter::read());
        (after.wrapping_sub(before), instant, before.midpoint(after))
    };
    let (_, instant, ticks) = attempt().min(attempt()).min(attempt());
    (instant, ticks)
}

/// Nanoseconds for each tick.
#[derive(Clone, Copy)]
pub struct Scale(f64);

impl Scale {
    pub const NANOS: Self = Self(1.0);

    pub fn factor(self) -> f64 {
        self.0
    }

    pub fn nanos(self, ticks: u64) -> u64 {
        if self.0 == 1.0 { ticks } else { (ticks as f64 * self.0).round() as u64 }
    }
}

#[cfg(target_arch = "x86_64")]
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

#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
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

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos"))
)))]
mod counter {
    pub fn is_invariant() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}
