//! Times one function or method.

use quote::{ToTokens, quote};
use syn::{Attribute, Block, Expr, FnArg, Pat, Signature};

use crate::arguments::Arguments;
use crate::bindings::Bindings;
use crate::body::Body;
use crate::collected::Collected;
use crate::label::{self, Label};
use crate::probes::Probes;
use crate::site::{Kind, STATIC_NAME, Site};
use crate::{arithmetic, attributes, future};

pub struct Function<'a> {
    pub attributes: &'a mut Vec<Attribute>,
    pub signature: &'a mut Signature,
    pub block: &'a mut Block,
}

impl Function<'_> {
    pub fn time(self, arguments: &Arguments, collected: &mut Collected) {
        let Self { attributes, signature, block } = self;
        let is_timed = attributes::mentions(block.to_token_stream(), &[STATIC_NAME]);
        if is_timed || signature.constness.is_some() || attributes.iter().any(attributes::is_naked) {
            return;
        }
        // Another attribute has to see the function first, so this one moves to the end of the list.
        let may_turn_const = attributes.iter().any(attributes::may_add_const);
        if may_turn_const || signature.asyncness.is_some() && logs_patterns(attributes, signature) {
            let later = Arguments { is_inherited: may_turn_const, ..arguments.clone() };
            return attributes.push(later.to_attribute());
        }
        let (label, brace) = (label(signature, arguments), block.brace_token.span.join());
        let mut moved = moved_body(block);
        let probes = Probes::new(arguments, signature.asyncness.is_some() || moved.is_some());
        let (site, bindings) =
            (Site::new(Kind::Function, label, None), Bindings::of_parameters(&signature.inputs));
        let mut body = Body::new(site, probes, bindings, arguments.depth.unwrap_or(u32::MAX), collected);
        if let Some(future) = moved.take() {
            if let Expr::Async(inner) = future {
                body.walk(&mut inner.block);
            }
            return future::wrap_block(future, body.site.finish(arguments).0, arguments);
        }
        let computes = !matches!(signature.output, syn::ReturnType::Default)
            && arithmetic::computes(&signature.output, block);
        let is_tiny = arithmetic::is_tiny(block, &body.bindings);
        body.walk(block);
        let is_tiny = is_tiny && body.site.next_slot() == 1;
        let site = body.site.finish(arguments);
        if body.probes.is_async {
            future::wrap_function(signature, block, site.0, arguments);
        } else if is_tiny {
            block.stmts.insert(0, body.probes.enter_tiny(site, brace));
        } else {
            block.stmts.insert(0, body.probes.enter(site, computes, brace));
        }
    }
}

pub fn label(signature: &Signature, arguments: &Arguments) -> Label {
    let Signature { fn_token, ident, generics, output, .. } = signature;
    if let Some(name) = &arguments.name {
        return Label::new(name.value(), fn_token.span);
    }
    let mut header = quote!(#fn_token #ident);
    // `async_trait` adds lifetimes and a boxed future, which are not in the source.
    let is_rewritten = generics.lifetimes().any(|parameter| parameter.lifetime.ident == "async_trait");
    header.extend((!is_rewritten).then(|| generics.to_token_stream()));
    signature.paren_token.surround(&mut header, |inputs| signature.inputs.to_tokens(inputs));
    header.extend((!is_rewritten).then(|| output.to_token_stream()));
    Label::of(header)
}

/// `#[instrument]` logs the names in a parameter's pattern, so it must run before they are moved.
fn logs_patterns(attributes: &[Attribute], signature: &Signature) -> bool {
    let is_pattern = |input: &FnArg| matches!(input, FnArg::Typed(typed) if !matches!(*typed.pat, Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. })));
    attributes.iter().any(|attribute| attributes::is_named(attribute, "instrument"))
        && signature.inputs.iter().any(is_pattern)
}

/// The async block into which `async_trait`, `tokio::main` or the like has moved the whole body.
/// That block is then the function, so the order of the attributes makes no difference.
fn moved_body(block: &mut Block) -> Option<&mut Expr> {
    let is_written = |statement: &syn::Stmt| {
        !matches!(statement, syn::Stmt::Item(_))
            && !label::is_generated(attributes::split_off(statement.to_token_stream()).1)
    };
    if block.stmts.iter().any(is_written) {
        return None;
    }
    let mut futures = block.stmts.iter_mut().filter_map(|statement| match statement {
        syn::Stmt::Local(local) => made_future(&mut local.init.as_mut()?.expr),
        syn::Stmt::Expr(expression, _) => made_future(expression),
        _ => None,
    });
    futures.next().filter(|_| futures.next().is_none())
}

/// An async block that is the expression, or an argument of it.
fn made_future(expression: &mut Expr) -> Option<&mut Expr> {
    match expression {
        Expr::Async(_) => Some(expression),
        Expr::Call(syn::ExprCall { args, .. }) | Expr::MethodCall(syn::ExprMethodCall { args, .. }) => {
            args.iter_mut().find_map(made_future)
        }
        Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => made_future(value),
        _ => None,
    }
}
