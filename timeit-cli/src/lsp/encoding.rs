//! The units in which the editor counts along a line.

use gen_lsp_types::PositionEncodingKind;

#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|encoding| encoding.kind().as_str() == name)
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    pub fn length(self, text: &str) -> u32 {
        text.chars().map(|character| self.width(character)).sum::<usize>() as u32
    }

    /// The byte at a column. One inside a character means the next, and one past the end means the end.
    pub fn offset(self, text: &str, column: u32) -> usize {
        let mut passed = 0;
        for (offset, character) in text.char_indices() {
            if passed >= column as usize {
                return offset;
            }
            passed += self.width(character);
        }
        text.len()
    }
}
