//! Takes the flags that strip a program out of those that the compiler hands to the linker.

use itertools::Itertools;

/// The compiler's driver passes the word after this one to the linker.
const PASSES_NEXT: [&str; 2] = ["-Xlinker", "--for-linker"];

/// One `link-arg` or `link-args` option.
struct LinkOption {
    /// Among the compiler's arguments.
    index: usize,
    /// What comes before the option's name in that argument.
    flag: String,
    takes_list: bool,
    /// `None` is one that was removed.
    words: Vec<Option<String>>,
}

/// `arguments` are the compiler's.
pub fn remove_from(arguments: &mut [String]) {
    let mut options = (0..arguments.len()).filter_map(|index| LinkOption::at(arguments, index)).collect_vec();
    let mut words = options.iter_mut().flat_map(|option| &mut option.words).peekable();
    while let Some(word) = words.next() {
        let passes_next = word.as_deref().is_some_and(|word| PASSES_NEXT.contains(&word));
        match words.next_if(|_| passes_next) {
            Some(next) if next.as_deref().is_some_and(strips) => (*word, *next) = (None, None),
            Some(_) => {}
            None => *word = word.as_deref().and_then(without_stripping),
        }
    }
    for LinkOption { index, flag, takes_list, words } in options {
        let value = words.into_iter().flatten().join(" ");
        // An empty list is no word at all, where an empty `link-arg` would be an empty word.
        let name = if takes_list || value.is_empty() { "link-args" } else { "link-arg" };
        arguments[index] = format!("{flag}{name}={value}");
    }
}

impl LinkOption {
    fn at(arguments: &[String], index: usize) -> Option<Self> {
        let follows_flag = matches!(arguments[..index].last().map(String::as_str), Some("-C" | "--codegen"));
        let flags: &[&str] = if follows_flag { &[""] } else { &["-C", "--codegen="] };
        let (flag, option) =
            flags.iter().find_map(|flag| Some((flag, arguments[index].strip_prefix(flag)?)))?;
        let (name, value) = option.split_once('=')?;
        let (takes_list, words) = match &*name.replace('_', "-") {
            "link-arg" => (false, vec![Some(value.into())]),
            "link-args" => (true, value.split_whitespace().map(|word| Some(word.into())).collect()),
            _ => return None,
        };
        Some(Self { index, flag: (*flag).into(), takes_list, words })
    }
}

/// `None` if the word does nothing but strip.
fn without_stripping(word: &str) -> Option<String> {
    match word.strip_prefix("-Wl,") {
        Some(list) => {
            let kept = list.split(',').filter(|flag| !strips(flag)).join(",");
            (!kept.is_empty()).then(|| format!("-Wl,{kept}"))
        }
        None => (!strips(word.strip_prefix("--for-linker=").unwrap_or(word))).then(|| word.into()),
    }
}

/// Linkers take a long option with one dash or two. Gold has several that begin with `strip-debug`.
fn strips(flag: &str) -> bool {
    let long = flag.strip_prefix("--").or(flag.strip_prefix('-')).unwrap_or_default();
    matches!(flag, "-s" | "-S") || long == "strip-all" || long.starts_with("strip-debug")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_flags_that_strip_are_removed() {
        for (given, expected) in [
            ("-Clink-arg=-s", "-Clink-args="),
            ("-C|link-arg=-Wl,--gc-sections,--strip-all,-O1", "-C|link-arg=-Wl,--gc-sections,-O1"),
            ("--codegen|link_args=-s -lm -Wl,-S,-strip-debug", "--codegen|link-args=-lm"),
            ("--codegen=link-args=-Xlinker -s -Xlinker -O1", "--codegen=link-args=-Xlinker -O1"),
            ("-Clink-arg=-Xlinker|-Copt-level=3|-C|link-arg=-S", "-Clink-args=|-Copt-level=3|-C|link-args="),
            ("-Clink-arg=--for-linker=--strip-all", "-Clink-args="),
            (
                "-Clink-arg=-L/a -s|-Clink-arg=-static|--cfg|link-arg=-s",
                "-Clink-arg=-L/a -s|-Clink-arg=-static|--cfg|link-arg=-s",
            ),
        ] {
            let mut arguments: Vec<String> = given.split('|').map(String::from).collect();
            super::remove_from(&mut arguments);
            assert_eq!(arguments.join("|"), expected);
        }
    }
}
