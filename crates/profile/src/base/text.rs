//! Makes users' text safe to show.

use std::borrow::Cow;

/// With escapes for the characters that a terminal would obey, or that reorder the text around them.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_hidden(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown.into()
}

/// With plain characters for the report's own, and escapes for any others that are not ASCII.
pub(crate) fn ascii(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '│' | '├' => plain.push('|'),
            '└' => plain.push('`'),
            '─' => plain.push('-'),
            '█'..='▌' => plain.push('#'),
            '▍'..='▏' => plain.push('.'),
            '▁'..='▃' => plain.push('_'),
            '▄'..='▇' => plain.push('='),
            '·' => plain.push('.'),
            '…' => plain.push_str("..."),
            'µ' => plain.push('u'),
            '×' => plain.push('x'),
            _ if character.is_ascii() => plain.push(character),
            _ => plain.extend(character.escape_unicode()),
        }
    }
    plain
}
