//! JSON that is safe inside a script element.

use std::fmt::{self, Display};

use crate::base::text::printable;
use crate::report::json::Quoted;
pub(crate) use crate::report::json::{Object, list};

/// Users' text as a JSON string. It has no `<`, so nothing in it can end the script element.
pub(crate) struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Quoted(&printable(self.0)).to_string().replace('<', "\\u003c"))
    }
}

pub(crate) fn texts(items: impl IntoIterator<Item: AsRef<str>>) -> String {
    list(items.into_iter().map(|item| Text(item.as_ref()).to_string()))
}

/// The script reads -1 as none.
pub(crate) fn or_none(number: Option<impl Into<i128>>) -> i128 {
    number.map_or(-1, Into::into)
}
