//! The processor's own counter of time, which is read without a call.

pub use processor::{is_trusted, read};

#[cfg(target_arch = "x86_64")]
mod processor {
    use std::arch::x86_64::{__cpuid, _rdtsc};
    use std::io::Read;

    /// Whether it keeps one rate, and the kernel has found no fault with it.
    #[allow(unused_unsafe, reason = "`__cpuid` is safe from Rust 1.94")]
    pub fn is_trusted() -> bool {
        const POWER_LEAF: u32 = 0x8000_0007;
        // SAFETY: every x86-64 processor has `cpuid`.
        let is_invariant =
            unsafe { __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & (1 << 8) != 0 };
        let (mut current, mut available) = ([0; 64], [0; 256]);
        is_invariant
            && !(cfg!(target_os = "linux")
                && is_rejected(
                    text_of("/sys/devices/system/clocksource/clocksource0/current_clocksource", &mut current),
                    text_of(
                        "/sys/devices/system/clocksource/clocksource0/available_clocksource",
                        &mut available,
                    ),
                ))
    }

    fn text_of<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a str> {
        let length = std::fs::File::open(path).ok()?.read(buffer).ok()?;
        str::from_utf8(&buffer[..length]).ok()
    }

    /// Linux stops offering a counter that it finds unstable, and falls back on a timer chip. A virtual
    /// machine may prefer its host's clock to a counter that is sound.
    fn is_rejected(current: Option<&str>, available: Option<&str>) -> bool {
        let is_counter = |name: &str| name.starts_with("tsc");
        current.is_some_and(|name| {
            ["hpet", "acpi_pm", "pit", "jiffies", "refined-jiffies"].contains(&name.trim())
        }) || available.is_some_and(|names| !names.split_whitespace().any(is_counter))
    }

    #[inline]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
        unsafe { _rdtsc() }
    }

    #[test]
    fn the_kernels_verdict_is_read_from_its_clock_sources() {
        assert!(!is_rejected(Some("tsc\n"), Some("tsc hpet acpi_pm \n")));
        assert!(!is_rejected(Some("kvm-clock\n"), Some("kvm-clock tsc acpi_pm \n")));
        assert!(!is_rejected(None, None));
        assert!(is_rejected(Some("hpet\n"), Some("hpet acpi_pm tsc \n")));
        assert!(is_rejected(
            Some("hyperv_clocksource_tsc_page\n"),
            Some("hyperv_clocksource_tsc_page acpi_pm \n")
        ));
    }
}

#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
mod processor {
    /// The architecture fixes the virtual counter's rate.
    pub fn is_trusted() -> bool {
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
mod processor {
    pub fn is_trusted() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}
