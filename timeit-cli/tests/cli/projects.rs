//! One small project for each thing that the build could get wrong.

use crate::support::{RUN, Sandbox, calls, functions};

#[test]
fn a_virtual_workspace_with_inherited_and_outside_dependencies() {
    let project = Sandbox::of("workspace").within("ws/crates/app");
    let (outcome, profile) = project.profile(RUN);
    let root = project.root.display();
    assert_eq!(outcome.stdout, format!("{root}/other/outside/src/lib.rs\n{root}/far/src/lib.rs\n"));
    assert_eq!(functions(&profile), ["app::main", "engine::turn", "far::file"]);
    assert_eq!(profile.at("crates/engine/src/lib.rs:1").map(|row| row.calls()).sum::<u64>(), 2);
    let listing = project.timeit("show --view source").shows("pub fn file()").shows("pub fn turn()").stdout;
    assert!(!listing.contains("has changed"), "{listing}");
}

#[test]
fn package_chooses_what_to_time_and_what_to_run() {
    let project = Sandbox::of("workspace").within("ws");
    assert_eq!(project.profile("run --profile dev --package tool").0.stdout, "tool\n");
    for arguments in ["--package engine -p app", "--package engine --bin app"] {
        assert_eq!(functions(&project.profile(&format!("{RUN} {arguments}")).1), ["engine::turn"]);
    }
}

#[test]
fn an_absolute_path_leads_to_the_same_member() {
    let project = Sandbox::of("workspace");
    let engine = format!("{:?}", project.path("ws/crates/engine"));
    project.replace("other/outside/Cargo.toml", "\"../../ws/crates/engine\"", &engine);
    let (_, profile) = project.profile("run --profile dev --manifest-path ws/crates/app/Cargo.toml");
    assert_eq!(calls(&profile, "turn"), 2);
}

#[test]
fn path_modules_and_included_files() {
    let (outcome, profile) = Sandbox::of("modules").within("app").profile(RUN);
    assert_eq!(outcome.stdout, "4 near\nfar\n");
    assert_eq!(["far", "leaf", "chosen", "declared"].map(|name| calls(&profile, name)), [1; 4]);
}

#[test]
fn a_function_that_declares_a_file_module_costs_only_its_own_rows() {
    let project = Sandbox::building();
    let main = "fn main() { declares() }\nfn declares() { #[path = \"far.rs\"] mod far; far::far() }";
    project.package(".", "", "main.rs", main);
    project.write("src/far.rs", "pub fn far() {}");
    let (_, profile) = project.profile(&format!("{RUN} --all"));
    assert_eq!(functions(&profile), ["app::declares::far::far", "app::main"]);
}

#[test]
fn a_function_that_a_macro_makes_untimeable_costs_only_its_own_rows() {
    let project = Sandbox::building();
    let macros = r#"use proc_macro::TokenStream as Tokens;
        #[proc_macro_attribute]
        pub fn constant(_: Tokens, item: Tokens) -> Tokens { item.to_string().replace("fn ", "const fn ").parse().unwrap() }
        #[proc_macro_attribute]
        pub fn value(_: Tokens, item: Tokens) -> Tokens {
            format!("{};", item.to_string().replace("fn TWO() -> u8", "static TWO: u8 =")).parse().unwrap()
        }"#;
    project.package("turn", "[lib]\nproc-macro = true", "lib.rs", macros);
    let main = "#[turn::constant] fn one() -> u8 { 1 }\n#[turn::value] fn TWO() -> u8 { one() + 1 }\n\
        fn main() { println!(\"{TWO}\") }";
    project.package(".", "[dependencies]\nturn.path = 'turn'", "main.rs", main);
    let (outcome, profile) = project.profile(&format!("{RUN} --all"));
    assert_eq!((&*outcome.stdout, functions(&profile)), ("2\n", vec!["app::main"]));
}

#[test]
fn build_scripts_and_macros_share_timed_code_but_are_not_timed() {
    let project = Sandbox::of("build-time").within("app");
    let (outcome, profile) = project.profile(RUN);
    assert_eq!(outcome.stdout, "42 3\n");
    assert_eq!(functions(&profile), ["build_time::main", "build_time::shared::shared"]);
    assert_eq!((calls(&profile, "shared"), outcome.stderr.matches(" measured in ").count()), (1, 1));
    assert!(!project.profile(RUN).0.stderr.contains("Compiling"));
    project.replace("derive/src/lib.rs", "shared() +", "shared() + 10 +");
    assert_eq!(project.profile(RUN).0.stdout, "42 13\n");
}

#[test]
fn an_allocator_of_its_own_is_kept_and_counted() {
    let project = Sandbox::of("allocator");
    for (features, stdout) in [("--features own", "12345 12345\n"), ("", "12345 0\n")] {
        let (outcome, profile) = project.profile(&format!("{RUN} {features}"));
        assert_eq!(outcome.stdout, stdout);
        assert_eq!(profile.at("main.rs:29").next().unwrap().alloc_bytes(), Some(12_345));
    }
}

#[test]
fn code_that_uses_the_library_already() {
    let project = Sandbox::of("annotated");
    let library = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("timeit-core");
    project.replace("Cargo.toml", "\"LIBRARY\"", &format!("{library:?}"));
    project.timeit("list").shows("annotated::annotated  (annotated)");
    let (_, profile) = project.profile(RUN);
    assert_eq!(functions(&profile), ["annotated::by hand", "annotated::main", "bare::plain"]);
    assert_eq!(["by hand", "label", "plain"].map(|name| calls(&profile, name)), [1; 3]);
    assert!(profile.roots().next().unwrap().allocs() > Some(0));
}

#[test]
fn the_2015_edition() {
    let (outcome, profile) = Sandbox::of("old-edition").profile(RUN);
    assert_eq!(outcome.says("without an explicit `dyn`").stdout, "1 2 Some(8)\n");
    assert_eq!(["old", "sides", "call", "dyn(&try)"].map(|name| calls(&profile, name)), [1; 4]);
    assert_eq!(calls(&profile, "let async: &mut FnMut() -> u32 = &mut || 3;"), 1);
}

#[test]
fn crlf_a_bom_and_a_shebang() {
    let project = Sandbox::of("plain");
    project.replace("src/main.rs", "mod parse;\n\n", "#!/usr/bin/env cargo\n\n");
    project.write("src/main.rs", project.read("src/main.rs") + "mod parse; // no line end");
    project.replace("src/parse.rs", "pub struct", "fn first() {} pub struct");
    for file in ["Cargo.toml", "src/main.rs", "src/parse.rs"] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    let (outcome, profile) = project.profile("run --profile dev --all");
    let place = |name| profile.find(name).next().map(|row| (row.line(), row.column()));
    assert_eq!((&*outcome.stdout, place("main"), place("own")), ("5\n", Some((3, 1)), Some((19, 1))));
    project.timeit("show --view source").shows("/// Splits at spaces.");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_never_written_through() {
    use std::os::unix::fs::symlink;

    let project = Sandbox::of("modules").within("app");
    project.profile(RUN);
    for (inside, outside) in [("src/nested", "../folder"), ("src/chosen.rs", "../file.rs")] {
        std::fs::rename(project.path(inside), project.path(outside)).unwrap();
        symlink(format!("../{outside}"), project.path(inside)).unwrap();
    }
    symlink("nowhere", project.path("dangling")).unwrap();
    symlink(".", project.path("src/circle")).unwrap();
    let (_, profile) = project.profile(RUN);
    assert_eq!((calls(&profile, "leaf"), calls(&profile, "chosen")), (1, 1));
}

#[test]
fn a_file_that_does_not_parse_is_left_with_a_warning() {
    let project = Sandbox::of("modules").within("app");
    project.write("src/missing.rs", "\nfn broken( {");
    project.profile(RUN).0.says("warning: src/missing.rs is left untimed: cannot parse line 2");
}

#[test]
fn a_removed_file_leaves_the_build() {
    let project = Sandbox::of("plain");
    project.write("src/bin/second.rs", "fn main() {}");
    project.timeit(RUN).ended_with(101).says("could not determine which binary");
    std::fs::remove_dir_all(project.path("src/bin")).unwrap();
    assert_eq!(project.profile(RUN).0.stdout, "5\n");
}

#[test]
fn a_lock_file_may_be_too_old_for_the_library() {
    assert_eq!(Sandbox::of("old-lock").profile("run --profile dev --locked").0.stdout, "built\n");
}

#[test]
fn two_checkouts_that_share_a_target_folder_each_run_their_own_code() {
    let project = Sandbox::of("old-edition");
    for name in ["a", "b"] {
        project.write(&format!("{name}/Cargo.toml"), project.read("Cargo.toml"));
        let code = format!("#![no_implicit_prelude]\nfn main() {{ ::std::print!({name:?}) }}");
        project.write(&format!("{name}/src/main.rs"), code);
    }
    for name in ["a", "b", "a"] {
        assert_eq!(project.profile(&format!("{RUN} --manifest-path {name}/Cargo.toml")).0.stdout, name);
    }
}
