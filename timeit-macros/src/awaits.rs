//! Finds an `.await` in the expression of a `timeit!`, whose section would stay open while suspended.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

const MESSAGE: &str =
    "`timeit!` cannot span an `.await`; time the future with `timeit_core::timed(label, future).await`";

pub fn forbid(expression: TokenStream) -> TokenStream {
    let Some(span) = first_await(expression) else { return TokenStream::new() };
    let message = TokenTree::from(Literal::string(MESSAGE));
    let tokens: [TokenTree; 3] = [
        Ident::new("compile_error", span).into(),
        Punct::new('!', Spacing::Alone).into(),
        Group::new(Delimiter::Brace, message.into()).into(),
    ];
    let spanned = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(spanned).collect()
}

fn first_await(tokens: TokenStream) -> Option<Span> {
    let mut after_dot = false;
    // What follows `async` awaits in a future of its own: up to a block's end, or a closure's.
    let mut in_async = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(word) if word.to_string() == "async" => in_async = true,
            TokenTree::Group(group) if in_async => in_async = group.delimiter() != Delimiter::Brace,
            _ if in_async => {}
            TokenTree::Ident(word) if after_dot && word.to_string() == "await" => return Some(word.span()),
            TokenTree::Group(group) => {
                if let Some(span) = first_await(group.stream()) {
                    return Some(span);
                }
            }
            _ => {}
        }
        after_dot = matches!(&token, TokenTree::Punct(punct) if *punct == '.');
    }
    None
}
