//! The library links into every kind of program.

use crate::support::{RUN, Sandbox, calls, functions};

const WORK: &str =
    "#[inline(never)] pub fn work() { for n in 1..=100 { std::hint::black_box(vec![1u8; n]); } }";

#[test]
fn lto_abort_and_an_explicit_target() {
    let project = Sandbox::building();
    let manifest =
        "[workspace]\n[dependencies]\nengine.path = 'engine'\n[profile.release]\nlto = true\npanic = 'abort'";
    project.package(
        ".",
        manifest,
        "main.rs",
        r#"fn main() { engine::work(); print!("{}", cfg!(panic = "abort")) }"#,
    );
    project.package("engine", "", "lib.rs", WORK);
    let (outcome, profile) = project.profile(&format!("run --target {}", project.host()));
    assert_eq!(outcome.never_says("warning").stdout, "true");
    assert_eq!(profile.find("work").next().unwrap().allocs(), Some(100));
}

#[test]
fn rust_dylibs_share_one_recorder() {
    let project = Sandbox::building();
    let needs = "[workspace]\n[dependencies]\nleft.path = 'left'\nright.path = 'right'";
    project.package(".", needs, "main.rs", "fn main() { left::work(); right::work() }");
    for name in ["left", "right"] {
        project.package(name, "[lib]\ncrate-type = ['dylib']", "lib.rs", WORK);
    }
    let (outcome, profile) = project.profile(RUN);
    outcome.never_says("warning");
    assert_eq!(profile.roots().map(|row| row.function()).collect::<Vec<_>>(), ["app::main"]);
    assert_eq!(calls(&profile, "work"), 2);
    assert!(profile.find("work").all(|row| row.allocs().is_none_or(|count| count == 100)));
}

#[test]
fn a_crate_that_does_not_compile_with_probes_is_left_with_a_warning() {
    let project = Sandbox::building();
    project.package(
        ".",
        "[workspace]\n[dependencies]\nodd.path = 'odd'",
        "main.rs",
        "fn main() { odd::work() }",
    );
    project.package("odd", "", "lib.rs", &format!("extern crate core as timeit_core;\n{WORK}"));
    for _ in 0..2 {
        let (outcome, profile) = project.profile(RUN);
        outcome.says("warning: crate `odd` is left untimed: with probes, the compiler says");
        assert_eq!(functions(&profile), ["app::main"]);
    }
}
