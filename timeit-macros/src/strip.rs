//! Leaves an item untimed. The compiler takes no attribute macro on a statement, so those must go.
//!
//! Tokens without a marker are returned as they came: taking a stream apart loses the invisible
//! groups around macro fragments.

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

const NAME: &str = "timeit_all";

/// The item without markers, and with a use of each path in the arguments, which would otherwise be unused.
pub fn untimed(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = markers(item);
    let keeper = uses_of_paths(arguments);
    if keeper.is_empty() {
        return item;
    }
    let mut tokens: Vec<TokenTree> = item.clone().into_iter().collect();
    let keeper =
        [code("const _: () ="), group(Delimiter::Brace, keeper, Span::call_site()).into(), code(";")];
    let is_function =
        tokens.iter().find_map(|token| word(token).filter(|word| ITEM_WORDS[..4].contains(&&**word)));
    match (is_function.as_deref(), tokens.pop()) {
        // Nothing may stand beside a method.
        (Some("fn"), Some(TokenTree::Group(body))) if body.delimiter() == Delimiter::Brace => {
            let inner: Vec<_> = body.stream().into_iter().collect();
            let attributes =
                inner.chunks(3).take_while(|next| is_punct(next.first(), '#') && is_punct(next.get(1), '!'));
            let (attributes, rest) = inner.split_at(inner.len().min(attributes.count() * 3));
            let rest = if attributes.is_empty() { body.stream() } else { rejoin(rest.to_vec()) };
            let stream = std::iter::once(attributes.iter().cloned().collect()).chain(keeper).chain([rest]);
            tokens.push(group(Delimiter::Brace, stream.collect(), body.span()));
            rejoin(tokens)
        }
        (Some("fn"), _) => item,
        _ => std::iter::once(item).chain(keeper).collect(),
    }
}

fn uses_of_paths(arguments: TokenStream) -> TokenStream {
    let tokens: Vec<_> = arguments.into_iter().collect();
    let used = |argument: &[TokenTree]| {
        let [name, _, path @ ..] = argument else { return None };
        let end = match word(name)?.as_str() {
            "timer" => ";",
            "crate" => "::reset;",
            _ => return None,
        };
        // A `$path` fragment cannot be continued until it is opened.
        let path = path.iter().map(|token| match token {
            TokenTree::Group(fragment) => fragment.stream(),
            _ => token.clone().into(),
        });
        Some([code("let _ = &"), path.collect(), code(end)])
    };
    tokens.split(|token| is_punct(Some(token), ',')).filter_map(used).flatten().collect()
}

/// Without the attribute on statements. An item that has it is left for its own expansion.
pub fn markers(tokens: TokenStream) -> TokenStream {
    stripped(tokens.clone()).unwrap_or(tokens)
}

fn stripped(stream: TokenStream) -> Option<TokenStream> {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let (mut kept, mut changed, mut index) = (Vec::new(), false, 0);
    while let Some(token) = tokens.get(index) {
        index += 1;
        match (token, tokens.get(index)) {
            (TokenTree::Punct(hash), Some(TokenTree::Group(attribute)))
                if *hash == '#' && is_marker(attribute) =>
            {
                let rest = &tokens[index + 1..];
                let end = index + 1 + if starts_item(rest) { item_length(rest) } else { 0 };
                if end > index + 1 {
                    kept.extend_from_slice(&tokens[index - 1..end]);
                } else {
                    changed = true;
                }
                index = end;
            }
            (TokenTree::Group(old), _) => kept.push(stripped(old.stream()).map_or_else(
                || token.clone(),
                |stream| {
                    changed = true;
                    group(old.delimiter(), stream, old.span())
                },
            )),
            _ => kept.push(token.clone()),
        }
    }
    changed.then(|| rejoin(kept))
}

/// Whether this is `[timeit_all(…)]` by any path, or a `cfg_attr` of that alone.
fn is_marker(attribute: &Group) -> bool {
    let names_us = |meta: &[TokenTree]| {
        let mut path = meta.iter().take_while(|token| word(token).is_some() || is_punct(Some(token), ':'));
        path.any(|token| word(token).as_deref() == Some(NAME))
    };
    match &attribute.stream().into_iter().collect::<Vec<_>>()[..] {
        _ if attribute.delimiter() != Delimiter::Bracket => false,
        [name, TokenTree::Group(list)] if word(name).as_deref() == Some("cfg_attr") => {
            let list: Vec<_> = list.stream().into_iter().collect();
            let mut metas =
                list.split(|token| is_punct(Some(token), ',')).skip(1).filter(|meta| !meta.is_empty());
            metas.next().is_some_and(names_us) && metas.next().is_none()
        }
        meta => names_us(meta),
    }
}

const ITEM_WORDS: [&str; 11] =
    ["fn", "impl", "trait", "mod", "pub", "extern", "struct", "enum", "static", "type", "use"];

fn starts_item(tokens: &[TokenTree]) -> bool {
    match tokens {
        [hash, _, rest @ ..] if is_punct(Some(hash), '#') => starts_item(rest),
        [TokenTree::Group(fragment), rest @ ..] if fragment.delimiter() == Delimiter::None => {
            let inner: Vec<_> = fragment.stream().into_iter().collect();
            starts_item(if inner.is_empty() { rest } else { &inner })
        }
        [TokenTree::Ident(first), rest @ ..] => match first.to_string().as_str() {
            "async" | "unsafe" | "const" | "default" => starts_item(rest),
            first => ITEM_WORDS.contains(&first),
        },
        // In the definition of a macro, anything may follow.
        _ => is_punct(tokens.first(), '$'),
    }
}

fn item_length(tokens: &[TokenTree]) -> usize {
    let is_end = |token: &TokenTree| match token {
        TokenTree::Group(body) => body.delimiter() == Delimiter::Brace,
        _ => is_punct(Some(token), ';'),
    };
    tokens.iter().position(is_end).map_or(tokens.len(), |end| end + 1)
}

/// A stream again, with parentheses around fragments that an operator could split: `$e * 2`.
fn rejoin(tokens: Vec<TokenTree>) -> TokenStream {
    let binds = |token: Option<&TokenTree>, operators: &str| operators.chars().any(|c| is_punct(token, c));
    let protected = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Group(fragment) if fragment.delimiter() == Delimiter::None => {
            let inner: Vec<_> = fragment.stream().into_iter().collect();
            let (before, after) = (tokens[..index].last(), tokens.get(index + 1));
            let is_operand = binds(before, "*/%+-&^!")
                || binds(after, "*/%+-&^.?")
                || after.and_then(word).as_deref() == Some("as");
            let is_statement = starts_item(&inner) || inner.first().and_then(word).as_deref() == Some("let");
            let is_path = inner.iter().all(|token| word(token).is_some() || binds(Some(token), ":'"));
            if is_operand && inner.len() > 1 && !is_statement && !is_path {
                return group(
                    Delimiter::Parenthesis,
                    fragment.stream(),
                    Span::mixed_site().located_at(fragment.span()),
                );
            }
            token.clone()
        }
        _ => token.clone(),
    };
    tokens.iter().enumerate().map(protected).collect()
}

fn group(delimiter: Delimiter, stream: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group.into()
}

fn code(text: &str) -> TokenStream {
    text.parse().unwrap_or_default()
}

fn word(token: &TokenTree) -> Option<String> {
    matches!(token, TokenTree::Ident(_)).then(|| token.to_string())
}

fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if *punct == character)
}
