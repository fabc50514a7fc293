//! The allocations that a sampled run counts by call stack.

use timeit_profile::{Kind, Metric, Profile};

use crate::support::{Outcome, Sandbox};

/// Allocations, bytes and reallocations of the statements that begin so, over all call paths.
fn counts(profile: &Profile, start: &str) -> [u64; 3] {
    let rows = || profile.rows().filter(|row| row.kind() == Kind::Statement && row.text().starts_with(start));
    [Metric::Allocs, Metric::AllocBytes, Metric::Reallocs]
        .map(|metric| rows().map(|row| row.total(metric).unwrap()).sum())
}

#[test]
fn they_are_exact_on_all_threads_and_processes_whatever_the_allocator_and_profile() {
    let project = Sandbox::of("allocating");
    for flags in ["--profile dev", "--profile whole --features in-dependency"] {
        let (outcome, profile) = project.profile(&format!("run --sample {flags}"));
        outcome.never_says("warning").says("`--counts` adds calls");
        assert_eq!(counts(&profile, "black_box(vec![1u8"), [50_327, 5_032_700, 0], "{flags}");
        assert_eq!(counts(&profile, "grown.push"), [8, 8 * 2040, 8], "{flags}");
        assert_eq!(counts(&profile, "let held"), [20_000, 480_000, 0], "{flags}");
        assert_eq!(counts(&profile, r#"write!(f, "{}", black_box("the"#), [1, 14, 0], "{flags}");
        assert_eq!(counts(&profile, "black_box(Box::new([0u8; 55"), [1, 55, 0], "{flags}");
        assert!(profile.rows().all(|row| row.allocs().is_some() && !row.text().contains("timeit_counter")));
        let on_brief = profile
            .threads()
            .filter(|(name, _)| *name == "brief")
            .map(|(_, part)| counts(&part, "black_box(vec")[0]);
        assert_eq!(on_brief.sum::<u64>(), 50_000, "{flags}");
    }
}

#[test]
fn they_stay_exact_in_a_wide_recursion_and_under_plugins_that_take_turns() {
    let project = Sandbox::of("allocating");
    let profile = project.profile("run --sample --profile dev -- trees").1;
    assert_eq!(counts(&profile, "return *black_box"), [200_000, 1_600_000, 0]);

    project.write("plugin.c", "void NAME(void (*call)(void)) { for (int i = 0; i < 100; i++) call(); }");
    for name in ["first", "other"] {
        let arguments = format!("-shared -fPIC -fno-omit-frame-pointer -DNAME={name} plugin.c -o {name}.so");
        Outcome::of(&mut project.program("cc", &arguments)).ended_with(0);
    }
    let profile = project.profile("run --sample --profile dev -- plugins").1;
    assert_eq!(["first", "other"].map(|name| super::only(&profile, name).allocs()), [Some(300); 2]);
}

#[test]
fn a_program_without_std_is_sampled_without_them() {
    let project = Sandbox::building();
    let allocator = "#![no_std]
        struct Full;
        unsafe impl core::alloc::GlobalAlloc for Full {
            unsafe fn alloc(&self, _: core::alloc::Layout) -> *mut u8 { core::ptr::null_mut() }
            unsafe fn dealloc(&self, _: *mut u8, _: core::alloc::Layout) {}
        }
        #[global_allocator]
        static FULL: Full = Full;";
    let program = r#"#![no_std]
        #![no_main]
        extern crate full;
        #[link(name = "c")]
        extern "C" {}
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[no_mangle]
        extern "C" fn main() -> i32 { 7 }"#;
    project.package("full", "", "lib.rs", allocator);
    project.package(
        ".",
        "[dependencies]\nfull.path = 'full'\n[profile.release]\npanic = 'abort'",
        "main.rs",
        program,
    );
    project.timeit("run --sample").ended_with(7).says("without counting allocations");
}

#[test]
fn what_was_not_counted_is_absent() {
    let project = Sandbox::of("allocating");
    let (outcome, profile) = project.profile("run --sample --profile dev --features by-macro");
    outcome.says("warning: allocations are left out");
    assert_eq!(profile.total(Metric::Allocs), None);

    let (outcome, profile) = project.profile("run --no-allocs --profile dev");
    outcome.never_says("warning");
    assert_eq!(profile.total(Metric::Allocs), None);

    project.write("no-folder", "");
    let mut without_cache = project.command("run --sample --profile dev");
    let outcome = Outcome::of(without_cache.env("XDG_CACHE_HOME", project.path("no-folder")));
    let outcome = outcome.ended_with(0).says("warning: sampling without allocations").says("XDG_CACHE_HOME");
    assert_eq!(outcome.saved(&project).total(Metric::Allocs), None);
}
