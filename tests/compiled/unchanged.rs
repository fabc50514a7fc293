//! Annotated code compiles, warns and behaves as the plain code does.

use std::path::Path;

use rayon::prelude::*;
use timeit_core::Kind;

use crate::toolchain::{
    DEFAULT, DISABLED, OPTIMISED, OPTIMISED_WITHOUT_ALLOCATOR, Program, ROOT, WITHOUT_ALLOCATOR, calls,
    fixture, is_for_windows, plain,
};

fn programs() -> Vec<(String, String)> {
    let files = std::fs::read_dir(Path::new(ROOT).join("tests/fixtures/programs")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut programs: Vec<_> = names.map(|name| (fixture(&format!("programs/{name}")), name)).collect();
    let is_for_linux = cfg!(target_os = "linux") && !is_for_windows();
    programs.retain(|(source, _)| is_for_linux || !source.contains("Linux only"));
    assert!(programs.len() > 50);
    programs
}

fn lints(program: &Program) -> Vec<String> {
    let mut lints: Vec<_> = program.diagnostics.iter().map(|note| note["code"]["code"].to_string()).collect();
    lints.sort();
    lints
}

#[test]
fn programs_warn_and_behave_the_same() {
    programs().par_iter().for_each(|(source, name)| {
        let library = if source.contains("#[global_allocator]") { &WITHOUT_ALLOCATOR } else { &DEFAULT };
        let (plain, timed) = (library.compile(&plain(source)), library.compile(source));
        let (expected, (run, profile)) = (plain.run(&[]), timed.profile(&[]));
        assert_eq!(lints(&timed), lints(&plain), "{name}\n{}", timed.rendered());
        assert_eq!((run.code, &run.stdout), (expected.code, &expected.stdout), "{name}");
        assert!(profile.rows().any(|row| row.kind() != Kind::Function && row.calls() > 0), "{name}");
        assert_eq!(timed.run(&[("TIMEIT", "off")]).stdout, expected.stdout, "{name}, switched off");

        let optimised =
            if source.contains("#[global_allocator]") { &OPTIMISED_WITHOUT_ALLOCATOR } else { &OPTIMISED };
        // Only optimised code has loops that may be fused.
        let optimised = optimised.compile_with("rustc", source, &["-O", "-Cdebug-assertions"]);
        assert_eq!(lints(&optimised), lints(&plain), "{name}, optimised\n{}", optimised.rendered());
        let (run, profile) = optimised.profile(&[]);
        assert_eq!((run.code, &run.stdout), (expected.code, &expected.stdout), "{name}, optimised");
        assert!(
            profile.rows().any(|row| row.kind() != Kind::Function && row.calls() > 0),
            "{name}, optimised"
        );

        let disabled = DISABLED.compile_with("rustc", source, &["--emit=metadata"]);
        assert_eq!(disabled.findings(), plain.findings(), "{name}, without `enabled`");
    });
}

#[test]
fn pedantic_clippy_finds_nothing_new() {
    let lint = |source: &str| {
        DEFAULT.compile_with("clippy-driver", source, &["--emit=metadata", "-Wclippy::pedantic"]).findings()
    };
    for name in ["async_closures_and_blocks", "jumps_out_of_timed_blocks", "traits_and_receivers"] {
        let source = fixture(&format!("programs/{name}.rs"));
        let expected = lint(&plain(&source));
        assert!(expected.iter().any(|finding| finding.contains("clippy::")), "{name}");
        assert_eq!(lint(&source), expected, "{name}");
    }
}

#[test]
fn errors_in_a_body_point_where_they_did() {
    for name in ["wrong_types", "wrong_borrows", "wrong_syntax"] {
        let source = fixture(&format!("errors/{name}.rs"));
        let (plain, timed) = (DEFAULT.compile(&plain(&source)), DEFAULT.compile(&source));
        assert!(!plain.compiles);
        assert_eq!(timed.findings(), plain.findings(), "{name}\n{}", timed.rendered());
    }
}

#[test]
fn a_no_std_library_is_timed_in_a_std_program() {
    let source = "
        #![no_std]
        #[timeit_core::timeit_all]
        pub fn sum(values: &[u32]) -> u32 {
            let double = |value: &u32| { value * 2 };
            timeit_core::timeit!(\"adding\", values.iter().map(double).sum())
        }
        #[timeit_core::timeit_all]
        pub async fn later() -> u32 { async { 1 }.await }";
    let library = DEFAULT.compile_with("rustc", source, &["--crate-type=lib", "--crate-name=bare"]);
    assert_eq!(library.rendered(), "");
    let link = format!("--extern=bare={}", library.path("libbare.rlib").display());
    let program = DEFAULT.compile_with("rustc", "fn main() { bare::sum(&[1, 2, 3]); }", &[&link]);
    let (_, profile) = program.profile(&[]);
    assert_eq!([calls(&profile, "bare::sum"), calls(&profile, "value * 2")], [1, 3]);
}

#[test]
fn a_block_with_thousands_of_variables_compiles_and_drops_at_its_brace() {
    let lets: String = (0..2001).map(|n| format!("let _v{n} = Box::new(0u8);\n")).collect();
    let source = format!("#[timeit_core::timeit_all] fn main() {{\n{lets}std::hint::black_box(());\n}}");
    let (_, profile) = DEFAULT.compile_with("rustc", &source, &["-g"]).profile(&[]);
    let brace = profile.rows().find(|row| row.kind() == Kind::Drop).unwrap();
    assert_eq!(brace.net_bytes(), Some(-2001));
}

#[test]
fn generated_tokens_cover_none_of_the_users() {
    let source = "#[timeit_core::timeit_all(crate = std)]\nfn main() {\n    if true { drop(1); drop(2) }\n}";
    let program = DEFAULT.compile(source);
    let spans = program.diagnostics.iter().filter_map(|error| error["spans"].as_array()).flatten();
    let in_body: Vec<_> = spans.filter(|span| span["line_start"].as_u64() > Some(1)).collect();
    assert!(
        in_body.len() > 1 && in_body.iter().all(|span| span["byte_start"] == span["byte_end"]),
        "{in_body:#?}"
    );
}
