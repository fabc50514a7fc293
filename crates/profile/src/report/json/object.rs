//! Makes JSON text.

use std::fmt::{self, Display, Write};

/// Each item displays as JSON.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    let mut list = String::from("[");
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(list, "{}{item}", if index == 0 { "" } else { "," });
    }
    list + "]"
}

#[derive(Default)]
pub struct Object(String);

impl Object {
    /// `name` needs no escapes, and `value` displays as JSON.
    pub fn with(mut self, name: impl Display, value: impl Display) -> Self {
        let separator = if self.0.is_empty() { "" } else { "," };
        _ = write!(self.0, "{separator}\"{name}\":{value}");
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |object, value| object.with(name, value))
    }

    /// A flag that is absent is false.
    pub fn with_flag(self, name: &str, is_set: bool) -> Self {
        self.with_some(name, is_set.then_some(true))
    }

    /// Without the braces.
    pub fn fields(&self) -> &str {
        &self.0
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0)
    }
}

pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let mut rest = self.0;
        while let Some((index, special)) =
            rest.char_indices().find(|&(_, c)| c.is_control() || c == '"' || c == '\\')
        {
            f.write_str(&rest[..index])?;
            match special {
                '"' | '\\' => write!(f, "\\{special}")?,
                _ => write!(f, "\\u{:04x}", u32::from(special))?,
            }
            rest = &rest[index + special.len_utf8()..];
        }
        f.write_str(rest)?;
        f.write_char('"')
    }
}
