//! The statements that are inserted. They name no prelude item, no method and none of the user's variables.

use std::ops::Range;

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote_spanned;
use syn::{Expr, Lifetime, Stmt};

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

pub fn statement(tokens: TokenStream) -> Stmt {
    Stmt::Item(syn::Item::Verbatim(tokens))
}

/// A block with generated braces.
pub fn block(label: Option<Lifetime>, stmts: Vec<Stmt>, beside: Span) -> Expr {
    let span = hygienic(beside);
    let label = label.map(|name| syn::Label { name, colon_token: syn::Token![:](span) });
    let block = syn::Block { brace_token: syn::token::Brace(span), stmts };
    Expr::Block(syn::ExprBlock { attrs: Vec::new(), label, block })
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
    fn parts(&self, beside: Span) -> (Span, TokenStream, TokenStream) {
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

    pub fn begin(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let ((span, private, rows), slot) = (self.parts(beside), self.slot(slot));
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
        let guard = quote_spanned!(span=> #private::Ending::<_, true>(#rows, #slot));
        statement(quote_spanned!(span=> #attributes let __timeit_drop = #guard;))
    }

    /// Moves the drop guard behind the variables declared since.
    pub fn move_drop_guard(&self, attributes: TokenStream, beside: Span) -> Stmt {
        statement(quote_spanned!(hygienic(beside)=> #attributes let __timeit_drop = __timeit_drop;))
    }

    /// Makes the guards of a nest. `own` is the slot of the loop's own row, and `inner` are those inside it.
    pub fn nest(&self, own: usize, inner: Range<usize>, counters: usize, table: &[u8], beside: Span) -> Stmt {
        let (span, private, rows) = self.parts(beside);
        let (first, slots, table) = (inner.start, inner.len(), Literal::byte_string(table));
        statement(quote_spanned!(span=>
            let __timeit_nest_exit = #private::NestExit::<#counters>::new(#rows, #own, #table);
            let __timeit_nest = #private::Nest::<#slots, #counters>::new(#rows, #first, &__timeit_nest_exit);
        ))
    }

    /// Changes one of a nest's counters, by the method of this name.
    pub fn count(&self, change: &str, counter: usize, beside: Span) -> Stmt {
        let (span, private, _) = self.parts(beside);
        let function = syn::Ident::new(change, span);
        statement(quote_spanned!(span=> #private::Nest::#function(&__timeit_nest, #counter);))
    }

    /// Ends a turn of a nest's outermost loop.
    pub fn end_turn(&self, beside: Span) -> Stmt {
        let (span, private, _) = self.parts(beside);
        statement(quote_spanned!(span=> if #private::Nest::is_probed(&__timeit_nest) {
            #private::Nest::lap(&__timeit_nest);
            continue;
        }))
    }
}
