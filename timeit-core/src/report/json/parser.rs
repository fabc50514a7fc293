//! A pull parser for JSON. It builds no tree, and does not recurse into what it skips.

use std::borrow::Cow;

pub(super) type Result<T> = std::result::Result<T, String>;

pub(super) struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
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
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            }
            self.expect(b',', "`,`")?;
        }
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"', "a string")?;
        let mut unescaped = String::new();
        loop {
            let rest = &self.text[self.at..];
            let length = rest.bytes().position(|byte| byte == b'"' || byte == b'\\').unwrap_or(rest.len());
            self.at += length;
            if rest[length..].starts_with('\\') {
                unescaped += &rest[..length];
                unescaped.push(self.escape()?);
            } else {
                self.expect(b'"', "the end of the string")?;
                return Ok(if unescaped.is_empty() {
                    rest[..length].into()
                } else {
                    (unescaped + &rest[..length]).into()
                });
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        if let Some(unit) = self.code_unit() {
            let low = self.text[self.at..].starts_with("\\u") && (0xd800..0xdc00).contains(&unit);
            let units = [Some(unit), if low { self.code_unit() } else { None }];
            return Ok(char::decode_utf16(units.into_iter().flatten())
                .next()
                .and_then(|c| c.ok())
                .unwrap_or('\u{fffd}'));
        }
        let letter = self.text.as_bytes().get(self.at + 1);
        let Some(index) = b"\"\\/bfnrt".iter().position(|known| Some(known) == letter) else {
            self.at += if self.text.len() - self.at < 6 { self.text.len() - self.at } else { 0 };
            return self.fail("a bad escape");
        };
        self.at += 2;
        Ok(b"\"\\/\x08\x0c\n\r\t"[index].into())
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits =
            self.text[self.at..].strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
        let unit = u16::from_str_radix(digits, 16).ok()?;
        self.at += 6;
        Some(unit)
    }

    /// A number, `true`, `false` or `null`.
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
        let number = word
            .parse::<u64>()
            .ok()
            .or_else(|| word.parse().ok().filter(is_whole).map(|number| number as u64));
        match number.and_then(|number| T::try_from(number).ok()) {
            Some(number) => Ok(number),
            None if word.parse::<f64>().is_ok() => {
                self.fail(format_args!("`{name}` is {word:.40}, which is no whole number in range,"))
            }
            None => self.fail(format_args!("`{name}` is not a number")),
        }
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        self.word().parse().or_else(|_| self.fail(format_args!("`{name}` is neither true nor false")))
    }

    pub fn skip(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match self.peek() {
                Some(b'"') => _ = self.string()?,
                Some(b'{' | b'[') => (depth, self.at) = (depth + 1, self.at + 1),
                Some(b'}' | b']') if depth > 0 => (depth, self.at) = (depth - 1, self.at + 1),
                Some(b',' | b':') if depth > 0 => self.at += 1,
                _ => match self.word() {
                    "true" | "false" | "null" => {}
                    word if word.parse::<f64>().is_ok() => {}
                    _ => return self.fail("expected a value"),
                },
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }
}
