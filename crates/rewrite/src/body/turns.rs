//! Makes every turn of a nest's outermost loop end at one place, where the nest may be fused.
//!
//! ```text
//! for x in v {                     'repeat: { for x in v {
//!     if a { continue }                'turn: { { if a { break 'turn } if b { break 'repeat } } }
//!     if b { break }                   end_of_turn
//! }                                } }
//! ```
//!
//! A `continue` would skip the end of the turn, so it becomes a `break` out of the body. A `break` without
//! a label may not cross such a block, so it gets one.

use proc_macro2::Span;
use syn::{Block, Expr, ExprBlock, Lifetime, Stmt};

use crate::flow;
use crate::probes::{self, hygienic};

/// Puts `end_of_turn` after the body. Returns the label that a block around the loop must have.
pub fn end_with(body: &mut Block, may_end: bool, end_of_turn: Stmt, beside: Span) -> Lifetime {
    let span = hygienic(beside);
    let [turn, repeat] = ["'__timeit_turn", "'__timeit_loop"].map(|name| Lifetime::new(name, span));
    let mut is_reached = may_end;
    flow::own_jumps(body, |jump| match jump {
        Expr::Continue(syn::ExprContinue { continue_token, label: None, .. }) => {
            let (break_token, label) = (syn::Token![break](continue_token.span), Some(turn.clone()));
            *jump = Expr::Break(syn::ExprBreak { attrs: Vec::new(), break_token, label, expr: None });
            is_reached = true;
        }
        Expr::Break(jump) => _ = jump.label.get_or_insert_with(|| repeat.clone()),
        _ => {}
    });
    // The body keeps its own braces, whose edition decides when its last temporaries are dropped.
    let block = std::mem::replace(body, Block { brace_token: syn::token::Brace(span), stmts: Vec::new() });
    let inner = Stmt::Expr(Expr::Block(ExprBlock { attrs: Vec::new(), label: None, block }), None);
    body.stmts = vec![Stmt::Expr(probes::block(Some(turn), vec![inner], beside), None)];
    // After a body that always jumps away, the compiler would report it as unreachable.
    body.stmts.extend(is_reached.then_some(end_of_turn));
    repeat
}
