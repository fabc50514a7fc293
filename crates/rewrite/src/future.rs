//! Puts an async body in a `Timed`, which resumes its row at each poll.
//!
//! ```text
//! async fn f(self, mut a: A, (b, _): B) -> R {     async fn f(self, a: A, arg: B) -> R {
//!     body                                             let output = Output::new();
//! }                                                    if false { return value(output); }
//!                                                      task(&SITE, async move {
//!                                                          if false { return value(output); }
//!                                                          let _ = &self;
//!                                                          let mut a = a;
//!                                                          let mut arg = arg;
//!                                                          let (b, _) = arg;
//!                                                          { body }
//!                                                      }).await
//!                                                  }
//! ```
//!
//! The inner future owns every parameter and drops them in the usual order. `output` gives it the
//! return type, even an `impl Trait`, so that `?` and coercions work as before.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, ExprClosure, FnArg, Pat, ReturnType, Signature, Type};

use crate::arguments::Arguments;
use crate::fragments::Protector;
use crate::probes::{self, hygienic};
use crate::{attributes, bindings};

pub fn wrap_block(block: &mut Expr, site: TokenStream, arguments: &Arguments) {
    let Expr::Async(inner) = block else { return };
    let span = hygienic(inner.async_token.span);
    let outer: Vec<_> =
        inner.attrs.extract_if(.., |attribute| matches!(attribute.style, syn::AttrStyle::Outer)).collect();
    let private = arguments.private(span);
    Protector.visit_expr_mut(block);
    *block = Expr::Verbatim(quote_spanned!(span=> #(#outer)* #private::task(#site, #block)));
}

pub fn wrap_function(signature: &mut Signature, block: &mut Block, site: TokenStream, arguments: &Arguments) {
    let span = hygienic(block.brace_token.span.join());
    let rebind = |(index, parameter): (usize, &mut FnArg)| match parameter {
        FnArg::Receiver(receiver) if bindings::is_borrowed(receiver) => TokenStream::new(),
        FnArg::Receiver(syn::Receiver { attrs, self_token, .. }) => {
            let conditions = attributes::conditions(attrs);
            quote_spanned!(span=> #conditions let _ = &#self_token;)
        }
        FnArg::Typed(typed) => rebind(&mut typed.attrs, &mut typed.pat, index, span),
    };
    let rebindings: TokenStream = signature.inputs.iter_mut().enumerate().map(rebind).collect();
    let future = quote_spanned!(span=> async move);
    wrap(block, future, rebindings, &signature.output, site, arguments);
}

/// The inner future borrows what the closure captures, so that the closure can still lend it.
pub fn wrap_closure(closure: &mut ExprClosure, site: TokenStream, arguments: &Arguments) {
    let span = hygienic(closure.inputs_begin.span);
    let rebind = |(index, input): (usize, &mut Pat)| match input {
        Pat::Type(typed) => rebind(&mut typed.attrs, &mut typed.pat, index, span),
        Pat::Ident(binding) if !binding.attrs.is_empty() => TokenStream::new(),
        _ => rebind(&mut Vec::new(), input, index, span),
    };
    let rebindings: TokenStream = closure.inputs.iter_mut().enumerate().map(rebind).collect();
    let mut body = &mut *closure.body;
    while let Expr::Group(group) = body {
        body = &mut group.expr;
    }
    if let Expr::Block(body) = body {
        // The user's keyword keeps the user's edition, which decides what is captured.
        let future = closure.asyncness.to_token_stream();
        wrap(&mut body.block, future, rebindings, &closure.output, site, arguments);
    }
}

/// Leaves a plain name as the parameter, and returns the statements that bind its pattern.
fn rebind(attributes: &mut Vec<Attribute>, pattern: &mut Pat, index: usize, span: Span) -> TokenStream {
    let conditions = attributes::conditions(attributes);
    let is_lint = |meta: &syn::Meta| {
        ["allow", "expect", "warn", "deny", "forbid"].iter().any(|level| meta.path().is_ident(level))
    };
    let lints = attributes::only(attributes, &is_lint);
    attributes.retain(|attribute| !attribute.path().is_ident("expect"));
    if let Pat::Ident(binding @ syn::PatIdent { by_ref: None, subpat: None, .. }) = pattern {
        let (mutability, name) = (binding.mutability.take(), &binding.ident);
        return quote_spanned!(span=> #conditions #lints let #mutability #name = #name;);
    }
    let name = format_ident!("__timeit_argument_{index}", span = span);
    let pattern = std::mem::replace(pattern, Pat::Verbatim(quote!(#name)));
    let destructure = (!matches!(pattern, Pat::Wild(_)))
        .then(|| quote_spanned!(span=> #conditions #lints let #pattern = #name;));
    quote_spanned!(span=> #conditions let mut #name = #name; #destructure)
}

fn wrap(
    block: &mut Block,
    future: TokenStream,
    rebindings: TokenStream,
    output: &ReturnType,
    site: TokenStream,
    arguments: &Arguments,
) {
    let span = hygienic(block.brace_token.span.join());
    let private = arguments.private(span);
    let never_returns = matches!(output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    let declare =
        (!never_returns).then(|| quote_spanned!(span=> let __timeit_output = #private::Output::new();));
    let hint = (!never_returns)
        .then(|| quote_spanned!(span=> if false { return #private::Output::value(__timeit_output); }));
    // With a second statement, the braces are never reported as needless.
    block.stmts.insert(0, probes::statement(quote_spanned!(span=> let () = ();)));
    Protector.visit_block_mut(block);
    // The future's braces have this crate's edition, so the tail's temporaries go before the parameters.
    let body = quote_spanned!(span=> #declare #hint #private::task(#site, #future { #hint #rebindings #block }).await);
    block.stmts = vec![probes::statement(body)];
}
