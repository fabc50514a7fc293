//! Runs the commands of `docs/guides` in a copy of the repository, and holds them to the output shown there.
//!
//! It builds in release mode, so `.ci/guides` runs it apart from the other tests. With `UPDATE_GUIDES=1` it
//! writes the real output into the guides, and `GUIDE=leak` runs only that one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

/// As the last line of an output, it stands for the rest.
const CUT: &str = "…";
const FIRST_RUN: &str = "timeit: building the library";
const END: &str = "the command ended with ";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_source =
        |entry: &DirEntry| ![".git", "target", "node_modules"].iter().any(|name| entry.file_name() == *name);
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_source).flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(move |entry| entry.path().strip_prefix(folder).unwrap().into())
}

/// Files that are the same stay as they are, so that nothing is built twice.
fn copy_of_repository() -> PathBuf {
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guides");
    for stale in files(&copy).filter(|file| !root().join(file).exists()) {
        fs::remove_file(copy.join(stale)).unwrap();
    }
    for file in files(root()) {
        let (to, contents) = (copy.join(&file), fs::read(root().join(&file)).unwrap());
        if fs::read(&to).ok().as_ref() != Some(&contents) {
            fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::write(to, contents)).unwrap();
        }
    }
    // `compare` needs a revision, as a clone has.
    let commit = "git init -q && git add . && git -c user.name=guide -c user.email=guide@example.com commit -q --allow-empty -m Copy";
    assert!(Command::new("bash").args(["-c", commit]).current_dir(&copy).status().unwrap().success());
    copy
}

/// Each command of the `console` blocks, with the range of lines that has its output.
fn commands<'a>(lines: &[&'a str]) -> Vec<(&'a str, std::ops::Range<usize>)> {
    let length = |start: usize| {
        lines[start..].iter().take_while(|line| !line.starts_with("$ ") && **line != "```").count()
    };
    let command = |(index, line): (usize, &&'a str)| {
        Some((line.strip_prefix("$ ")?, index + 1..index + 1 + length(index + 1)))
    };
    lines.iter().enumerate().filter_map(command).collect()
}

/// What each command printed, and its exit code. They share one shell.
fn run(commands: impl Iterator<Item = impl std::fmt::Display>) -> Vec<(String, String)> {
    let script = commands.map(|command| format!("{command}\necho \"{END}$?\"\n")).join("");
    let binaries = Path::new(env!("CARGO_BIN_EXE_cargo-timeit")).parent().unwrap();
    let output = Command::new("bash")
        .args(["-c", &format!("exec 2>&1\n{script}")])
        .current_dir(copy_of_repository())
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        .env_remove("CARGO_TARGET_DIR")
        .output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let parts = text.split_inclusive('\n').batching(|lines| {
        let printed: String = lines.take_while_ref(|line| !line.starts_with(END)).collect();
        Some((printed, lines.next()?[END.len()..].trim().into()))
    });
    parts.collect()
}

fn check(guide: &str) {
    let path = root().join(format!("docs/guides/{guide}.md"));
    let text = fs::read_to_string(&path).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    let commands = commands(&lines);
    let results = run(commands.iter().map(|command| command.0));
    assert!(!commands.is_empty() && results.len() == commands.len(), "{results:#?}");
    let updates = std::env::var_os("UPDATE_GUIDES").is_some();
    for ((command, range), (printed, code)) in commands.into_iter().zip(&results).rev() {
        let shown = &lines[range.clone()];
        let fails = shown.iter().any(|line| line.starts_with("error: "));
        assert_eq!(
            code,
            if fails { "1" } else { "0" },
            "{command}\n{}",
            results.iter().map(|result| &result.0).join("")
        );
        if updates {
            let is_cut = shown.last() == Some(&CUT);
            let kept = printed.lines().filter(|line| !line.starts_with(FIRST_RUN)).take(if is_cut {
                shown.len() - 1
            } else {
                usize::MAX
            });
            lines.splice(range, kept.chain(is_cut.then_some(CUT)));
        } else if let Some(place) =
            shown.iter().flat_map(|line| line.split(' ')).find(|word| word.contains(".rs:"))
        {
            // Figures vary, and the line that comes first is the guide's answer.
            assert!(printed.contains(place), "{command} does not name {place}:\n{printed}");
        }
    }
    if updates {
        fs::write(path, lines.join("\n") + "\n").unwrap();
    }
}

#[test]
fn every_guide_runs_as_it_is_written() {
    let only = std::env::var("GUIDE").ok();
    for file in root().join("docs/guides").read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted() {
        let guide = file.file_stem().unwrap().to_str().unwrap();
        if only.as_ref().is_none_or(|only| only == guide) {
            check(guide);
        }
    }
}
