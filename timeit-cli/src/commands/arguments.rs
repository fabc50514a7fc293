//! Tells our arguments from Cargo's, which may be mixed, and both from the program's.

use std::ffi::{OsStr, OsString};

use clap_lex::OsStrExt;

/// The flags of Cargo and nextest whose value may be the next word. nextest's other long ones need
/// no entry, since their values pass through as test names do.
const WITH_VALUE: &[&str] = &[
    "--bench",
    "--bin",
    "--color",
    "--config",
    "--example",
    "--features",
    "--jobs",
    "--message-format",
    "--profile",
    "--target",
    "--test",
    "-E",
    "-F",
    "-P",
    "-R",
    "-Z",
    "-j",
    "-p",
];

/// Puts the flags that `command` knows first, and all else after a `--`. Each flag becomes one
/// word, with its value after a `=`.
pub fn ours_first(command: &clap::Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let our = |name: &str| {
        command.get_arguments().find(|flag| {
            flag.get_long().is_some_and(|long| name == format!("--{long}"))
                || flag.get_short().is_some_and(|short| name == format!("-{short}"))
        })
    };
    let takes_value =
        |name: &str| our(name).map_or(WITH_VALUE.contains(&name), |flag| flag.get_action().takes_values());

    let (mut ours, mut rest) = (Vec::new(), vec!["--".into()]);
    let mut arguments = arguments.into_iter().peekable();
    if command.get_name() == "nextest" {
        arguments.next_if(|word| word == "run" || word == "r");
    }
    let mut lacks_revision = command.get_name() == "compare";
    while let Some(argument) = arguments.next() {
        let is_flag = argument.starts_with("-") && argument != "-";
        if !is_flag && std::mem::take(&mut lacks_revision) {
            ours.push(argument);
            continue;
        }
        if argument == "--" || !is_flag && ["run", "compare", "scale"].contains(&command.get_name()) {
            rest.extend((!is_flag).then(|| "--".into()).into_iter().chain([argument]).chain(arguments));
            break;
        }
        if !is_flag {
            rest.push(argument);
            continue;
        }
        for (name, value) in flags(&argument, takes_value) {
            // Cargo's `-j` takes a negative number.
            let is_value =
                |next: &OsString| !next.starts_with("-") || next == "-" || name == "-j" || name == "--jobs";
            let value = value.or_else(|| arguments.next_if(|next| takes_value(&name) && is_value(next)));
            let list = if our(&name).is_some() { &mut ours } else { &mut rest };
            let mut word = OsString::from(name);
            word.extend(value.iter().flat_map(|value| [OsStr::new("="), value]));
            list.push(word);
        }
    }
    ours.extend(rest);
    ours
}

/// The flags in one word, each with the value that is attached to it: `-qpapp` has `-q` and `-p`.
fn flags(word: &OsStr, takes_value: impl Fn(&str) -> bool) -> Vec<(String, Option<OsString>)> {
    if word.starts_with("--") {
        let (name, value) = word.split_once("=").map_or((word, None), |(name, value)| (name, Some(value)));
        return vec![(name.to_string_lossy().into(), value.map(Into::into))];
    }
    let (mut found, text) = (Vec::new(), word.to_string_lossy());
    for (index, letter) in text.char_indices().skip(1) {
        let name = format!("-{letter}");
        if takes_value(&name) {
            let value =
                word.strip_prefix(&text[..index + letter.len_utf8()]).filter(|value| !value.is_empty());
            found.push((name, value.map(|value| value.strip_prefix("=").unwrap_or(value).into())));
            break;
        }
        found.push((name, None));
    }
    found
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_word_goes_to_its_owner() {
        let mut root = crate::commands::Command::command();
        root.build();
        for (typed, sorted) in [
            ("run convert -o notes.txt -- x", "-- -- convert -o notes.txt -- x"),
            ("run -qr -o a.txt --bin app - --all", "-o=a.txt -- -q -r --bin=app -- - --all"),
            ("run -qoa.txt -vpapp -j -1 -F=x -- --all", "-o=a.txt -- -q -v -p=app -j=-1 -F=x -- --all"),
            ("run --bin --all --config a=b", "--all -- --bin --config=a=b"),
            ("compare --bin app main --runs 9 in -o x", "main --runs=9 -- --bin=app -- in -o x"),
            ("test name --all --test it -- --all", "--all -- name --test=it -- --all"),
            ("nextest run -E test(a) --retries 2 --depth 1", "--depth=1 -- -E=test(a) --retries 2"),
        ] {
            let mut words = typed.split(' ');
            let command = root.find_subcommand(words.next().unwrap()).unwrap();
            let words = super::ours_first(command, words.map(Into::into).collect());
            assert_eq!(words.join(" ".as_ref()), sorted);
        }
    }
}
