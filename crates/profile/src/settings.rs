//! What a timed program and `cargo timeit` tell each other: the `TIMEIT` variables, and the files of a run.
//!
//! Reading the variables does not allocate, since a program's first probe may be inside the allocator.

use std::ffi::{CStr, OsStr};
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

use crate::base::choice::Unknown;
use crate::data::SortBy;
use crate::report::{Format, View};

/// Names the run's folder.
pub const RUN_VARIABLE: &CStr = c"__TIMEIT_RUN";
/// A file in that folder, with a line `NAME=value` for each setting.
pub const RUN_SETTINGS: &str = "settings";
/// A file above the programs that were built for a run, which names its folder.
pub const LATEST_RUN: &str = "latest-run";

/// The values of `TIMEIT` that switch recording off.
pub const OFF_WORDS: [&str; 4] = ["off", "0", "false", "no"];
const ON_WORDS: [&str; 4] = ["on", "1", "true", "yes"];
const DEFAULT_DROP_LIMIT: usize = 100;

/// `docs/reports.md` describes them.
#[expect(missing_docs, reason = "each is the variable of its name")]
pub struct Settings<'a> {
    pub is_off: bool,
    /// `TIMEIT_CLOCK=exact`.
    pub is_exact: bool,
    pub sort: Option<SortBy>,
    pub view: View,
    /// File names, separated by commas.
    output: &'a str,
    pub every: Option<Duration>,
    pub drops: usize,
}

/// Is handed the name of each variable with a bad value, which is then ignored, and what is wrong with it.
pub type Complain<'a> = &'a mut dyn FnMut(&str, &dyn Display);

impl<'a> Settings<'a> {
    /// `variable` gives the value of one that is set and not empty.
    pub fn read(variable: &dyn Fn(&str) -> Option<&'a OsStr>, complain: Complain<'_>) -> Self {
        let mut reader = Reader { variable, complain };
        let switch =
            |word: &str| find(&OFF_WORDS, word).map(|_| true).or(find(&ON_WORDS, word).map(|_| false));
        let is_off = reader.choice("TIMEIT", "value", &["on", "off"], switch) == Some(true);
        let is_exact = reader.word("TIMEIT_CLOCK", &["auto", "exact"]) == Some("exact");
        // The allocator reads this one for itself.
        reader.word("TIMEIT_MEMORY", &["counts", "origins"]);
        let sort = reader.choice("TIMEIT_SORT", "sort", SortBy::ALL, SortBy::from_word);
        let view = reader.choice("TIMEIT_VIEW", "view", View::ALL, View::from_word).unwrap_or(View::Tree);
        let drops =
            reader.value("TIMEIT_DROPS", "a whole number, such as 100", |text| text.trim().parse().ok());
        let expected = "a period of 1ms or more; give a number with ms, s, m or h, such as 5s";
        let every = reader.value("TIMEIT_EVERY", expected, period);
        let output = reader.text("TIMEIT_OUTPUT").unwrap_or_default();
        Self { is_off, is_exact, sort, view, output, every, drops: drops.unwrap_or(DEFAULT_DROP_LIMIT) }
    }

    /// The names of the files to write, each with its format if its extension gives one.
    pub fn outputs(&self) -> impl Iterator<Item = (&'a str, Option<Format>)> + use<'a> {
        let format = |name| Format::from_word(Path::new(name).extension()?.to_str()?);
        self.output
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(move |name| (name, format(name)))
    }

    /// Complains of the files whose extension names no format.
    pub fn check_outputs(&self, complain: Complain<'_>) {
        let extensions = fmt::from_fn(|f| Format::ALL.iter().try_for_each(|format| write!(f, " .{format}")));
        for (name, _) in self.outputs().filter(|(_, format)| format.is_none()) {
            let problem = format_args!("{name:?} does not end in one of{extensions}, so it gets .json added");
            complain("TIMEIT_OUTPUT", &problem);
        }
    }
}

struct Reader<'a, 'b> {
    variable: &'b dyn Fn(&str) -> Option<&'a OsStr>,
    complain: Complain<'b>,
}

impl<'a> Reader<'a, '_> {
    fn text(&mut self, name: &str) -> Option<&'a str> {
        let value = (self.variable)(name)?;
        value.to_str().or_else(|| self.refuse(name, format_args!("{value:?} is not valid Unicode")))
    }

    fn value<T>(&mut self, name: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
        let text = self.text(name)?;
        parse(text).or_else(|| self.refuse(name, format_args!("{text:?} is not {expected}")))
    }

    fn choice<T>(
        &mut self,
        name: &str,
        what: &str,
        choices: &[impl Display],
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let given = self.text(name)?;
        parse(given).or_else(|| self.refuse(name, Unknown { what, given, choices }))
    }

    fn word(&mut self, name: &str, words: &[&'static str]) -> Option<&'static str> {
        self.choice(name, "value", words, |given| find(words, given))
    }

    fn refuse<T>(&mut self, name: &str, problem: impl Display) -> Option<T> {
        (self.complain)(name, &problem);
        None
    }
}

fn find(words: &[&'static str], given: &str) -> Option<&'static str> {
    words.iter().copied().find(|word| word.eq_ignore_ascii_case(given.trim()))
}

/// A number with `ms`, `s`, `m` or `h`, such as `1.5s`.
pub fn duration(text: &str) -> Option<Duration> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let (_, seconds) = units.into_iter().find(|known| known.0.eq_ignore_ascii_case(unit))?;
    // The parser of floating-point numbers would add 25 KiB to each program.
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    let mut digits = whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(10).map(f64::from));
    let first = digits.next()??;
    let number = digits.try_fold(first, |number, digit| Some(number * 10.0 + digit?))?;
    Duration::try_from_secs_f64(number * seconds / 10f64.powi(fraction.len() as i32)).ok()
}

/// The same, of a millisecond or more.
pub fn period(text: &str) -> Option<Duration> {
    duration(text).filter(|period| *period >= Duration::from_millis(1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_duration_is_a_decimal_number_and_a_unit() {
        let millis = |text| super::duration(text).map(|time| time.as_millis());
        let good = ["500ms", " 1.5 S ", ".25s", "2.m", "1min", "0.5h", "0s"].map(millis);
        assert_eq!(good, [500, 1500, 250, 120_000, 60_000, 1_800_000, 0].map(Some));
        assert_eq!(["", "5", "s", ".s", "-1s", "1.2.3s", "1,5s", "5 sec", "infs"].map(millis), [None; 9]);
    }
}
