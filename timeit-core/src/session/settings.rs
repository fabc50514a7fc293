//! The `TIMEIT` variables.

use std::path::PathBuf;
use std::time::Duration;

use crate::choice::choose;
use crate::record::{self, DEFAULT_DROP_LIMIT};
use crate::{Error, Format, SortBy, View};

pub(super) struct Settings {
    pub is_off: bool,
    pub is_exact: bool,
    pub sort: Option<SortBy>,
    pub view: View,
    pub outputs: Vec<Output>,
    pub every: Option<Duration>,
    pub drops: usize,
    /// One line for each bad value, which was ignored.
    pub problems: Vec<String>,
}

pub(super) fn settings() -> &'static Settings {
    #[cfg(feature = "enabled")]
    use once_cell::sync::Lazy;
    #[cfg(not(feature = "enabled"))]
    use std::sync::LazyLock as Lazy;

    static SETTINGS: Lazy<Settings> = Lazy::new(Settings::read);
    &SETTINGS
}

impl Settings {
    fn read() -> Self {
        let mut reader = Reader::default();
        let is_off = reader.word("TIMEIT", &["on", "off"]) == Some("off");
        let is_exact = reader.word("TIMEIT_CLOCK", &["auto", "exact"]) == Some("exact");
        // The allocator has read this one already.
        reader.word("TIMEIT_MEMORY", &["counts", "origins"]);
        let sort = reader.value("TIMEIT_SORT", str::parse);
        let view = reader.value("TIMEIT_VIEW", str::parse).unwrap_or(View::Tree);
        let drops = reader.value("TIMEIT_DROPS", count).unwrap_or(DEFAULT_DROP_LIMIT);
        let list = reader.value("TIMEIT_OUTPUT", |list| Ok(list.to_owned())).unwrap_or_default();
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        let outputs: Vec<_> =
            names.filter_map(|name| reader.check("TIMEIT_OUTPUT", Output::new(name))).collect();
        let every = reader.value("TIMEIT_EVERY", |text| match period(text)? {
            _ if list.is_empty() => {
                Err(Error::new("it rewrites the files of TIMEIT_OUTPUT, which is not set"))
            }
            period => Ok(period),
        });
        Self { is_off, is_exact, sort, view, outputs, every, drops, problems: reader.problems }
    }
}

#[derive(Default)]
struct Reader {
    problems: Vec<String>,
}

impl Reader {
    /// An empty variable counts as unset.
    fn value<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T, Error>) -> Option<T> {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        let text = value.to_str().ok_or_else(|| Error::new(format!("{value:?} is not valid Unicode")));
        self.check(name, text.and_then(parse))
    }

    fn word(&mut self, name: &str, words: &[&'static str]) -> Option<&'static str> {
        self.value(name, |given| choose(given, "value", words, |word| word))
    }

    fn check<T>(&mut self, name: &str, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.problems.push(format!("{name}: {error}"))).ok()
    }
}

fn count(text: &str) -> Result<usize, Error> {
    text.trim().parse().map_err(|_| Error::new(format!("{text:?} is not a whole number, such as 100")))
}

fn period(text: &str) -> Result<Duration, Error> {
    let in_unit = |(unit, seconds): (&str, f64)| {
        let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
        Duration::try_from_secs_f64(number * seconds)
            .ok()
            .filter(|period| *period >= Duration::from_millis(1))
    };
    [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find_map(in_unit).ok_or_else(|| {
        Error::new(format!(
            "{text:?} is not a period of 1ms or more; give a number with ms, s, m or h, such as 5s"
        ))
    })
}

/// A file of `TIMEIT_OUTPUT`.
pub(super) struct Output {
    /// Where the program started, in case it changes directory.
    folder: PathBuf,
    name: String,
}

impl Output {
    fn new(name: &str) -> Result<Self, Error> {
        Format::of(name.as_ref())?;
        Ok(Self { folder: std::env::current_dir().unwrap_or_default(), name: name.into() })
    }

    /// A forked child never overwrites its parent's file.
    pub fn path(&self) -> PathBuf {
        let id = std::process::id().to_string();
        let mut path = self.folder.join(self.name.replace("%p", &id));
        if record::is_forked_child() && !self.name.contains("%p") {
            path.set_extension(format!("{id}.{}", path.extension().unwrap_or_default().to_string_lossy()));
        }
        path
    }
}
