//! A row's text: the source as written, on one line.
//!
//! Stable Rust cannot join spans, so the text is put together from each token's own source text
//! and the gaps between them.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;

use crate::source::{Position, SourceFile};
use crate::spans::{self, Point};

/// Only a label that was joined from several lines is cut.
const WIDTH: usize = 120;

pub struct Label {
    pub text: String,
    pub at: Position,
    pub span: Span,
    /// The last token of the row, which the text may stop short of.
    pub last: Span,
}

impl Label {
    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), at: Position::start(span), span, last: span }
    }

    pub fn of(tokens: TokenStream) -> Self {
        let tokens = ungrouped(tokens);
        let span = tokens.first().map_or_else(Span::call_site, TokenTree::span);
        let mut joiner = Joiner::default();
        joiner.add_all(&tokens);
        if let (true, Some((end, _))) = (joiner.spans_lines, joiner.text.char_indices().nth(WIDTH)) {
            joiner.text.replace_range(end.., "…");
        }
        Self::new(joiner.text, span).through(tokens.last().map_or(span, TokenTree::span))
    }

    pub fn through(self, last: Span) -> Self {
        Self { last, ..self }
    }

    pub fn through_last(self, tokens: TokenStream) -> Self {
        let last = tokens.into_iter().last().map_or(self.last, |token| token.span());
        self.through(last)
    }
}

/// A statement that is one macro fragment is shown as it was passed.
fn ungrouped(tokens: TokenStream) -> Vec<TokenTree> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    match &tokens[..] {
        [TokenTree::Group(fragment), rest @ ..]
            if fragment.delimiter() == Delimiter::None
                && rest.iter().all(|token| token.to_string() == ";") =>
        {
            ungrouped(fragment.stream()).into_iter().chain(rest.iter().cloned()).collect()
        }
        _ => tokens,
    }
}

/// Whether another macro made these tokens up, so that the source has no such statement.
pub fn is_generated(tokens: TokenStream) -> bool {
    let tokens = ungrouped(tokens);
    let sample = &tokens[..tokens.len().min(8)];
    sample.iter().filter(|token| written(token).is_some()).count() * 3 < sample.len() * 2
}

pub fn is_on_one_line(span: Span) -> bool {
    let (start, end) = spans::bounds(span);
    start.0 == end.0
}

/// The token's text, if the source has it at the token's span.
fn written(token: &TokenTree) -> Option<String> {
    let text = token.span().source_text()?;
    let matches = match token {
        TokenTree::Group(group) => text.starts_with(delimiters(group).0),
        // `async_trait` renames `self`.
        TokenTree::Ident(word) => *word == text || word.unraw() == text || text == "self" && word == "__self",
        TokenTree::Literal(literal) => literal.to_string().lines().eq(text.lines()),
        TokenTree::Punct(punct) => {
            let is_operator = text.len() <= 3 && text.contains(punct.as_char());
            return (is_operator || punct.as_char() == '\'').then(|| punct.to_string());
        }
    };
    matches.then_some(text)
}

fn delimiters(group: &Group) -> (&'static str, &'static str) {
    match group.delimiter() {
        Delimiter::Parenthesis => ("(", ")"),
        Delimiter::Bracket => ("[", "]"),
        Delimiter::Brace => ("{", "}"),
        Delimiter::None => ("$", ""),
    }
}

#[derive(Default)]
struct Joiner {
    text: String,
    /// The last token, and where it ended.
    end: Option<(Span, Point)>,
    spans_lines: bool,
}

impl Joiner {
    fn add_all(&mut self, tokens: &[TokenTree]) {
        for token in tokens.iter().filter(|token| !crate::editions::is_inserted(token)) {
            if self.spans_lines && self.text.len() > 4 * WIDTH {
                return;
            }
            self.add(token);
        }
    }

    fn add(&mut self, token: &TokenTree) {
        let (start, end) = spans::bounds(token.span());
        match (token, written(token)) {
            (_, Some(text)) if start.0 == end.0 => self.push(&text, token.span(), start),
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::Brace => {
                self.push("{ … }", token.span(), start)
            }
            (TokenTree::Group(group), _) => {
                let (open, close) = delimiters(group);
                if group.delimiter() != Delimiter::None {
                    self.push(open, token.span(), start);
                    self.end = None;
                }
                self.add_all(&group.stream().into_iter().collect::<Vec<_>>());
                self.text.truncate(self.text.trim_end_matches(',').len());
                self.text += close;
            }
            _ => {
                let text = token.to_string();
                let first =
                    text.split_once('\n').map_or(text.clone(), |(first, _)| format!("{}…", first.trim_end()));
                self.push(&first, token.span(), start);
            }
        }
        self.spans_lines |= start.0 != end.0;
        self.end = Some((token.span(), end));
    }

    fn push(&mut self, text: &str, span: Span, (line, column): Point) {
        match self.end {
            None => {}
            Some((earlier, (end_line, end))) if end_line == line && end <= column => {
                self.text += &gap(earlier, span, line, end..column)
            }
            Some((_, (end_line, _))) => {
                self.spans_lines |= end_line != line;
                let is_call = text.starts_with(['(', '['])
                    && self.text.ends_with(|c: char| c.is_alphanumeric() || "_!".contains(c));
                let is_attached = text.starts_with(['.', ',', ';', '?', ':'])
                    || self.text.ends_with(['.', '\''])
                    || self.text.ends_with("::");
                if !is_call && !is_attached {
                    self.text.push(' ');
                }
            }
        }
        self.text += text;
    }
}

/// The spaces and comments between two tokens on a line.
fn gap(earlier: Span, span: Span, line: usize, columns: std::ops::Range<usize>) -> String {
    if columns.len() < 2 {
        return " ".repeat(columns.len());
    }
    let gap: String = if let Some(rest) = spans::text_after(earlier, span) {
        rest.chars().take(columns.len()).collect()
    } else {
        let file = SourceFile::of(span);
        let characters = file.lines.get(line.wrapping_sub(1)).into_iter().flat_map(|line| line.chars());
        characters.skip(columns.start.saturating_sub(1)).take(columns.len()).collect()
    };
    let is_comment = gap.trim().starts_with("/*") && gap.trim().ends_with("*/");
    if is_comment || !gap.is_empty() && gap.trim().is_empty() { gap } else { " ".into() }
}
