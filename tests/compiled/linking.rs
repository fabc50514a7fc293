//! The thread-locals and the constructor must survive each way of linking.

use crate::toolchain::{OPTIMISED, calls, fixture};

#[test]
fn allocations_are_counted_however_the_program_is_linked() {
    for flag in ["-Clto=thin", "-Crelocation-model=static", "-Clink-arg=-fuse-ld=bfd"] {
        let program = OPTIMISED.compile_with("rustc", &fixture("hosts/small.rs"), &["-O", flag]);
        let (_, profile) = program.profile(&[]);
        let line = profile.at("main.rs:12").next().unwrap();
        assert_eq!((line.allocs(), line.net_bytes()), (Some(51), Some(0)), "{flag}");
    }
}

#[test]
fn a_library_loaded_at_run_time_counts_on_every_thread() {
    let plugin = r#"
        #[no_mangle]
        extern "C" fn allocations() -> u64 {
            let work = || (0..10).for_each(|n| drop(std::hint::black_box(Box::new(n))));
            timeit_core::measure(work).1.total(timeit_core::Metric::Allocs).unwrap()
        }"#;
    let host = r#"
        extern "C" {
            fn dlopen(path: *const std::ffi::c_char, flags: i32) -> *mut u8;
            fn dlsym(library: *mut u8, name: *const std::ffi::c_char) -> extern "C" fn() -> u64;
        }
        fn main() {
            let path = std::ffi::CString::new(std::env::var("PLUGIN").unwrap()).unwrap();
            let allocations = unsafe { dlsym(dlopen(path.as_ptr(), 2), c"allocations".as_ptr()) };
            print!("{} {}", allocations(), std::thread::spawn(move || allocations()).join().unwrap());
        }"#;
    let plugin = OPTIMISED.compile_with("rustc", plugin, &["-O", "--crate-type=cdylib"]);
    assert_eq!(plugin.rendered(), "");
    let run = OPTIMISED.compile(host).run(&[("PLUGIN", plugin.path("libmain.so").to_str().unwrap())]);
    assert_eq!((run.code, run.stdout.as_str()), (Some(0), "10 10"));
}

#[test]
fn a_plugin_stays_loaded_and_reports_once() {
    let plugin = r#"
        #[no_mangle]
        #[timeit_core::timeit_all]
        extern "C" fn work() {
            for turn in 0..100_000 {
                std::hint::black_box(turn);
            }
        }"#;
    let host = r#"
        extern "C" {
            fn dlopen(path: *const std::ffi::c_char, flags: i32) -> *mut u8;
            fn dlsym(library: *mut u8, name: *const std::ffi::c_char) -> extern "C" fn();
            fn dlclose(library: *mut u8) -> i32;
        }
        fn main() {
            let path = std::ffi::CString::new(std::env::var("PLUGIN").unwrap()).unwrap();
            let round = move || unsafe {
                let library = dlopen(path.as_ptr(), 2);
                dlsym(library, c"work".as_ptr())();
                assert_eq!(dlclose(library), 0);
                std::thread::sleep(std::time::Duration::from_millis(20));
            };
            (0..3).for_each(|_| std::thread::spawn(round.clone()).join().unwrap());
        }"#;
    let plugin = OPTIMISED.compile_with("rustc", plugin, &["-O", "--crate-type=cdylib"]);
    let (host, path) = (OPTIMISED.compile(host), plugin.path("libmain.so"));
    let (run, profile) = host.profile(&[("PLUGIN", path.to_str().unwrap())]);
    assert_eq!((run.code, calls(&profile, "std::hint::black_box(turn);")), (Some(0), 300_000));
    assert_eq!(host.run(&[("PLUGIN", path.to_str().unwrap()), ("TIMEIT", "off")]).code, Some(0));
}
