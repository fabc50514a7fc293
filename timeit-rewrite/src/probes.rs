//! The statements that are inserted. They name no prelude item, no method and none of the user's variables.

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote_spanned;
use syn::{Expr, Stmt};

use crate::arguments::Arguments;

pub struct Probes<'a> {
    pub arguments: &'a Arguments,
    pub is_async: bool,
}

/// Generated locals are hygienic, and a lint about one points at the start of the user's code beside it.
/// If they covered that code, an editor would take them for it, and show or go to the wrong thing.
pub fn hygienic(beside: Span) -> Span {
    let start = if proc_macro::is_available() { beside.unwrap().start().into() } else { beside };
    Span::mixed_site().located_at(start)
}

pub fn statement(tokens: TokenStream) -> Stmt {
    Stmt::Item(syn::Item::Verbatim(tokens))
}

pub fn expression(tokens: TokenStream) -> Expr {
    Expr::Verbatim(tokens)
}

impl Probes<'_> {
    /// The hidden module, and the handle of the body's rows.
    fn paths(&self, span: Span) -> (TokenStream, TokenStream) {
        let core = self.arguments.core(span);
        let private = quote_spanned!(span=> #core::__private);
        let rows = if self.is_async {
            quote_spanned!(span=> #private::TaskRows)
        } else {
            quote_spanned!(span=> __timeit_rows)
        };
        (private, rows)
    }

    /// Begins a function or closure, and ends it at the end of the scope.
    pub fn enter(&self, (site, hint): (TokenStream, usize), beside: Span) -> Stmt {
        let (span, hint) = (hygienic(beside), Literal::usize_unsuffixed(hint));
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=> let (#rows, __timeit_exit) = #private::enter(#site, #hint);))
    }

    pub fn begin(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), Literal::usize_unsuffixed(slot));
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=> #attributes #private::Body::at(#rows, #slot);))
    }

    /// Goes back to a row at the end of the scope, after its variables are dropped.
    pub fn hand_back(&self, slot: usize, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), Literal::usize_unsuffixed(slot));
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=> let __timeit_back = #private::Ending::<_, false>(#rows, #slot);))
    }

    /// Begins a drop row at the end of the scope, before the variables so far are dropped.
    pub fn drop_guard(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), Literal::usize_unsuffixed(slot));
        let (private, rows) = self.paths(span);
        statement(
            quote_spanned!(span=> #attributes let __timeit_drop = #private::Ending::<_, true>(#rows, #slot);),
        )
    }

    /// Moves the drop guard behind the variables declared since.
    pub fn move_drop_guard(&self, attributes: TokenStream, beside: Span) -> Stmt {
        statement(quote_spanned!(hygienic(beside)=> #attributes let __timeit_drop = __timeit_drop;))
    }
}
