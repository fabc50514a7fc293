//! What syntax alone shows about an expression: whether it diverges, and whether it does any work.

use quote::ToTokens;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Macro, Stmt};

use crate::attributes::{conditions, split_off, ungrouped};

/// Whether the code after this statement is plainly unreachable. A probe there would get the compiler's
/// warning in place of the user's next statement.
pub fn diverges(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(expression, _) => never_ends(expression),
        Stmt::Macro(call) => panics(&call.mac),
        Stmt::Local(local) => local.init.as_ref().is_some_and(|init| never_ends(&init.expr)),
        Stmt::Item(_) => false,
    }
}

/// The first statement that is the block's value if `cfg` removes all that follows it. Whatever is
/// inserted after it must be removed along with them.
pub fn first_possible_value(statements: &[Stmt]) -> Option<usize> {
    let is_conditional = |statement: &Stmt| match statement {
        // Other attributes remove items too, as `test` does.
        Stmt::Item(_) => true,
        _ => !conditions(&split_off(statement.to_token_stream()).0).is_empty(),
    };
    let has_value = |statement: &Stmt| {
        matches!(statement, Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. }))
    };
    let first = statements.iter().rposition(|statement| !is_conditional(statement)).unwrap_or(0);
    (first..statements.len()).find(|&index| has_value(&statements[index]))
}

fn never_ends(expression: &Expr) -> bool {
    match ungrouped(expression) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => panics(&call.mac),
        Expr::Paren(inner) => never_ends(&inner.expr),
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if ends_with(&path.path, &["process"], &["exit", "abort"]))
        }
        _ => false,
    }
}

/// Whether the compiler takes the end of an arithmetic block for reachable. In doubt, it is not.
pub fn may_end(block: &Block) -> bool {
    struct Ends(bool);
    impl Visit<'_> for Ends {
        fn visit_expr(&mut self, expression: &Expr) {
            let ends = |expression: &Expr| {
                let mut ends = Ends(true);
                ends.visit_expr(expression);
                ends.0
            };
            self.0 &= match expression {
                Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => false,
                Expr::If(test) => {
                    ends(&test.cond)
                        && (may_end(&test.then_branch) || test.else_branch.iter().all(|it| ends(&it.1)))
                }
                Expr::Match(test) => ends(&test.expr) && test.arms.iter().any(|arm| ends(&arm.body)),
                Expr::ForLoop(syn::ExprForLoop { expr, .. })
                | Expr::While(syn::ExprWhile { cond: expr, .. }) => ends(expr),
                Expr::Loop(repeat) => breaks(&repeat.body),
                _ => return syn::visit::visit_expr(self, expression),
            };
        }

        fn visit_local(&mut self, local: &syn::Local) {
            local.init.iter().for_each(|init| self.visit_expr(&init.expr));
        }

        fn visit_macro(&mut self, call: &Macro) {
            self.0 &= !panics(call);
        }
    }
    let mut ends = Ends(true);
    ends.visit_block(block);
    ends.0
}

/// Whether a `break` without a label leaves the loop that has this body.
fn breaks(body: &Block) -> bool {
    let mut breaks = false;
    own_jumps(&mut body.clone(), |jump| breaks |= matches!(jump, Expr::Break(jump) if jump.label.is_none()));
    breaks
}

/// Visits each `break` and `continue` of a loop's body that is not in a further loop.
pub fn own_jumps(body: &mut Block, visit: impl FnMut(&mut Expr)) {
    struct Jumps<F>(F);
    impl<F: FnMut(&mut Expr)> VisitMut for Jumps<F> {
        fn visit_expr_mut(&mut self, expression: &mut Expr) {
            match expression {
                Expr::ForLoop(inner) => return self.visit_expr_mut(&mut inner.expr),
                Expr::While(_) | Expr::Loop(_) => return,
                _ => syn::visit_mut::visit_expr_mut(self, expression),
            }
            if matches!(expression, Expr::Break(_) | Expr::Continue(_)) {
                self.0(expression);
            }
        }
    }
    Jumps(visit).visit_block_mut(body);
}

pub fn has_final_else(test: &syn::ExprIf) -> bool {
    match test.else_branch.as_ref().map(|(_, otherwise)| &**otherwise) {
        Some(Expr::If(next)) => has_final_else(next),
        other => other.is_some_and(|last| matches!(ungrouped(last), Expr::Block(_))),
    }
}

/// Whether the closure's body is a block or control flow, and so has rows.
pub fn has_blocks(closure: &syn::ExprClosure) -> bool {
    matches!(
        ungrouped(&closure.body),
        Expr::Block(_) | Expr::Match(_) | Expr::If(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)
    )
}

fn panics(call: &Macro) -> bool {
    ends_with(&call.path, &[], &["panic", "todo", "unimplemented", "unreachable"])
}

fn ends_with(path: &syn::Path, parents: &[&str], names: &[&str]) -> bool {
    let mut segments = path.segments.iter().rev().map(|segment| segment.ident.to_string());
    segments.next().is_some_and(|last| names.contains(&last.as_str()))
        && segments.take(parents.len()).eq(parents.iter().copied())
}

/// Whether the expression is `drop(…)` of a value that exists already.
pub fn is_explicit_drop(expression: &Expr) -> bool {
    let Expr::Call(syn::ExprCall { func, args, .. }) = expression else { return false };
    let Expr::Path(syn::ExprPath { path, .. }) = &**func else { return false };
    // In `drop(build())`, most of the time is not the drop's.
    (path.is_ident("drop") || ends_with(path, &["mem"], &["drop"])) && !args.iter().any(makes_temporaries)
}

/// Whether the expression may make a value that is dropped after the arms or branches that test it.
pub fn makes_temporaries(expression: &Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expression: &Expr) {
            match expression {
                Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) | Expr::Await(_) | Expr::Struct(_) => {
                    self.0 = true
                }
                _ => syn::visit::visit_expr(self, expression),
            }
        }
    }
    let mut finder = Finder(false);
    finder.visit_expr(expression);
    finder.0
}

/// The `let`s of a condition, which may be a chain.
pub fn lets(condition: &Expr) -> Vec<&syn::ExprLet> {
    match ungrouped(condition) {
        Expr::Let(binding) => vec![binding],
        Expr::Binary(chain) if matches!(chain.op, syn::BinOp::And(_)) => {
            [lets(&chain.left), lets(&chain.right)].concat()
        }
        _ => Vec::new(),
    }
}

/// Whether a `for` over this takes no time of its own between iterations.
pub fn is_range(iterator: &Expr) -> bool {
    match ungrouped(iterator) {
        Expr::Paren(inner) => is_range(&inner.expr),
        other => matches!(other, Expr::Range(_)),
    }
}

/// Whether the block is one expression on one line, as in `unsafe { read(p) }`, and so part of its statement.
pub fn is_inline(block: &Block) -> bool {
    matches!(block.stmts[..], [Stmt::Expr(_, None)])
        && super::label::is_on_one_line(block.brace_token.span.join())
}
