//! JSON that is safe inside a script element.

use std::fmt::{self, Display, Write as _};

use crate::report::json::Quoted;
use crate::text::printable;

/// Users' text as a JSON string. It has no `<`, so nothing in it can end the script element.
pub(super) struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Quoted(&printable(self.0)).to_string().replace('<', "\\u003c"))
    }
}

pub(super) fn list(items: impl IntoIterator<Item: Display>) -> String {
    let mut list = String::from("[");
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(list, "{}{item}", if index == 0 { "" } else { "," });
    }
    list + "]"
}

pub(super) fn texts(items: impl IntoIterator<Item: AsRef<str>>) -> String {
    list(items.into_iter().map(|item| Text(item.as_ref()).to_string()))
}

/// The script reads -1 as none.
pub(super) fn or_none(number: Option<impl Into<i128>>) -> i128 {
    number.map_or(-1, Into::into)
}

#[derive(Default)]
pub(super) struct Object(String);

impl Object {
    /// `value` displays as JSON.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        let separator = if self.0.is_empty() { "" } else { ",\n" };
        _ = write!(self.0, "{separator}\"{name}\":{value}");
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |object, value| object.with(name, value))
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0)
    }
}
