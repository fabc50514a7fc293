//! The statements that are inserted. They name no prelude item, no method and none of the user's variables.

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote_spanned;
use syn::{Expr, Stmt};

use crate::arguments::Arguments;

pub struct Probes<'a> {
    pub arguments: &'a Arguments,
    pub is_async: bool,
    /// Inside a nest that may be fused: the first of its slots.
    nest: Option<usize>,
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

pub fn expression(tokens: TokenStream) -> Expr {
    Expr::Verbatim(tokens)
}

impl<'a> Probes<'a> {
    pub fn new(arguments: &'a Arguments, is_async: bool) -> Self {
        Self { arguments, is_async, nest: None }
    }

    /// Makes the probes from now on those of the nest with this first slot, or else of the body.
    pub fn set_nest(&mut self, first: Option<usize>) {
        self.nest = first;
    }

    fn slot(&self, slot: usize) -> Literal {
        Literal::usize_unsuffixed(self.nest.map_or(slot, |first| slot.checked_sub(first).unwrap_or(OWN_SLOT)))
    }

    /// The hidden module, and the handle of the body's rows.
    fn paths(&self, span: Span) -> (TokenStream, TokenStream) {
        let core = self.arguments.core(span);
        let private = quote_spanned!(span=> #core::__private);
        let rows = if self.nest.is_some() {
            quote_spanned!(span=> &__timeit_nest)
        } else if self.is_async {
            quote_spanned!(span=> #private::TaskRows)
        } else {
            quote_spanned!(span=> __timeit_rows)
        };
        (private, rows)
    }

    /// Begins a function or closure, and ends it at the end of the scope. One that `computes` its value
    /// needs a slower probe there.
    pub fn enter(&self, (site, hint): (TokenStream, usize), computes: bool, beside: Span) -> Stmt {
        let (span, hint) = (hygienic(beside), Literal::usize_unsuffixed(hint));
        let (private, rows) = self.paths(span);
        statement(
            quote_spanned!(span=> let (#rows, __timeit_exit) = #private::enter::<#computes, _>(#site, #hint);),
        )
    }

    /// As [`enter`](Self::enter), for a function that has one slot and may be fused into its caller.
    pub fn enter_tiny(&self, (site, hint): (TokenStream, usize), beside: Span) -> Stmt {
        let (span, hint) = (hygienic(beside), Literal::usize_unsuffixed(hint));
        let (private, _) = self.paths(span);
        statement(quote_spanned!(span=> let __timeit_exit = #private::enter_tiny(#site, #hint);))
    }

    pub fn begin(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), self.slot(slot));
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=> #attributes #private::Body::at(#rows, #slot);))
    }

    /// Goes back to a row at the end of the scope, after its variables are dropped.
    pub fn hand_back(&self, slot: usize, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), self.slot(slot));
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=> let __timeit_back = #private::Ending::<_, false>(#rows, #slot);))
    }

    /// Begins a drop row at the end of the scope, before the variables so far are dropped.
    pub fn drop_guard(&self, slot: usize, attributes: TokenStream, beside: Span) -> Stmt {
        let (span, slot) = (hygienic(beside), self.slot(slot));
        let (private, rows) = self.paths(span);
        statement(
            quote_spanned!(span=> #attributes let __timeit_drop = #private::Ending::<_, true>(#rows, #slot);),
        )
    }

    /// Makes the guards of a nest: the loop's own slot and the first inside it, then how many slots and counters it has.
    pub fn nest(
        &self,
        (own, first): (usize, usize),
        (slots, counters): (usize, usize),
        table: &[u8],
        beside: Span,
    ) -> Stmt {
        let (span, table) = (hygienic(beside), Literal::byte_string(table));
        let [own, first, slots, counters] = [own, first, slots, counters].map(Literal::usize_unsuffixed);
        let (private, rows) = self.paths(span);
        statement(quote_spanned!(span=>
            let __timeit_nest_exit = #private::NestExit::<#counters>::new(#rows, #own, #table);
            let __timeit_nest = #private::Nest::<#slots, #counters>::new(#rows, #first, &__timeit_nest_exit);
        ))
    }

    /// Changes one of a nest's counters, by the method of this name.
    pub fn count(&self, change: &str, counter: usize, beside: Span) -> Stmt {
        let (span, counter) = (hygienic(beside), Literal::usize_unsuffixed(counter));
        let (private, _) = self.paths(span);
        let function = syn::Ident::new(change, span);
        statement(quote_spanned!(span=> #private::Nest::#function(&__timeit_nest, #counter);))
    }

    /// Ends a turn of a nest's outermost loop.
    pub fn lap(&self, beside: Span) -> Stmt {
        let span = hygienic(beside);
        let (private, _) = self.paths(span);
        statement(quote_spanned!(span=> if #private::Nest::is_probed(&__timeit_nest) {
            #private::Nest::lap(&__timeit_nest);
            continue;
        }))
    }

    /// Moves the drop guard behind the variables declared since.
    pub fn move_drop_guard(&self, attributes: TokenStream, beside: Span) -> Stmt {
        statement(quote_spanned!(hygienic(beside)=> #attributes let __timeit_drop = __timeit_drop;))
    }
}
