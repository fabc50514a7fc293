//! Lets syn read what only the editions before 2021 allow, by spelling it the present way.
//!
//! ```text
//! fn call(async: &Fn(), u8)   →   fn call(r#async: &dyn Fn(), _: u8)
//! ```
//!
//! Each inserted token has an empty span.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use syn::parse::Parse;

use crate::spans;

/// Parses code of any edition. The error is about the tokens as they were given.
pub fn parse_any_edition<T: Parse>(tokens: TokenStream) -> syn::Result<T> {
    syn::parse2(tokens.clone()).or_else(|error| parse_old(&tokens).ok_or(error))
}

pub fn parse_old<T: Parse>(tokens: &TokenStream) -> Option<T> {
    [false, true].into_iter().find_map(|is_2015| syn::parse2(modernized(tokens.clone(), is_2015)).ok())
}

pub fn is_inserted(token: &TokenTree) -> bool {
    let is_empty = |(start, end)| start == end;
    (is_word(token, &["dyn", "_"]) || is_punct(token, ':')) && is_empty(spans::bounds(token.span()))
}

/// Takes out each inserted `dyn`, so that the compiler warns as it did.
pub fn restored(tokens: TokenStream) -> TokenStream {
    let kept = tokens.into_iter().filter(|token| !(is_word(token, &["dyn"]) && is_inserted(token)));
    kept.map(|token| map_group(token, restored)).collect()
}

fn modernized(stream: TokenStream, is_2015: bool) -> TokenStream {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut modern: Vec<TokenTree> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..index], tokens.get(index + 1));
        let token = match token {
            // The arguments of a macro are not ours to read.
            TokenTree::Group(_) if is_macro_call(before) => token.clone(),
            TokenTree::Group(group) => {
                let is_list = group.delimiter() == Delimiter::Parenthesis;
                if let Some(start) = bare_trait_start(&modern).filter(|_| is_list) {
                    modern.insert(start, Ident::new("dyn", empty_at(&modern[start])).into());
                }
                let has_parameters = is_2015 && is_list && awaits_parameters(before);
                map_group(token.clone(), |inner| {
                    modernized(if has_parameters { named(inner) } else { inner }, is_2015)
                })
            }
            TokenTree::Ident(word) if is_2015 && is_later_keyword(token, next) => {
                Ident::new_raw(&word.to_string(), word.span()).into()
            }
            _ => token.clone(),
        };
        modern.push(token);
    }
    modern.into_iter().collect()
}

fn is_macro_call(before: &[TokenTree]) -> bool {
    matches!(before, [.., name @ TokenTree::Ident(_), bang]
        if is_punct(bang, '!') && !is_word(name, &["if", "while", "match", "return", "in"]))
}

fn is_later_keyword(token: &TokenTree, next: Option<&TokenTree>) -> bool {
    let begins_bound = |next: &TokenTree| match next {
        TokenTree::Ident(_) => !is_word(next, &["as", "in", "if", "else"]),
        _ => is_punct(next, '\''),
    };
    is_word(token, &["async", "await"])
        || is_word(token, &["try"]) && !next.is_some_and(|next| is_punct(next, '!'))
        || is_word(token, &["dyn"]) && !next.is_some_and(begins_bound)
}

/// If `tokens` end in the path of a closure trait that stands where a type does, and not a bound.
fn bare_trait_start(tokens: &[TokenTree]) -> Option<usize> {
    let (_, mut before) =
        tokens.split_last().filter(|(last, _)| is_word(last, &["Fn", "FnMut", "FnOnce"]))?;
    while let [rest @ .., first, second] = before
        && is_punct(first, ':')
        && is_punct(second, ':')
    {
        before = match rest {
            [rest @ .., module] if is_word(module, &["ops", "std", "core"]) => rest,
            _ => rest,
        };
    }
    if before.last().is_some_and(|last| is_punct(last, '>')) {
        before = &before[..before.iter().rposition(|token| is_word(token, &["for"]))?];
    }
    let is_type = match before {
        [] => true,
        [.., quote, _] if is_punct(quote, '\'') => true,
        [.., last] => {
            is_word(last, &["mut", "const", "for"]) || "<&=".chars().any(|sign| is_punct(last, sign))
        }
    };
    is_type.then_some(before.len())
}

/// Whether `tokens` end in `fn name`, with or without generics.
fn awaits_parameters(tokens: &[TokenTree]) -> bool {
    let mut depth = 0;
    for end in (1..=tokens.len()).rev() {
        if depth == 0 && !is_punct(&tokens[end - 1], '>') || is_punct(&tokens[end - 1], ';') {
            return matches!(&tokens[..end], [.., keyword, TokenTree::Ident(_)] if is_word(keyword, &["fn"]));
        }
        depth -= nesting(&tokens[..end]);
    }
    false
}

/// Gives a name to each parameter that is only a type.
fn named(parameters: TokenStream) -> TokenStream {
    let (tokens, mut depth, mut start): (Vec<_>, _, _) = (parameters.into_iter().collect(), 0, 0);
    let mut named = TokenStream::new();
    for end in 1..=tokens.len() {
        depth += nesting(&tokens[..end]);
        if end < tokens.len() && (depth > 0 || !is_punct(&tokens[end - 1], ',')) {
            continue;
        }
        let parameter = &tokens[std::mem::replace(&mut start, end)..end];
        let mut runs = parameter.chunk_by(|a, b| is_punct(a, ':') && is_punct(b, ':'));
        let has_name = runs.any(|run| is_punct(&run[0], ':') && run.len() % 2 == 1)
            || parameter.iter().any(|token| is_word(token, &["self"]) || is_punct(token, '.'));
        if !has_name {
            let (span, mut colon) = (empty_at(&parameter[0]), Punct::new(':', Spacing::Alone));
            colon.set_span(span);
            named.extend([TokenTree::from(Ident::new("_", span)), colon.into()]);
        }
        named.extend(parameter.iter().cloned());
    }
    named
}

/// How the last token changes the depth in angle brackets.
fn nesting(tokens: &[TokenTree]) -> isize {
    match tokens {
        [.., dash, last] if is_punct(dash, '-') && is_punct(last, '>') => 0,
        [.., last] => isize::from(is_punct(last, '<')) - isize::from(is_punct(last, '>')),
        [] => 0,
    }
}

fn empty_at(token: &TokenTree) -> Span {
    if proc_macro::is_available() { token.span().unwrap().start().into() } else { Span::call_site() }
}

pub fn map_group(token: TokenTree, change: impl FnOnce(TokenStream) -> TokenStream) -> TokenTree {
    let TokenTree::Group(old) = token else { return token };
    let mut group = Group::new(old.delimiter(), change(old.stream()));
    group.set_span(old.span());
    group.into()
}

fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(word) if words.iter().any(|wanted| word == wanted))
}

pub fn is_punct(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
