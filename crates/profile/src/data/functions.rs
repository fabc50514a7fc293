//! Tells apart the functions that have one name, such as a type's `Display::fmt` and `Debug::fmt`.

use std::collections::BTreeSet;

use super::place::{Kind, Place};

/// A function's name, and the file, line and column at which it starts.
pub(crate) type FunctionKey<'a> = (&'a str, &'a str, u32, u32);

pub(crate) struct Functions<'a>(BTreeSet<FunctionKey<'a>>);

fn key_at(place: &Place) -> FunctionKey<'_> {
    (&place.function, &place.file, place.line, place.column)
}

impl<'a> Functions<'a> {
    pub fn among(places: impl Iterator<Item = &'a Place>) -> Self {
        Self(places.filter(|place| place.kind == Kind::Function).map(key_at).collect())
    }

    /// Of the functions with the name that the place gives, the last to start before it in its file.
    /// A label may be in another file than its function, and a native function has no start.
    pub fn key_of(&self, place: &'a Place) -> FunctionKey<'a> {
        let name_only = (&*place.function, "", 0, 0);
        let before = self.0.range((name_only.0, &*place.file, 0, 0)..=key_at(place)).next_back();
        let first = || self.0.range(name_only..).next().filter(|key| key.0 == name_only.0);
        before.or_else(first).copied().unwrap_or(name_only)
    }
}
