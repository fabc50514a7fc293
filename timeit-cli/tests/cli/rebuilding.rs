//! What is built is today's code, and no more is built than has changed.

use crate::support::{RUN, Sandbox, calls};

#[test]
fn an_edit_or_a_selection_rebuilds_only_what_it_affects() {
    let project = Sandbox::building();
    let needs = "[workspace]\n[dependencies]\nleft.path = 'left'\nright.path = 'right'";
    project.package(".", needs, "main.rs", "fn main() { left::go(); right::go() }");
    for name in ["left", "right"] {
        project.package(name, "", "lib.rs", "pub fn go() { for _ in 0..1 {} }\n#[cfg(test)] mod tests;");
        project.write(&format!("{name}/src/tests.rs"), "");
    }
    let compiled = |flags: &str| project.profile(&format!("{RUN} {flags}")).0.compiled().join(" ");
    assert_eq!(compiled(""), "app left right");
    assert_eq!(compiled(""), "");
    assert_eq!(compiled("--fn main --fn go"), "");
    assert_eq!(compiled("--exclude left"), "app left");
    assert_eq!(compiled("--exclude left --exclude main"), "app");
    assert_eq!(compiled(""), "app left");
    project.write("right/src/tests.rs", "#[test] fn new() {}");
    assert_eq!(compiled(""), "");
    project.replace("right/src/lib.rs", "0..1", "0..2");
    assert_eq!(compiled(""), "app right");
}

#[test]
fn a_module_that_the_build_script_writes_is_fresh_and_timed() {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", r#"mod size; fn main() { print!("{}", size::size()) }"#);
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=size.txt");
        let size = std::fs::read_to_string("size.txt").unwrap();
        std::fs::write("src/size.rs", format!("pub fn size() -> u32 {{ {size} }}")).unwrap();
    }"#;
    project.write("build.rs", script);
    let run = || project.timeit(&format!("{RUN} --fn size")).ended_with(0);
    for size in ["1", "2"] {
        project.write("size.txt", size);
        let outcome = run();
        assert_eq!((&*outcome.stdout, calls(&outcome.saved(&project), "size")), (size, 1));
    }
    run().never_says("Compiling");
}

#[test]
fn an_included_file_and_a_variable_are_watched() {
    let project = Sandbox::building();
    let code =
        r#"fn main() { print!("{}{:?}", include_str!(concat!("../../", "a b.txt")), option_env!("WORD")) }"#;
    project.package("inner", "", "main.rs", code);
    let project = project.within("inner");
    let run = |text, word| {
        project.write("../a b.txt", text);
        crate::support::Outcome::of(project.command(RUN).env("WORD", word))
            .ended_with(0)
            .never_says("warning")
            .stdout
    };
    assert_eq!([run("1", "a"), run("2", "a")], [r#"1Some("a")"#, r#"2Some("a")"#]);
    assert_eq!(project.profile(RUN).0.stdout, "2None");
}
