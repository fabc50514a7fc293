//! The ways to switch the profiler off.

use crate::toolchain::{DEFAULT, DISABLED, Library, Run, fixture};

const SILENT: Run = Run { code: Some(0), stdout: String::new(), stderr: String::new() };

/// The optimised assembly, without the hashes and file names that differ between any two builds.
fn machine_code(library: &Library, source: &str) -> Vec<String> {
    let program = library.compile_with("rustc", source, &["-O", "--emit=asm", "-Ccodegen-units=1"]);
    let assembly = std::fs::read_to_string(program.path("main.s")).unwrap();
    let instructions = assembly.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    let is_stable = |word: &&str| word.len() < 16;
    instructions.map(|line| line.split(|c: char| !c.is_alphanumeric()).filter(is_stable).collect()).collect()
}

#[test]
fn without_the_feature_the_machine_code_is_the_plain_one() {
    let source = fixture("hosts/exits.rs");
    // The import stays, since any linked debug build lends its generic instances.
    let expected = machine_code(&DISABLED, &source.replace("#[timeit_all]", ""));
    assert_eq!(machine_code(&DISABLED, &source), expected);
    assert_ne!(machine_code(&DEFAULT, &source), expected);
}

#[test]
fn without_the_feature_no_third_party_crate_is_built() {
    let packages = std::collections::BTreeSet::from_iter(DISABLED.packages.iter().map(String::as_str));
    assert_eq!(packages, ["timeit_core", "timeit_macros", "timeit_profile"].into());
}

#[test]
fn the_default_build_is_small_and_has_no_serde_json() {
    let mut packages = DEFAULT.packages.clone();
    packages.retain(|name| name != "build-script-build");
    assert!(packages.len() <= 20 && !packages.contains(&"serde_json".into()), "{packages:?}");
}

#[test]
fn each_switch_leaves_no_output() {
    let source = fixture("hosts/small.rs");
    let by_cfg = Library::build(&["--", "--cfg=timeit_off"]);
    for (library, setting) in [(&*DISABLED, "on"), (&by_cfg, "on"), (&*DEFAULT, "off")] {
        let program = library.compile(&source);
        assert_eq!(
            program.run(&[("TIMEIT", setting), ("TIMEIT_OUTPUT", "p.json"), ("THEN", "print")]),
            SILENT
        );
        assert!(!program.path("p.json").exists());
    }
}

#[test]
fn the_whole_api_compiles_and_does_nothing_without_the_feature() {
    let source = r#"
        use timeit_core::*;
        static SOLVER: Timer = Timer::new("solver");
        #[timeit_all(timer = SOLVER, depth = 2)]
        fn main() {
            let _open = (section("guard"), SOLVER.section("guard"));
            #[timeit_all(skip)]
            let (value, profile) = measure(|| timeit!("sum", unrecorded(|| 1 + 1)));
            record("outside", std::time::Duration::ZERO, 1);
            drop(timed("later", async {}));
            (reset(), disable(), enable(), keep_drops(1));
            assert!(value == 2 && profile.is_empty() && snapshot().is_empty() && SOLVER.snapshot().is_empty());
        }"#;
    assert_eq!(DISABLED.compile(source).run(&[]), SILENT);
}

#[test]
fn a_cfg_makes_room_for_the_programs_own_allocator() {
    let source = fixture("hosts/small.rs")
        + "#[global_allocator] static OWN: timeit_core::Counting = timeit_core::Counting::new(std::alloc::System);";
    assert!(!DEFAULT.compile(&source).compiles);
    let (_, profile) = Library::build(&["--", "--cfg=timeit_no_allocator"]).compile(&source).profile(&[]);
    assert_eq!(profile.at("main.rs:11").next().unwrap().alloc_bytes(), Some(100_000));
}

#[test]
fn paths_in_the_arguments_count_as_used_either_way() {
    let source = r#"
        mod deps { pub use timeit_core::{self as first, self as second}; }
        static SOLVER: timeit_core::Timer = timeit_core::Timer::new("solver");
        macro_rules! timed {
            ($core:path) => { #[timeit_core::timeit_all(crate = $core)] mod inner { pub fn run() {} } };
        }
        timed!(crate::deps::second);
        #[timeit_core::timeit_all(timer = SOLVER, crate = deps::first)]
        fn main() { inner::run() }"#;
    for library in [&DEFAULT, &DISABLED] {
        assert_eq!(library.compile(source).rendered(), "");
    }
}
