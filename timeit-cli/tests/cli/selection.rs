//! Which functions are timed.

use crate::support::{Sandbox, calls, functions};

fn listed(project: &Sandbox, arguments: &str) -> String {
    let list = project.timeit(&format!("list {arguments}")).ended_with(0).stdout;
    list.lines().map(|line| line.rsplit("::").next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn list_gives_the_place_and_name_of_each() {
    let outcome =
        Sandbox::of("plain").timeit("list").says("selected 3 functions; --all adds 2 short functions");
    let expected = "src/main.rs:3  plain::main\nsrc/main.rs:8  plain::longest\nsrc/parse.rs:10  plain::parse::Parser::words\n";
    assert_eq!(outcome.stdout, expected);
}

#[test]
fn flags_choose_functions() {
    let project = Sandbox::of("plain");
    for (arguments, expected) in [
        ("--all", "main longest width words own"),
        ("--fn own", "own"),
        ("--fn 'Parser::*' --fn crate::main", "main words"),
        ("--file parse.rs", "words own"),
        ("--file './src/m*.rs' --exclude width", "main longest"),
        ("--file src/", "main longest width words own"),
        ("--module parse", "words own"),
        ("--module plain::parse --fn main", "main words own"),
        ("--package plain --exclude parse.rs", "main longest"),
    ] {
        assert_eq!(listed(&project, arguments), expected, "{arguments}");
    }
}

#[test]
fn a_selection_that_matches_nothing_suggests_near_names() {
    let project = Sandbox::of("plain");
    for (arguments, advice) in [
        ("run --fn main --fn lognest", "did you mean `longest`"),
        ("list --file prase.rs", "`parse.rs`"),
        ("list --module pars", "`parse`"),
        ("list --package plane", "`plain`"),
        ("list --fn zzzzzzzz", "cargo timeit list --all"),
        ("list --exclude '*'", "no function is selected"),
        ("list --fn '[a'", "unclosed character class"),
    ] {
        project.timeit(arguments).ended_with(2).says(advice);
    }
    project.timeit("list --exclude lognest").ended_with(0).says("warning: --exclude");
}

#[test]
fn a_short_function_costs_its_calling_line() {
    let (_, profile) = Sandbox::of("plain").profile("run --profile dev");
    assert_eq!(functions(&profile), ["plain::longest", "plain::main", "plain::parse::Parser::words"]);
    let line = profile.at("src/parse.rs:13").next().unwrap();
    assert_eq!((line.text(), line.calls()), ("words.push(own(word));", 3));
    assert_eq!((line.allocs(), line.alloc_bytes(), line.children().count()), (Some(3), Some(11), 0));
    assert_eq!(profile.find("words").next().unwrap().column(), 9);
}

#[test]
fn a_new_selection_replaces_the_last() {
    let project = Sandbox::of("plain");
    let (_, all) = project.profile("run --all --profile dev");
    assert_eq!((calls(&all, "width"), calls(&all, "own")), (3, 3));
    let (_, one) = project.profile("run --profile=dev --fn longest --depth=0");
    assert_eq!(one.rows().map(|row| row.function()).collect::<Vec<_>>(), ["plain::longest"]);
}

#[test]
fn a_folder_without_a_project_is_named() {
    let empty = Sandbox::new();
    empty.timeit("run").ended_with(2).says("there is no Cargo.toml in");
    empty.write("Cargo.toml", "[package");
    empty.timeit("list").ended_with(2).says("Cargo.toml:1");
}

#[test]
fn a_function_that_may_be_a_signal_handler_is_timed_only_on_request() {
    let project = Sandbox::new();
    let heads = [
        "extern \"C\" fn handler",
        "unsafe extern fn bare",
        "#[no_mangle] extern \"C\" fn exported",
        "#[unsafe(export_name = \"a\")] extern \"system\" fn renamed",
        "extern \"Rust\" fn native",
    ];
    project.package(".", "", "lib.rs", &heads.map(|head| format!("{head}() {{ loop {{}} }}\n")).concat());
    project.timeit("list").says("--all adds 2 `extern` callbacks");
    assert_eq!(listed(&project, ""), "exported renamed native");
    assert_eq!(listed(&project, "--fn handler"), "handler");
    assert_eq!(listed(&project, "--all"), "handler bare exported renamed native");

    let more = [
        "#[no_mangle] extern \"C\" fn on_signal(_: libc::c_int)",
        "#[no_mangle] extern \"C\" fn with_info(_: i32, _: *mut Info, _: *mut c_void)",
        "#[no_mangle] extern \"C\" fn resize(_: i32, _: i32)",
        "extern \"C\" fn compare(_: i32) -> i32",
        "extern \"C\" fn release(_: *mut c_void)",
    ];
    project.write(
        "src/lib.rs",
        project.read("src/lib.rs") + &more.map(|head| format!("{head} {{ loop {{}} }}\n")).concat(),
    );
    assert_eq!(listed(&project, ""), "exported renamed native resize");
    for wide in ["--file lib.rs", "--module app", "--fn '*'"] {
        assert_eq!(listed(&project, wide), "exported renamed native resize compare release", "{wide}");
    }
}
