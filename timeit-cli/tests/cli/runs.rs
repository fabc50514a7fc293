//! The runs that are kept under the target folder.

use std::fs::{self, File};

use crate::support::{Outcome, RUN, Sandbox, calls, sample, target};

#[test]
fn older_runs_are_compressed_and_still_open() {
    let (project, runs) = (Sandbox::of("plain"), target().join("timeit/runs"));
    // As the first release left it.
    fs::create_dir_all(&runs).unwrap();
    fs::write(runs.join("1.json"), sample(0, 70)).unwrap();
    project.timeit("show").shows("step();");
    project.profile(RUN);
    project.profile(RUN);

    let mut names: Vec<_> = runs.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["1.json.gz", "2.json.gz", "3.json"]);
    let [first, packed, last] =
        ["1.json", "2.json.gz", "3.json"].map(|name| format!("{:?}", runs.join(name)));
    project.timeit(&format!("show {first}")).ended_with(0).shows("step();");
    project.timeit(&format!("diff {packed} {last}")).ended_with(0);
    assert!(
        fs::read_to_string(target().join("timeit/CACHEDIR.TAG")).unwrap().starts_with("Signature: 8a477f59")
    );
}

#[test]
fn past_a_gibibyte_there_is_a_warning_and_nothing_is_deleted() {
    let (project, runs) = (Sandbox::of("plain"), target().join("timeit/runs"));
    fs::create_dir_all(&runs).unwrap();
    File::create(runs.join("1.json.gz")).unwrap().set_len(1 << 30).unwrap();
    project.profile(RUN).0.says("warning: the saved runs take 1.00GiB");
    assert!(runs.join("1.json.gz").exists());
}

#[test]
fn a_folder_may_have_a_comma_in_its_name() {
    let project = Sandbox::of("plain");
    project.write("a,b/file", "");
    let mut command = project.command(&format!("{RUN} --target-dir a,b/target"));
    let outcome = Outcome::of(command.env("TMPDIR", project.path("a,b"))).ended_with(0).never_says("TIMEIT");
    assert_eq!(calls(&outcome.saved(&project), "main"), 1);
}

#[test]
fn a_bad_setting_is_refused_before_the_build() {
    let project = Sandbox::of("plain");
    for name in ["", "_EVERY", "_CLOCK", "_MEMORY", "_DROPS", "_VIEW", "_SORT", "_OUTPUT"] {
        let name = format!("TIMEIT{name}");
        let outcome = Outcome::of(project.command(RUN).env(&name, "5x")).ended_with(2);
        outcome.says(&format!("error: {name}: ")).never_says("Compiling");
    }
}
