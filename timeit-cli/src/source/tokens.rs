//! Reads a file's tokens: where an attribute can go without moving any code, and how far its paths reach.

use std::ops::Range;

use proc_macro2::{Span, TokenStream, TokenTree};

pub struct Tokens<'a> {
    text: &'a str,
    /// The length of the byte order mark and `#!` line, which spans do not count.
    start: usize,
    /// In order. The tokens of a doc comment all have the comment's range.
    ranges: Vec<Range<usize>>,
    /// The most `..` in one string.
    pub climb: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> syn::Result<(Self, TokenStream)> {
        let mut code = text.strip_prefix('\u{feff}').unwrap_or(text);
        if code.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('[')) {
            code = &code[code.find('\n').unwrap_or(code.len())..];
        }
        let stream: TokenStream = code.parse()?;
        let mut tokens = Self { text, start: text.len() - code.len(), ranges: Vec::new(), climb: 0 };
        tokens.add(stream.clone());
        tokens.ranges.sort_by_key(|range| (range.end, std::cmp::Reverse(range.start)));
        Ok((tokens, stream))
    }

    fn add(&mut self, stream: TokenStream) {
        for token in stream {
            if let TokenTree::Group(group) = &token {
                self.ranges.extend([self.range(group.span_open()), self.range(group.span_close())]);
                self.add(group.stream());
                continue;
            }
            self.ranges.push(self.range(token.span()));
            if let TokenTree::Literal(literal) = token
                && let syn::Lit::Str(string) = syn::Lit::new(literal)
            {
                let steps = string.value().split(['/', '\\']).filter(|part| *part == "..").count();
                self.climb = self.climb.max(steps);
            }
        }
    }

    /// In the file's bytes.
    pub fn range(&self, span: Span) -> Range<usize> {
        let range = span.byte_range();
        self.start + range.start..self.start + range.end
    }

    /// The earliest place after the token before `item`. That is nearly always on an earlier line,
    /// so the item's columns stay as they are.
    pub fn place_before(&self, item: Span) -> usize {
        let start = self.range(item).start;
        let earlier = &self.ranges[..self.ranges.partition_point(|range| range.end <= start)];
        let next_line =
            |from: usize| self.text[from..start].find('\n').map_or(start, |index| from + index + 1);
        match earlier.last() {
            Some(comment) if self.text[comment.start..].starts_with("//") => next_line(comment.end),
            Some(token) => token.end,
            None if self.text[..self.start].contains("#!") => next_line(self.start),
            None => self.start,
        }
    }
}

/// The first use of `word`, at any depth.
pub fn find_word(stream: TokenStream, word: &str) -> Option<Span> {
    stream.into_iter().find_map(|token| match token {
        TokenTree::Ident(ident) if ident == word => Some(ident.span()),
        TokenTree::Group(group) => find_word(group.stream(), word),
        _ => None,
    })
}
