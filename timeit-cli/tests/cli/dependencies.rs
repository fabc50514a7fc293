//! `--package` times any package of the graph.

use crate::support::{Outcome, RUN, Sandbox, calls, functions};

/// Both are this program's dependencies too, so they have been downloaded. fnv is of 2015, and can do without `std`.
fn with_registry_crates() -> Sandbox {
    let project = Sandbox::building();
    let needs = "[dependencies]\nstrsim = '0.11'\nfnv = { version = '1', default-features = false }";
    let code = r#"fn main() {
        std::hash::Hasher::write(&mut fnv::FnvHasher::default(), b"abc");
        println!("{}", strsim::levenshtein("kitten", "sitting"));
    }"#;
    project.package(".", needs, "main.rs", code);
    project
}

#[test]
fn from_a_registry_with_its_source() {
    let project = with_registry_crates();
    assert_eq!(functions(&project.profile(RUN).1), ["app::main"]);
    let (outcome, profile) = project.profile(&format!("{RUN} --package strsim@0.11 --package fnv"));
    assert_eq!((&*outcome.stdout, calls(&profile, "main")), ("3\n", 0));
    assert_eq!((calls(&profile, "generic_levenshtein"), calls(&profile, "FnvHasher::write")), (1, 1));
    assert!(profile.find("generic_levenshtein").next().unwrap().allocs() > Some(0));
    let listing = project.timeit("show --view source").shows("a_elem != b_elem").stdout;
    assert!(!listing.contains("has changed"), "{listing}");
    assert_eq!(functions(&project.profile(RUN).1), ["app::main"]);
}

#[test]
fn a_name_or_version_that_is_not_in_the_graph_is_refused() {
    let project = with_registry_crates();
    project.timeit("list --package strsim").ended_with(0).shows("strsim::generic_levenshtein");
    project.timeit("list --package strsin").ended_with(2).says("did you mean `strsim`");
    project.timeit("run --package strsim@0.9").ended_with(2).says("did you mean `strsim@0.11.");
}

#[test]
fn vendored() {
    let project = with_registry_crates();
    let config = Outcome::of(&mut project.program("cargo", "vendor")).ended_with(0).stdout;
    project.write(".cargo/config.toml", config);
    let (_, profile) = project.profile(&format!("{RUN} --frozen --package app --package fnv"));
    assert_eq!(functions(&profile), ["app::main", "fnv::FnvHasher::write"]);
}

#[test]
fn two_versions_from_git_and_from_a_path() {
    let project = Sandbox::of("plain");
    // The library is built now, since Cargo gets an empty home below.
    project.profile(RUN);
    project.package("engine", "", "lib.rs", "pub fn old() { for _ in 0..1 {} }");
    let commit = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m first";
    for step in ["init", "add .", commit] {
        Outcome::of(&mut project.program("git", &format!("-C engine {step}"))).ended_with(0);
    }
    project.write("engine/src/lib.rs", "pub fn new() { for _ in 0..1 {} }");
    project.replace("engine/Cargo.toml", "0.1.0", "0.2.0");
    let url = format!("file://{}", project.path("engine").display()).replace(' ', "%20");
    let needs =
        format!("[dependencies]\nengine.path = '../engine'\nold = {{ package = 'engine', git = '{url}' }}");
    project.package("user", &needs, "main.rs", "fn main() { engine::new(); old::old() }");
    for (spec, expected) in
        [("engine@0.1.0", &["engine::old"][..]), ("engine", &["engine::new", "engine::old"])]
    {
        let mut command = project.command(&format!("{RUN} --manifest-path user/Cargo.toml --package {spec}"));
        command.env("CARGO_HOME", project.path("home")).env_remove("CARGO_NET_OFFLINE");
        assert_eq!(functions(&Outcome::of(&mut command).ended_with(0).saved(&project)), expected);
    }
}

#[test]
fn an_untimed_crate_may_stand_between_timed_ones() {
    let project = Sandbox::building();
    project.package(".", "[dependencies]\nmiddle.path = 'middle'", "main.rs", "fn main() { middle::work() }");
    project.package("middle", "[dependencies]\ninner.path = '../inner'", "lib.rs", "pub use inner::work;");
    project.package("inner", "", "lib.rs", "pub fn work() { for _ in 0..1 {} }");
    // A target folder in which no other test has left the library.
    let outcome =
        project.timeit(&format!("{RUN} --target-dir new --package app --package inner")).ended_with(0);
    assert_eq!(functions(&outcome.saved(&project)), ["app::main", "inner::work"]);
}
