//! Cargo's configuration applies as it does without the profiler.
#![cfg(unix)]

use crate::support::{Outcome, RUN, Sandbox, calls, functions};

#[test]
fn flags_wrapper_and_runner_from_files() {
    let project = Sandbox::of("configured");
    assert_eq!(project.profile(RUN).0.stdout, "true hello used Ok(\"used\")\n");
    project.replace(".cargo/config.toml", "cfg(unix)", &project.host());
    assert_eq!(project.profile(RUN).0.stdout, "true hello used Ok(\"used\")\n");
    project.replace(".cargo/config.toml", "\"env RUNNER=used\"", "[\"env\", \"RUNNER=listed\"]");
    assert_eq!(project.profile(RUN).0.stdout, "true hello used Ok(\"listed\")\n");
}

#[test]
fn wrapper_and_runner_from_the_command_line() {
    let project = Sandbox::of("configured");
    std::fs::rename(project.path(".cargo"), project.path("other")).unwrap();
    project.write("other/outer.toml", "include = ['config.toml']");
    for file in ["config", "outer"] {
        let outcome = project.profile(&format!("{RUN} --config other/{file}.toml")).0;
        assert_eq!(outcome.stdout, "true hello used Ok(\"used\")\n");
    }
    let (host, rest) =
        (project.host(), r#"--config 'build.rustc-wrapper="tools/wrap"' --config 'env.GREETING="hi"'"#);
    for (target, runner) in [
        (&*host, "'env RUNNER=given'"),
        (&host, "['env', 'RUNNER=given']"),
        ("'cfg(unix)'", "'env RUNNER=given'"),
    ] {
        let outcome =
            project.profile(&format!("{RUN} {rest} --config \"target.{target}.runner={runner}\"")).0;
        assert_eq!(outcome.stdout, "false hi used Ok(\"given\")\n");
    }
}

#[test]
fn a_patch_leads_to_one_copy_of_a_member() {
    let project = Sandbox::building();
    project.package(
        ".",
        "[workspace]\nmembers = ['fnv']\n[dependencies]\nfnv = '0.1'",
        "main.rs",
        "fn main() { fnv::mine() }",
    );
    project.package("fnv", "", "lib.rs", "pub fn mine() { for _ in 0..1 {} }");
    project.write(".cargo/config.toml", "patch.crates-io.fnv.path = 'fnv'");
    assert_eq!(functions(&project.profile(RUN).1), ["app::main", "fnv::mine"]);
}

#[test]
fn locked_means_what_it_does_to_cargo() {
    let project = Sandbox::of("plain");
    project.timeit(&format!("{RUN} --locked")).ended_with(101).says("--locked was passed");
    assert!(!project.path("Cargo.lock").exists());
    project.profile(RUN);
    project.profile(&format!("{RUN} --frozen"));
}

#[test]
fn the_users_own_remapping_of_paths_applies() {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", r#"fn main() { print!("{}", file!()) }"#);
    let outcome =
        Outcome::of(project.command(RUN).env("RUSTFLAGS", "--remap-path-prefix src=moved")).ended_with(0);
    assert_eq!((&*outcome.stdout, calls(&outcome.saved(&project), "main")), ("moved/main.rs", 1));
}

#[test]
fn without_a_network_or_a_cache_the_error_says_what_to_do() {
    let project = Sandbox::of("plain");
    let mut command = project.command(RUN);
    command.env("XDG_CACHE_HOME", project.path("cache")).env("CARGO_HOME", project.path("home"));
    Outcome::of(&mut command).ended_with(2).says("Run `cargo timeit` once without --offline");
}

#[test]
fn a_target_that_cannot_be_built_for_is_named() {
    let project = Sandbox::of("plain");
    project.timeit("run --target nonsense").ended_with(2).says("nonsense").never_says("downloaded");
    project.timeit("run --target sparc64-unknown-netbsd").ended_with(2).says("rustup target add sparc64");
}

#[test]
fn the_project_may_be_reached_through_a_link() {
    let project = Sandbox::building();
    project.package("real", "", "main.rs", "fn main() {}");
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    assert_eq!(
        functions(&project.profile(&format!("{RUN} --manifest-path link/Cargo.toml")).1),
        ["real::main"]
    );
}
