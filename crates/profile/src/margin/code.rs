//! Reads a file that is being typed: its code without spaces and comments, its braces and its functions.
//!
//! A parser would give up at the first mistake. This needs only tokens, and where brackets, quotes or comments are left
//! open it reads the file again and goes by the indentation.

use std::hash::Hasher;
use std::ops::Range;

use crate::base::hash::QuickHasher;

/// No statement is followed further than this many lines.
const LONGEST_STATEMENT: usize = 100;

#[derive(Default)]
pub(super) struct Code {
    /// The tokens, with nothing between them and without trailing commas, so that formatting does not change it.
    pub bytes: Vec<u8>,
    pub lines: Vec<Line>,
    /// In the order of the file.
    pub functions: Vec<Function>,
    /// Whether all that was opened is closed.
    pub is_whole: bool,
    /// Where each `{` is in `bytes`, and its `}`.
    braces: Vec<(usize, Option<usize>)>,
}

pub(super) struct Line {
    /// The innermost one that it is in or declares.
    pub function: Option<usize>,
    start: usize,
    indent: usize,
    /// How many `(` and `[` are open where it starts.
    depth: isize,
}

pub(super) struct Function {
    /// From the file's module: `inner::Parser::next`.
    pub path: String,
    pub line: usize,
}

impl Code {
    pub fn read(lines: &[impl AsRef<str>]) -> Self {
        let code = Reader::read(lines, false);
        if code.is_whole { code } else { Self { is_whole: false, ..Reader::read(lines, true) } }
    }

    /// A piece of code as `bytes` would have it.
    pub fn squeezed(text: &str) -> Vec<u8> {
        Reader::read(&[text], false).bytes
    }

    /// The line's part of `bytes`.
    pub fn span(&self, line: usize) -> Range<usize> {
        self.lines[line].start..self.lines.get(line + 1).map_or(self.bytes.len(), |next| next.start)
    }

    fn line_of(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.start <= offset) - 1
    }

    /// Where the `{` at this offset is closed.
    pub fn closing_brace(&self, offset: usize) -> Option<usize> {
        self.braces[self.braces.binary_search_by_key(&offset, |pair| pair.0).ok()?].1
    }

    /// The last line of the first block of several lines that is opened on this line or later, and of each that is
    /// opened where the one before it ends, as on `}) {`.
    pub fn block_ends(&self, line: usize) -> Vec<usize> {
        let (mut ends, mut from) = (Vec::new(), self.lines[line].start);
        while let Some(&(open, Some(close))) =
            self.braces.get(self.braces.partition_point(|pair| pair.0 < from))
        {
            let (first, last) = (self.line_of(open), self.line_of(close));
            if ends.last().is_some_and(|&end| end != first) {
                break;
            }
            ends.extend((first != last).then_some(last));
            from = close;
        }
        ends
    }

    /// A hash of the line's code and of the lines that continue its statement, up to any block. It leaves out the
    /// commas and braces that a formatter may move. A line without code has none.
    pub fn fingerprint(&self, line: usize) -> Option<u64> {
        let span = Some(self.span(line)).filter(|span| !span.is_empty())?;
        let (first, mut end) = (&self.lines[line], span.end);
        for (next, number) in self.lines[line + 1..].iter().zip(line + 1..).take(LONGEST_STATEMENT) {
            if matches!(self.bytes[end - 1], b';' | b'{' | b'}') {
                break;
            }
            let span = self.span(number);
            if !span.is_empty() && next.depth <= first.depth && next.indent <= first.indent {
                break;
            }
            end = span.end;
        }
        let mut hasher = QuickHasher::default();
        hasher.write_u32(self.bytes[span.start].into());
        let kept = self.bytes[span.start..end].iter().filter(|byte| !matches!(byte, b',' | b'{' | b'}'));
        kept.for_each(|&byte| hasher.write_u32(byte.into()));
        Some(hasher.finish())
    }
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Code,
    /// Comments nest.
    Comment {
        depth: usize,
    },
    String,
    RawString {
        hashes: usize,
    },
}

/// An item whose `{` has not come yet.
struct Header<'a> {
    /// Empty for an `impl` of a type that has no name, such as a slice.
    name: &'a str,
    function: Option<usize>,
    depth: isize,
    /// While the type of an `impl` is being read: how many `<` are open.
    angles: Option<usize>,
}

/// An open brace.
struct Block<'a> {
    /// An index into the code's braces.
    pair: usize,
    indent: usize,
    /// Empty unless it is an item's.
    name: &'a str,
    function: Option<usize>,
}

#[derive(Default)]
struct Reader<'a> {
    code: Code,
    is_lenient: bool,
    has_stray_brace: bool,
    state: State,
    depth: isize,
    indent: usize,
    last_word: &'a str,
    header: Option<Header<'a>>,
    blocks: Vec<Block<'a>>,
}

impl<'a> Reader<'a> {
    fn read(lines: &'a [impl AsRef<str>], is_lenient: bool) -> Code {
        let mut reader = Self { is_lenient, ..Self::default() };
        reader.code.lines.reserve(lines.len());
        lines.iter().for_each(|line| reader.line(line.as_ref()));
        let is_closed = reader.state == State::Code && reader.blocks.is_empty() && reader.depth == 0;
        let is_whole = is_closed && !reader.has_stray_brace;
        Code { is_whole, ..reader.code }
    }

    fn line(&mut self, text: &'a str) {
        let text = text.trim_start_matches('\u{feff}');
        let mut rest = text.trim_ascii_start();
        self.indent = text.len() - rest.len();
        if self.is_lenient {
            self.state = State::Code;
        }
        let around = self.blocks.last().and_then(|block| block.function);
        let function = self.header.as_ref().and_then(|header| header.function).or(around);
        let line = Line { function, start: self.code.bytes.len(), indent: self.indent, depth: self.depth };
        self.code.lines.push(line);
        while !rest.is_empty() {
            let length = match self.state {
                State::Code => self.token(rest),
                State::Comment { depth } => self.comment(rest, depth),
                State::String | State::RawString { .. } => self.string(rest),
            };
            rest = &rest[length..];
        }
    }

    /// This and the two below take a piece from the start of `rest`, and give its length.
    fn token(&mut self, rest: &'a str) -> usize {
        let bytes = rest.as_bytes();
        let length = match bytes {
            [first, ..] if first.is_ascii_whitespace() => return 1,
            [b'/', b'/', ..] => return rest.len(),
            [b'/', b'*', ..] => {
                self.state = State::Comment { depth: 1 };
                return 2;
            }
            [first, ..] if is_in_word(*first) => self.word(rest),
            [b'\'', ..] => quoted_length(rest),
            [b'-', b'>', ..] => 2,
            _ => {
                self.punctuation(bytes[0]);
                1
            }
        };
        self.code.bytes.extend_from_slice(&bytes[..length]);
        length
    }

    fn comment(&mut self, rest: &str, depth: usize) -> usize {
        let Some(index) = rest.as_bytes().windows(2).position(|pair| pair == b"/*" || pair == b"*/") else {
            return rest.len();
        };
        let depth = if rest[index..].starts_with('/') { depth + 1 } else { depth - 1 };
        self.state = if depth == 0 { State::Code } else { State::Comment { depth } };
        index + 2
    }

    fn string(&mut self, rest: &str) -> usize {
        let (bytes, mut index) = (rest.trim_end_matches('\r').as_bytes(), 0);
        while index < bytes.len() {
            let hashes = match (self.state, bytes[index]) {
                (State::String, b'"') => Some(0),
                (State::RawString { hashes }, b'"') => {
                    Some(hashes).filter(|_| count_hashes(&bytes[index + 1..]) >= hashes)
                }
                _ => None,
            };
            if let Some(hashes) = hashes {
                self.state = State::Code;
                self.code.bytes.extend_from_slice(&bytes[..=index + hashes]);
                return index + hashes + 1;
            }
            index += if self.state == State::String && bytes[index] == b'\\' { 2 } else { 1 };
        }
        self.code.bytes.extend_from_slice(bytes);
        rest.len()
    }

    fn word(&mut self, rest: &'a str) -> usize {
        let length = rest.bytes().take_while(|&byte| is_in_word(byte)).count();
        let (word, after) = (&rest[..length], &rest.as_bytes()[length..]);
        if matches!(word, "r" | "br" | "cr") {
            let hashes = count_hashes(after);
            if after.get(hashes) == Some(&b'"') {
                self.state = State::RawString { hashes };
                return length + hashes + 1;
            } else if hashes == 1 {
                // The name of a raw identifier follows.
                return length + 1;
            }
        }
        match (std::mem::replace(&mut self.last_word, word), &mut self.header) {
            ("fn", _) => self.declare_function(word),
            ("mod" | "trait", _) => self.begin_header(word, None, None),
            (_, None) if word == "impl" => self.begin_header("", None, Some(0)),
            (_, Some(header)) if header.angles == Some(0) && header.depth == self.depth => match word {
                "where" => header.angles = None,
                "for" => header.name = "",
                _ => header.name = word,
            },
            _ => {}
        }
        length
    }

    fn begin_header(&mut self, name: &'a str, function: Option<usize>, angles: Option<usize>) {
        self.close_blocks_from(self.indent);
        self.header = Some(Header { name, function, depth: self.depth, angles });
    }

    fn declare_function(&mut self, name: &'a str) {
        let (function, line) = (Some(self.code.functions.len()), self.code.lines.len() - 1);
        self.begin_header(name, function, None);
        let mut path = String::new();
        for block in self.blocks.iter().filter(|block| !block.name.is_empty()) {
            path.extend([block.name, "::"]);
        }
        self.code.functions.push(Function { path: path + name, line });
        self.code.lines[line].function = function;
    }

    fn punctuation(&mut self, byte: u8) {
        self.last_word = "";
        if matches!(byte, b')' | b']' | b'}') {
            self.drop_trailing_comma();
        }
        let depth = self.depth;
        match (byte, self.header.as_mut().and_then(|header| header.angles.as_mut())) {
            (b'"', _) => self.state = State::String,
            (b'(' | b'[', _) => self.depth += 1,
            (b')' | b']', _) => self.depth -= 1,
            (b'<', Some(angles)) => *angles += 1,
            (b'>', Some(angles)) => *angles = angles.saturating_sub(1),
            (b';', _) => _ = self.header.take_if(|header| header.depth >= depth),
            (b'{', _) => self.open_block(),
            (b'}', _) => self.close_block(),
            _ => {}
        }
    }

    fn drop_trailing_comma(&mut self) {
        let Code { bytes, lines, .. } = &mut self.code;
        if bytes.pop_if(|last| *last == b',').is_some() {
            lines
                .iter_mut()
                .rev()
                .take_while(|line| line.start > bytes.len())
                .for_each(|line| line.start -= 1);
        }
    }

    fn open_block(&mut self) {
        let (depth, around) = (self.depth, self.blocks.last().and_then(|block| block.function));
        let header = self.header.take_if(|header| header.depth >= depth);
        let (name, function) = header.map_or(("", None), |header| (header.name, header.function));
        let pair = self.code.braces.len();
        self.blocks.push(Block { pair, indent: self.indent, name, function: function.or(around) });
        self.code.braces.push((self.code.bytes.len(), None));
    }

    fn close_block(&mut self) {
        let depth = self.depth;
        self.header.take_if(|header| header.depth >= depth);
        self.close_blocks_from(self.indent + 1);
        // A brace that is indented more than its block was typed before its partner.
        let (is_lenient, indent) = (self.is_lenient, self.indent);
        match self.blocks.pop_if(|block| !is_lenient || block.indent >= indent) {
            Some(block) => self.code.braces[block.pair].1 = Some(self.code.bytes.len()),
            None => self.has_stray_brace = true,
        }
    }

    /// In a file that is not whole, a block of an earlier line that is indented so much lacks its `}`.
    fn close_blocks_from(&mut self, indent: usize) {
        let line_start = self.code.lines.last().map_or(0, |line| line.start);
        let is_over =
            |block: &mut Block<'_>| block.indent >= indent && self.code.braces[block.pair].0 < line_start;
        while self.is_lenient && self.blocks.pop_if(is_over).is_some() {}
    }
}

fn count_hashes(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == b'#').count()
}

/// Of the character, lifetime or label that `text` starts with.
fn quoted_length(text: &str) -> usize {
    let mut characters = text.char_indices().skip(1);
    match (characters.next(), characters.next()) {
        (Some((_, '\\')), Some(_)) => {
            characters.find(|&(_, character)| character == '\'').map_or(1, |(index, _)| index + 1)
        }
        (Some(_), Some((index, '\''))) => index + 1,
        _ => 1 + text.bytes().skip(1).take_while(|&byte| is_in_word(byte)).count(),
    }
}

#[cfg(test)]
mod tests {
    use super::Code;

    fn owners(text: &str) -> Vec<String> {
        let code = Code::read(&text.lines().collect::<Vec<_>>());
        let path = |function: Option<usize>| function.map_or("-", |index| &code.functions[index].path).into();
        code.lines.iter().map(|line| path(line.function)).collect()
    }

    #[test]
    fn spaces_comments_and_trailing_commas_go_but_not_from_literals() {
        let text = r####"f(a /* b /* c */ */, "/* \" ,)", r##"" "#"##, '"', '\'', '🦀', &'a r#x, ) // d"####;
        let squeezed = r####"f(a,"/* \" ,)",r##"" "#"##,'"','\'','🦀',&'ar#x)"####;
        assert_eq!(String::from_utf8(Code::squeezed(text)).unwrap(), squeezed);
    }

    #[test]
    fn each_line_is_in_the_function_that_a_profile_would_name() {
        let text = "\
mod inner {
    impl<'a, F: Fn() -> u8> a::Show<u8> for &'a b::Parser<F> where F: Send {
        fn r#next(Pair { a, b }: Pair, call: fn(u8), _: [u8; 2])
        -> impl Sized {
            fn helper() {}
            \"} fn no() {\"
        }
    }
}
trait Step { fn declared(&self);
    fn given(&self) {} }
impl Step for [Item] { fn given(&self) {} }";
        let next = "inner::Parser::next";
        let helper = "inner::Parser::next::helper";
        assert_eq!(
            owners(text),
            ["-", "-", next, next, helper, next, next, "-", "-", "Step::declared", "Step::given", "given"]
        );
    }

    #[test]
    fn indentation_decides_in_a_file_that_is_not_whole() {
        for typed in ["if a {", "}", "let text = \"open", "/* open", "call(|| {", "r#\"", "'"] {
            let text = format!(
                "impl A {{\n  fn a() {{\n    {typed}\n    x();\n  }}\n  fn b() {{\n  }}\n}}\nfn c() {{}}"
            );
            assert_eq!(
                owners(&text),
                ["-", "A::a", "A::a", "A::a", "A::a", "A::b", "A::b", "-", "c"],
                "{typed}"
            );
        }
        assert_eq!(owners("fn new( {\nfn a() {\n  x();\nfn b() {}"), ["new", "a", "a", "b"]);
    }
}
