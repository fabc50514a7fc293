//! Makes every turn of a nest's outermost loop end at one place, where the nest may be fused.
//!
//! A `continue` would give the loop a third way round, which the optimiser cannot tell from the
//! other two. So it becomes a `break` out of the body. A `break` without a label may not cross such a
//! block, so it gets one.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprBlock, Label, Lifetime, Stmt};

use crate::flow;
use crate::probes::hygienic;

/// Puts `lap` after the body. Returns the label that a block around the loop must have, if any.
pub fn add_lap(body: &mut Block, may_end: bool, lap: Stmt, beside: Span) -> Option<Label> {
    let span = hygienic(beside);
    let label = |name| Label { name: Lifetime::new(name, span), colon_token: syn::Token![:](span) };
    let (turn, nest) = (label("'__timeit_turn"), label("'__timeit_nest"));
    let (continues, breaks) = (flow::continues(body), flow::breaks(body));
    // It would be reported as unreachable.
    if !may_end && !continues {
        return None;
    }
    if continues {
        Jumps { turn: &turn.name, nest: &nest.name }.visit_block_mut(body);
    }
    let generated = |stmts| Block { brace_token: syn::token::Brace(span), stmts };
    let statement =
        |label, block| Stmt::Expr(Expr::Block(ExprBlock { attrs: Vec::new(), label, block }), None);
    let mut inner = statement(None, std::mem::replace(body, generated(Vec::new())));
    if continues {
        // A block takes its label's edition, which decides when its last temporaries are dropped.
        inner = statement(Some(turn), generated(vec![inner]));
    }
    body.stmts = vec![inner, lap];
    (continues && breaks).then_some(nest)
}

struct Jumps<'a> {
    turn: &'a Lifetime,
    nest: &'a Lifetime,
}

impl VisitMut for Jumps<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Continue(jump) if jump.label.is_none() => {
                let (break_token, label) =
                    (syn::Token![break](jump.continue_token.span), Some(self.turn.clone()));
                *expression =
                    Expr::Break(syn::ExprBreak { attrs: Vec::new(), break_token, label, expr: None });
            }
            Expr::Break(jump) => {
                jump.label.get_or_insert_with(|| self.nest.clone());
                jump.expr.iter_mut().for_each(|value| self.visit_expr_mut(value));
            }
            Expr::ForLoop(inner) => self.visit_expr_mut(&mut inner.expr),
            Expr::While(_) | Expr::Loop(_) => {}
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }
}
