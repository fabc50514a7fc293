//! Settings and layouts of Cargo and the compiler that a build must get along with, newer ones too.

use crate::support::{Outcome, RUN, Sandbox, calls};

const SUM: &str = "pub fn sum(n: u32) -> u32 { let mut all = 0; for i in 0..n { all += i } all }";

/// A library with a program that prints what it gives, and its own file's name.
fn project(manifest: &str) -> Sandbox {
    let project = Sandbox::building();
    project
        .write("Cargo.toml", format!("[package]\nname = 'app'\nedition = '2021'\n[workspace]\n{manifest}"));
    project.write("src/lib.rs", format!("/// ```\n/// app::sum(1);\n/// ```\n{SUM}"));
    project.write("src/main.rs", r#"fn main() { print!("{} {}", app::sum(4), file!()) }"#);
    project
}

fn unstable(project: &Sandbox, arguments: &str) -> Outcome {
    Outcome::of(project.command(arguments).env("RUSTC_BOOTSTRAP", "1")).ended_with(0)
}

#[test]
fn folders_manifests_and_remapping_of_the_users_own_change_nothing() {
    let project = project("[lints.rust]\nunused_crate_dependencies = 'warn'");
    project
        .write("build.rs", r#"fn main() { assert!(std::env::var_os("CARGO_BUILD_BUILD_DIR").is_none()) }"#);
    let flags = "build.rustflags=['--remap-path-prefix=src=/x','--remap-path-scope=debuginfo']";
    let has_scopes =
        project.program("rustc", "--remap-path-scope=macro -V").output().unwrap().status.success();
    let remap = if has_scopes { format!("--config \"{flags}\"") } else { String::new() };
    let (outcome, profile) =
        project.profile(&format!("{RUN} --fn sum -m Cargo.toml --config \"build.build-dir='mine'\" {remap}"));
    outcome.shows("6 src/main.rs").never_says("warning");
    assert_eq!(
        profile.find("sum").map(|row| (row.file(), row.calls())).collect::<Vec<_>>(),
        [("src/lib.rs", 1)]
    );
}

#[test]
fn checksums_keep_a_build_fresh_until_an_edit_and_metadata_may_be_apart() {
    let project = project("[lib]\ncrate-type = ['cdylib', 'rlib']");
    let help = Outcome::of(project.program("cargo", "-Z help").env("RUSTC_BOOTSTRAP", "1")).stdout;
    let apart =
        if help.contains("no-embed-metadata") { "-Zno-embed-metadata" } else { "-Zembed-metadata=no" };
    let run = || unstable(&project, &format!("{RUN} -Zchecksum-freshness {apart}"));
    assert_eq!(calls(&run().shows("6 ").saved(&project), "sum"), 1);
    assert_eq!(run().compiled(), [""; 0]);
    project.replace("src/lib.rs", "+= i", "+= 2");
    run().shows("8 ");
}

#[cfg(unix)]
#[test]
fn rustdoc_finds_the_library_without_the_folders_of_direct_dependencies() {
    let project = project("");
    let script = "#!/bin/sh\nfor word; do shift; case $word in dependency=*) word=dependency=/none; esac; set -- \"$@\" \"$word\"; done\nexec rustdoc \"$@\"";
    project.write("rustdoc", script);
    std::fs::set_permissions(project.path("rustdoc"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    Outcome::of(project.command("test --doc").env("RUSTDOC", project.path("rustdoc")))
        .ended_with(0)
        .shows("1 passed");
}

#[cfg(unix)]
#[test]
fn a_compiler_that_crashes_on_probes_gets_the_plain_crate() {
    let project = project("");
    let script = "#!/bin/sh\n\"$@\" || exit\ncase \"$*\" in *mirrors*lib.rs*) kill -SEGV $$; esac";
    project.write("crash", script);
    std::fs::set_permissions(project.path("crash"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    let outcome = Outcome::of(project.command(RUN).env("RUSTC_WRAPPER", project.path("crash")));
    let profile = outcome.ended_with(0).shows("6 ").says("crate `app` is left untimed").saved(&project);
    assert_eq!([calls(&profile, "main"), calls(&profile, "sum")], [1, 0]);
}
