//! A strict pull parser for JSON (RFC 8259). It builds no tree.

use std::borrow::Cow;

pub(super) type Result<T> = std::result::Result<T, String>;

/// Lists and objects nest no deeper, so that skipping them cannot overflow the stack.
const DEPTH_LIMIT: usize = 128;

pub(super) struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// A parser at the value of a field of the outermost object, if that has the field.
    pub fn at_field(text: &'a str, name: &str) -> Result<Option<Self>> {
        let mut parser = Self::new(text);
        parser.expect(b'{', "an object")?;
        while !parser.eat(b'}') {
            let key = parser.string()?;
            parser.expect(b':', "`:`")?;
            if key == name {
                return Ok(Some(parser));
            }
            parser.skip()?;
            parser.eat(b',');
        }
        Ok(None)
    }

    /// Whether the next value is this string. A value of another type is no error.
    pub fn is_string(&mut self, expected: &str) -> Result<bool> {
        Ok(matches!(self.peek(), Some(b'"') | None) && self.string()? == expected)
    }

    /// The problem, with where it is.
    pub fn fail<T>(&self, problem: impl std::fmt::Display) -> Result<T> {
        if self.at >= self.text.len() {
            return Err("the file is cut short".into());
        }
        let line = self.text.as_bytes()[..self.at].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Err(format!("{problem} on line {line}"))
    }

    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while matches!(bytes.get(self.at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
        bytes.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, byte: u8, what: &str) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.fail(format_args!("expected {what}")) }
    }

    pub fn end(&mut self) -> Result<()> {
        if self.peek().is_none() { Ok(()) } else { self.fail("there is more after the profile") }
    }

    /// Calls `field` to read the value of each key. A `null` counts as no field.
    pub fn object(&mut self, mut field: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence((b'{', b'}'), "an object", |parser| {
            let key = parser.string()?;
            parser.expect(b':', "`:`")?;
            if parser.peek() == Some(b'n') { parser.skip() } else { field(parser, &key) }
        })
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.sequence((b'[', b']'), "a list", |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    fn sequence(
        &mut self,
        (open, close): (u8, u8),
        what: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open, what)?;
        if self.depth == DEPTH_LIMIT {
            return self.fail(format_args!("lists and objects nest more than {DEPTH_LIMIT} deep"));
        }
        self.depth += 1;
        let mut is_first = true;
        while !self.eat(close) {
            if !std::mem::take(&mut is_first) {
                self.expect(b',', "`,`")?;
            }
            item(self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"', "a string")?;
        let mut unescaped = String::new();
        loop {
            let rest = &self.text[self.at..];
            let length =
                rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).unwrap_or(rest.len());
            self.at += length;
            match rest.as_bytes().get(length) {
                Some(b'\\') => {
                    unescaped += &rest[..length];
                    unescaped.push(self.escape()?);
                }
                Some(b'"') => {
                    self.at += 1;
                    let last = &rest[..length];
                    return Ok(if unescaped.is_empty() { last.into() } else { (unescaped + last).into() });
                }
                _ => return self.fail("a string holds a control character that is not escaped"),
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        let letter = self.text.as_bytes().get(self.at + 1);
        if let Some(index) = b"\"\\/bfnrt".iter().position(|known| Some(known) == letter) {
            self.at += 2;
            return Ok(b"\"\\/\x08\x0c\n\r\t"[index].into());
        }
        // It takes a second unit only after a high surrogate.
        if let Some(Ok(character)) = char::decode_utf16(std::iter::from_fn(|| self.code_unit())).next() {
            return Ok(character);
        }
        if !self.text[self.at..].contains('"') {
            self.at = self.text.len();
        }
        self.fail("a bad escape")
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits =
            self.text[self.at..].strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
        let unit = u16::from_str_radix(digits, 16).ok()?;
        self.at += 6;
        Some(unit)
    }

    /// What may be a number, `true`, `false` or `null`.
    fn word(&mut self) -> &'a str {
        self.peek();
        let rest = &self.text[self.at..];
        let length = rest
            .bytes()
            .position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte))
            .unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Tools that rewrite JSON may spell a whole number `12.0` or `1.2e1`.
    pub fn number<T: TryFrom<u64>>(&mut self, name: &str) -> Result<T> {
        let word = self.word();
        let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
        let plain = word.parse::<u64>().ok().filter(|_| has_plain_start(word));
        let number = plain.or_else(|| float(word).filter(is_whole).map(|number| number as u64));
        match number.and_then(|number| T::try_from(number).ok()) {
            Some(number) => Ok(number),
            None if float(word).is_some() => {
                self.fail(format_args!("`{name}` is {word:.40}, which is no whole number in range,"))
            }
            None => self.fail(format_args!("`{name}` is not a number")),
        }
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        self.word().parse().or_else(|_| self.fail(format_args!("`{name}` is neither true nor false")))
    }

    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            Some(b'"') => self.string().map(drop),
            Some(b'{') => self.object(|parser, _| parser.skip()),
            Some(b'[') => self.list(Self::skip).map(drop),
            _ => match self.word() {
                "true" | "false" | "null" => Ok(()),
                word if float(word).is_some() => Ok(()),
                _ => self.fail("expected a value"),
            },
        }
    }
}

/// Unlike Rust, JSON allows no `+1`, `.5`, `01` or `inf`.
fn has_plain_start(digits: &str) -> bool {
    !matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]) && digits.starts_with(|c: char| c.is_ascii_digit())
}

fn float(word: &str) -> Option<f64> {
    let has_bare_point =
        word.split_once('.').is_some_and(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_json = has_plain_start(word.strip_prefix('-').unwrap_or(word)) && !has_bare_point;
    word.parse().ok().filter(|number: &f64| is_json && number.is_finite())
}
