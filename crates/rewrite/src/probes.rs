//! The statements that are inserted. They name no prelude item, no method and none of the user's variables.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, Stmt};

use crate::arguments::Arguments;

pub struct Probes<'a> {
    pub arguments: &'a Arguments,
    pub is_async: bool,
    /// While the walk is inside a nest that may be fused: the first of that nest's slots.
    pub nest_start: Option<usize>,
}

/// The slot, in a nest, of the outermost loop's own row.
const OWN_SLOT: usize = 255;

/// Generated locals are hygienic, and a lint about one points at the start of the user's code beside it.
/// If they covered that code, an editor would take them for it, and show or go to the wrong thing.
pub fn hygienic(beside: Span) -> Span {
    let start = if proc_macro::is_available() { beside.unwrap().start().into() } else { beside };
    Span::mixed_site().located_at(start)
}

/// The row that a statement marks, and the place of that row's code, if it is [such a mark](Probes::begin).
pub fn marked_row(statement: &Stmt) -> Option<(usize, Span)> {
    let Stmt::Item(syn::Item::Verbatim(tokens)) = statement else { return None };
    let mark: syn::LitInt = syn::parse2(tokens.clone()).ok()?;
    Some((mark.base10_parse().ok()?, mark.span()))
}

pub fn statement(tokens: TokenStream) -> Stmt {
    Stmt::Item(syn::Item::Verbatim(tokens))
}

/// A block with generated braces.
pub fn block(stmts: Vec<Stmt>, beside: Span) -> Expr {
    let block = syn::Block { brace_token: syn::token::Brace(hygienic(beside)), stmts };
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

impl<'a> Probes<'a> {
    pub fn new(arguments: &'a Arguments, is_async: bool) -> Self {
        Self { arguments, is_async, nest_start: None }
    }

    /// The number by which a probe at this place knows a slot.
    fn slot(&self, slot: usize) -> usize {
        self.nest_start.map_or(slot, |first| slot.checked_sub(first).unwrap_or(OWN_SLOT))
    }

    /// What a probe is made of: its span, the path of the hidden module, and the handle of the body's rows.
    pub fn parts(&self, beside: Span) -> (Span, TokenStream, TokenStream) {
        let span = hygienic(beside);
        let private = self.arguments.private(span);
        let rows = match (self.nest_start, self.is_async) {
            (Some(_), _) => quote_spanned!(span=> &__timeit_nest),
            (None, true) => quote_spanned!(span=> #private::TaskRows),
            (None, false) => quote_spanned!(span=> __timeit_rows),
        };
        (span, private, rows)
    }

    /// Begins a function or closure, and ends it at the end of the scope. One that `computes` its value
    /// needs a slower probe there, or the optimiser would move that work past the probe.
    pub fn enter(&self, (site, hint): (TokenStream, usize), computes: bool, beside: Span) -> Stmt {
        let (span, private, rows) = self.parts(beside);
        let enter = quote_spanned!(span=> #private::enter::<#computes, _>(#site, #hint));
        statement(quote_spanned!(span=> let (#rows, __timeit_exit) = #enter;))
    }

    /// As [`enter`](Self::enter), for a function that has one slot and may be fused into its caller.
    pub fn enter_tiny(&self, (site, hint): (TokenStream, usize), beside: Span) -> Stmt {
        let (span, private, _) = self.parts(beside);
        statement(quote_spanned!(span=> let __timeit_exit = #private::enter_tiny(#site, #hint);))
    }

    /// Begins a row. In a nest this is only a mark, the row's number, until the nest is finished.
    pub fn begin(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let ((span, private, rows), slot) = (self.parts(beside), self.slot(slot));
        if self.nest_start.is_some() {
            return statement(syn::LitInt::new(&slot.to_string(), beside).into_token_stream());
        }
        statement(quote_spanned!(span=> #attributes #private::Body::at(#rows, #slot);))
    }

    /// Goes back to a row at the end of the scope, after its variables are dropped.
    pub fn hand_back(&self, slot: usize, beside: Span) -> Stmt {
        let ((span, private, rows), slot) = (self.parts(beside), self.slot(slot));
        statement(quote_spanned!(span=> let __timeit_back = #private::Ending::<_, false>(#rows, #slot);))
    }

    /// Begins a drop row at the end of the scope, before the variables so far are dropped.
    pub fn drop_guard(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let ((span, private, rows), slot) = (self.parts(beside), self.slot(slot));
        let guard = match self.nest_start {
            Some(_) => quote_spanned!(span=> #private::NestDrop::<_, #slot>(#rows)),
            None => quote_spanned!(span=> #private::Ending::<_, true>(#rows, #slot)),
        };
        statement(quote_spanned!(span=> #attributes let __timeit_drop = #guard;))
    }

    /// Moves the drop guard behind the variables declared since.
    pub fn move_drop_guard(&self, attributes: TokenStream, beside: Span) -> Stmt {
        statement(quote_spanned!(hygienic(beside)=> #attributes let __timeit_drop = __timeit_drop;))
    }
}
