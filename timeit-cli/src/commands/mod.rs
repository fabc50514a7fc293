//! The command line, and the steps of each command.

mod arguments;
mod attach;
mod compare;
mod counts;
mod input;
mod job;
mod list;
mod method;
mod profile;
mod sampled;
mod scale;
mod settings;
mod subject;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::project::Action;
use crate::{lsp, saved, top};

/// Shows which lines of a Rust project take the time and allocate the memory.
#[derive(Parser)]
#[command(name = "cargo-timeit", bin_name = "cargo timeit", version)]
enum Command {
    /// Profile a program, built with the release profile unless another is named
    Run(profile::Run),
    /// Profile the tests
    Test(profile::Run),
    /// Profile the benchmarks
    Bench(profile::Run),
    /// Profile the tests under cargo-nextest
    Nextest(profile::Run),
    /// Profile a process that runs already, and leave it running
    Attach(attach::Attach),
    /// Watch the last few seconds of a run that is going on
    Top(top::Top),
    /// Run a git revision and the working tree in turns, and tell whether the change is real
    Compare(compare::Compare),
    /// Run a program with inputs of several sizes, and find the lines that grow faster than the input
    Scale(scale::Scale),
    /// List the functions that would be timed
    List(list::List),
    /// Show a saved profile, or convert it
    Show(saved::Show),
    /// Add up the profiles of several processes or machines
    Merge(saved::Merge),
    /// Compare two saved profiles
    Diff(saved::Diff),
    /// Show each line's cost in an editor, as a language server on stdin and stdout
    Lsp(lsp::Lsp),
}

pub fn execute(mut arguments: Vec<OsString>) -> anyhow::Result<ExitCode> {
    // Cargo passes the subcommand's name on.
    if arguments.get(1).is_some_and(|first| first == "timeit") {
        arguments.remove(1);
    }
    let mut root = Command::command();
    root.build();
    let command = arguments.get(1).and_then(|name| root.find_subcommand(name));
    if let Some(command) = command.filter(|command| command.get_positionals().any(clap::Arg::is_last_set)) {
        let mixed = arguments.split_off(2);
        arguments.extend(arguments::ours_first(command, mixed));
    }
    match Command::parse_from(arguments) {
        Command::Run(run) => run.execute(Action::Run),
        Command::Test(run) => run.execute(Action::Test),
        Command::Bench(run) => run.execute(Action::Bench),
        Command::Nextest(run) => run.execute(Action::Nextest),
        Command::Attach(attach) => attach.execute(),
        Command::Top(top) => top.execute(),
        Command::Compare(compare) => compare.execute(),
        Command::Scale(scale) => scale.execute(),
        Command::List(list) => list.execute(),
        Command::Show(show) => show.execute(),
        Command::Merge(merge) => merge.execute(),
        Command::Diff(diff) => diff.execute(),
        Command::Lsp(lsp) => lsp.execute(),
    }
}
