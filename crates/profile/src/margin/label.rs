//! Tells whether a row's text is on a line of the source.

use super::code::{Code, is_in_word};
use crate::data::{Kind, Place};

const ELLIPSIS: &[u8] = "…".as_bytes();

/// A row's text as the code would have it. That has `{…}` for a block of several lines, and ends in `…` if it was cut.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Label {
    kind: Kind,
    bytes: Vec<u8>,
}

impl Label {
    /// Those of a line's rows, from left to right. A section's is the last resort, since it may be computed.
    pub fn all_of(places: &[Place]) -> Vec<Self> {
        let has_code = places.iter().any(|place| place.kind != Kind::Section);
        places.iter().filter(|place| !has_code || place.kind != Kind::Section).map(Self::of).collect()
    }

    fn of(place: &Place) -> Self {
        let bytes = match (place.kind, &*place.text) {
            (Kind::Drop, _) => b"}".into(),
            (Kind::Branch, "then") => b"{".into(),
            (Kind::Section, label) => format!("{label:?}").into(),
            (_, text) => Code::squeezed(text),
        };
        Self { kind: place.kind, bytes }
    }

    /// What the source must begin with, where it has this row.
    pub fn prefix(&self) -> &[u8] {
        let end = self.bytes.windows(ELLIPSIS.len()).position(|window| window == ELLIPSIS);
        &self.bytes[..end.unwrap_or(self.bytes.len())]
    }

    /// Whether the row can begin after this byte: `step();` is not the end of `let x = step();`.
    fn may_follow(&self, previous: u8) -> bool {
        !matches!(self.kind, Kind::Statement | Kind::Loop | Kind::Arm) || b"{};],".contains(&previous)
    }

    fn is_at(&self, code: &Code, mut offset: usize) -> bool {
        let mut rest = &self.bytes[..];
        while let Some((&first, after)) = rest.split_first() {
            if rest.starts_with(ELLIPSIS) && !code.bytes[offset..].starts_with(ELLIPSIS) {
                let is_block = rest[ELLIPSIS.len()..].starts_with(b"}");
                // The text was cut here, or else its block may lack an end.
                if !is_block || !code.is_whole {
                    return true;
                }
                let Some(end) = offset.checked_sub(1).and_then(|open| code.closing_brace(open)) else {
                    return false;
                };
                (rest, offset) = (&rest[ELLIPSIS.len()..], end);
            } else if code.bytes.get(offset) == Some(&first) {
                (rest, offset) = (after, offset + 1);
            } else {
                return false;
            }
        }
        self.may_precede(code.bytes.get(offset).copied())
    }

    /// Whether the row is over before this byte: `if a` is not the start of `if a && b`.
    fn may_precede(&self, next: Option<u8>) -> bool {
        let is_closed = matches!(self.bytes.last(), Some(b';' | b'{' | b'}' | b'|'))
            || self.bytes.ends_with(b"=>")
            || matches!(self.kind, Kind::Function | Kind::Section);
        is_closed || next.is_none_or(|next| b"{};,)]".contains(&next))
    }
}

/// The offsets on a line at which a row may start.
pub(super) fn starts(code: &Code, line: usize) -> impl Iterator<Item = usize> {
    let span = code.span(line);
    span.clone().filter(move |&offset| {
        offset == span.start
            || !is_in_word(code.bytes[offset - 1])
            || matches!(
                code.bytes[offset..],
                [b'{' | b'}' | b'|', ..] | [b'f', b'n', ..] | [b'e', b'l', b's', b'e', ..]
            )
    })
}

/// Whether each of the rows starts on the line. All but the first may be inside another.
pub(super) fn fit(labels: &[Label], code: &Code, line: usize) -> bool {
    let line_start = code.span(line).start;
    labels.iter().enumerate().all(|(index, label)| {
        let may_begin =
            |&offset: &usize| index > 0 || offset == line_start || label.may_follow(code.bytes[offset - 1]);
        starts(code, line).filter(may_begin).any(|offset| label.is_at(code, offset))
    })
}
