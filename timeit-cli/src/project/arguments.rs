//! The part of a command line that is Cargo's.

use std::ffi::OsString;

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Action {
    Run,
    Test,
    Bench,
    Nextest,
}

impl Action {
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Run => &["run"],
            Self::Test => &["test"],
            Self::Bench => &["bench"],
            Self::Nextest => &["nextest", "run"],
        }
    }
}

/// Each flag is one word, `-r` or `--bin=name`, as the command line's splitter leaves it.
#[derive(clap::Args, Clone, Default)]
pub struct CargoArguments {
    /// Cargo's arguments, then the program's with their `--`.
    #[arg(last = true, hide = true)]
    words: Vec<OsString>,
}

impl CargoArguments {
    /// The flags that bear on which packages are in the graph, and on how Cargo may get them.
    pub const RESOLUTION: &[&str] =
        &["--features", "-F", "--all-features", "--no-default-features", "--locked", "--offline", "--frozen"];

    /// Cargo's own, then the program's, which begin with `--` if there are any.
    pub fn split(&self) -> (&[OsString], &[OsString]) {
        self.words.split_at(self.words.iter().position(|word| word == "--").unwrap_or(self.words.len()))
    }

    /// The program's, without their `--`.
    pub fn for_program(&self) -> &[OsString] {
        self.split().1.get(1..).unwrap_or_default()
    }

    /// The uses of these flags, with their values.
    pub fn only<'a>(&'a self, flags: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let words = self.split().0.iter().filter_map(|word| word.to_str());
        words.filter(|word| flags.contains(&word.split_once('=').map_or(*word, |(flag, _)| flag)))
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.only(flags).next().is_some()
    }

    pub fn values<'a>(&'a self, flags: &'a [&str]) -> impl Iterator<Item = &'a str> {
        self.only(flags).filter_map(|word| Some(word.split_once('=')?.1))
    }
}
