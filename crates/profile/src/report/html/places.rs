//! The places that a page names, each of which stands once, and the source files that they are in.

use std::collections::HashMap;
use std::hash::Hash;

use super::json::{Object, Text, list, texts};
use super::paths;
use crate::data::{Functions, Kind, Place, Profile};
use crate::report::{natives, source};

#[derive(Default)]
pub(crate) struct Places<'a> {
    all: Numbered<Key<'a>>,
    identities: Numbered<&'a Place>,
}

/// Equal labels may stand on different lines, so the position is a part of the key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    place: &'a Place,
    function: &'a str,
    file: &'a str,
    line: u32,
    is_removed: bool,
}

impl<'a> Places<'a> {
    pub fn number(&mut self, place: &'a Place) -> usize {
        self.number_at(place, place.line, false)
    }

    /// A removed place is in a file as it was before, so it stays apart from an equal one.
    pub fn number_at(&mut self, place: &'a Place, line: u32, is_removed: bool) -> usize {
        // The sources of native code are not the user's to hand on.
        let (file, line) = if place.kind == Kind::Native { ("", 0) } else { (&*place.file, line) };
        self.all.number(Key { place, function: &place.function, file, line, is_removed })
    }

    /// The same for equal places.
    pub fn identity(&mut self, place: &'a Place) -> usize {
        self.identities.number(place)
    }

    /// Adds the places to the data, with the sources of `profile`.
    pub fn add_to(mut self, data: Object, profile: &Profile) -> Object {
        let (mut functions, mut files) = (Numbered::default(), Numbered::default());
        let known = Functions::among(self.all.keys.iter().filter(|key| !key.is_removed).map(|key| key.place));
        let places = list(self.all.keys.iter().map(|&Key { place, file, line, .. }| {
            let Place { kind, column, text, .. } = place;
            let (identity, function, file) =
                (self.identities.number(place), functions.number(known.key_of(place)), files.number(file));
            let title = if *kind == Kind::Native { natives::short_name(text).into() } else { place.title() };
            let title = if *title == **text { String::new() } else { format!(",{}", Text(&title)) };
            format!("\n[{identity},\"{kind}\",{function},{file},{line},{column},{}{title}]", Text(text))
        }));
        data.with("places", places)
            .with("natives", super::natives::functions(self.all.keys.iter().map(|key| key.place)))
            .with("functions", texts(functions.keys.into_iter().map(|(name, ..)| name)))
            .with("files", list(files.keys.iter().map(|path| source_file(profile, path))))
    }
}

fn source_file(profile: &Profile, path: &str) -> Object {
    let file = Object::default().with("path", Text(&paths::shown(path)));
    match source::read(profile, path) {
        Ok(lines) => file.with("lines", texts(lines.iter().map(|line| line.replace('\t', "    ")))),
        Err(problem) => file.with("problem", Text(&problem.to_string())),
    }
}

/// Numbers keys in the order in which they are first seen.
struct Numbered<K> {
    keys: Vec<K>,
    numbers: HashMap<K, usize>,
}

impl<K> Default for Numbered<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), numbers: HashMap::new() }
    }
}

impl<K: Copy + Eq + Hash> Numbered<K> {
    fn number(&mut self, key: K) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}
