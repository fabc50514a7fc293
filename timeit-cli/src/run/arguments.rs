//! Tells our arguments from Cargo's, which may be mixed, and completes Cargo's.

use std::ffi::OsString;

use crate::project::Project;
use crate::source::Selection;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Run,
    Test,
    Bench,
}

impl Action {
    pub fn word(self) -> &'static str {
        ["run", "test", "bench"][self as usize]
    }
}

/// Puts the flags that `command` knows first, and all else after a `--`.
pub fn ours_first(command: &clap::Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let (mut ours, mut rest) = (Vec::new(), vec!["--".into()]);
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let (name, has_value) = text.split_once('=').map_or((&*text, false), |(name, _)| (name, true));
        let known = command.get_arguments().find(|flag| {
            flag.get_long().is_some_and(|long| name == format!("--{long}"))
                || flag.get_short().is_some_and(|short| name == format!("-{short}"))
        });
        match known {
            _ if text == "--" => rest.extend(std::iter::once(argument).chain(arguments.by_ref())),
            Some(flag) if flag.get_action().takes_values() && !has_value => {
                ours.extend(std::iter::once(argument).chain(arguments.next()))
            }
            Some(_) => ours.push(argument),
            None => rest.push(argument),
        }
    }
    ours.extend(rest);
    ours
}

pub struct CargoArguments<'a> {
    own: &'a [OsString],
    /// Begins with `--`, if there are any.
    program: &'a [OsString],
}

impl<'a> CargoArguments<'a> {
    pub fn new(all: &'a [OsString]) -> Self {
        let (own, program) =
            all.split_at(all.iter().position(|argument| argument == "--").unwrap_or(all.len()));
        Self { own, program }
    }

    fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.own.iter().map(|argument| argument.to_str().unwrap_or_default())
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        let is = |text: &str, flag: &str| {
            text.strip_prefix(flag)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || flag.len() == 2)
        };
        self.texts().any(|text| flags.iter().any(|flag| is(text, flag)))
    }

    pub fn values(&self, flag: &str) -> Vec<&'a str> {
        let before = std::iter::once("").chain(self.texts());
        let value = |(before, text): (&str, &'a str)| {
            if before == flag { Some(text) } else { text.strip_prefix(flag)?.strip_prefix('=') }
        };
        before.zip(self.texts()).filter_map(value).collect()
    }

    pub fn completed(&self, action: Action, project: &Project, selection: &Selection) -> Vec<OsString> {
        let mut all: Vec<OsString> = Vec::new();
        if action == Action::Run && !self.has(&["--release", "-r", "--profile"]) {
            all.push("--release".into());
        }
        all.extend(self.package_flags(action, project, selection).into_iter().map(OsString::from));
        // The copy's lock file has to gain the library. The versions in it are kept all the same.
        let unlocked = self.own.iter().filter(|argument| *argument != "--locked");
        all.extend(
            unlocked
                .map(|argument| if argument == "--frozen" { "--offline".into() } else { argument.clone() }),
        );
        all.extend_from_slice(self.program);
        all
    }

    /// `--package` and `--exclude` are Cargo's words too, and keep its meaning where they can.
    fn package_flags(&self, action: Action, project: &Project, selection: &Selection) -> Vec<String> {
        let (flag, patterns) = match self.has(&["--workspace"]) {
            true => ("--exclude", &selection.exclusions),
            false if self.has(&["-p"]) => return Vec::new(),
            false => ("--package", &selection.packages),
        };
        let named = [self.values("--bin"), self.values("--example")].concat();
        let can_run = |target: &cargo_metadata::Target| match named.is_empty() {
            true => target.is_bin(),
            false => (target.is_bin() || target.is_example()) && named.contains(&&*target.name),
        };
        let members = project.members.iter().filter(|member| {
            patterns.iter().any(|pattern| pattern.matches(&member.name))
                && (action != Action::Run || member.targets.iter().any(can_run))
        });
        let flags: Vec<_> = members.map(|member| format!("{flag}={}", member.name)).collect();
        if action == Action::Run && flags.len() > 1 { Vec::new() } else { flags }
    }
}
