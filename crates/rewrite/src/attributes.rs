//! Reads the user's attributes: ours, and those that a probe must share with its statement.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{AttrStyle, Attribute, Expr, Meta, Token};

use crate::editions::is_punct;

pub const NAME: &str = "timeit_all";

pub fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

/// Whether this is our attribute, or a `cfg_attr` that may become it.
pub fn is_ours(attribute: &Attribute) -> bool {
    is_named(attribute, NAME)
        || is_named(attribute, "cfg_attr") && mentions(attribute.to_token_stream(), &[NAME])
}

pub fn is_naked(attribute: &Attribute) -> bool {
    ["naked", "unsafe", "cfg_attr"].iter().any(|name| is_named(attribute, name))
        && mentions(attribute.to_token_stream(), &["naked"])
}

/// Whether this is like `#[rustversion::attr(since(1.83), const)]`.
pub fn may_add_const(attribute: &Attribute) -> bool {
    let has = |word| mentions(attribute.to_token_stream(), &[word]);
    (is_named(attribute, "attr") || is_named(attribute, "cfg_attr") && has("attr")) && has("const")
}

pub fn mentions(tokens: TokenStream, words: &[&str]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => words.contains(&word.to_string().as_str()),
        TokenTree::Group(group) => mentions(group.stream(), words),
        _ => false,
    })
}

/// The outer attributes that `keep` accepts, also from within `cfg_attr`.
pub fn only(attributes: &[Attribute], keep: &dyn Fn(&Meta) -> bool) -> TokenStream {
    fn filter(meta: &Meta, keep: &dyn Fn(&Meta) -> bool) -> Option<TokenStream> {
        let (Meta::List(list), true) = (meta, meta.path().is_ident("cfg_attr")) else {
            return keep(meta).then(|| meta.to_token_stream());
        };
        let mut tokens = list.tokens.clone().into_iter();
        let condition: TokenStream = tokens.by_ref().take_while(|token| !is_punct(token, ',')).collect();
        let metas =
            syn::parse::Parser::parse2(Punctuated::<Meta, Token![,]>::parse_terminated, tokens.collect())
                .ok()?;
        let kept: Vec<_> = metas.iter().filter_map(|meta| filter(meta, keep)).collect();
        (!kept.is_empty()).then(|| quote!(cfg_attr(#condition, #(#kept),*)))
    }
    let outer = attributes.iter().filter(|attribute| matches!(attribute.style, AttrStyle::Outer));
    let kept = outer.filter_map(|attribute| filter(&attribute.meta, keep));
    quote!(#(#[#kept])*)
}

pub fn conditions(attributes: &[Attribute]) -> TokenStream {
    only(attributes, &|meta| meta.path().is_ident("cfg"))
}

/// The attributes that set `level` for unreachable code. A probe needs them too, as it precedes its statement.
pub fn for_unreachable(attributes: &[Attribute], level: &str) -> TokenStream {
    only(attributes, &|meta| {
        meta.path().is_ident(level)
            && mentions(meta.to_token_stream(), &["unreachable_code", "unused", "warnings"])
    })
}

/// Splits a statement's tokens into its attributes and the rest. In the syntax tree they may be
/// anywhere down its leftmost operand.
pub fn split_off(statement: TokenStream) -> (Vec<Attribute>, TokenStream) {
    let mut tokens = statement.into_iter().peekable();
    let mut found = TokenStream::new();
    while let Some(hash) = tokens.next_if(|token| is_punct(token, '#')) {
        found.extend(std::iter::once(hash).chain(tokens.next()));
    }
    (syn::parse::Parser::parse2(Attribute::parse_outer, found).unwrap_or_default(), tokens.collect())
}

/// The expression inside invisible groups.
pub fn ungrouped(mut expression: &Expr) -> &Expr {
    while let Expr::Group(group) = expression {
        expression = &group.expr;
    }
    expression
}
