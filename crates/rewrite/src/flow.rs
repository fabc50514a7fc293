//! What syntax alone shows about an expression: whether it diverges, and whether it does any work.

use quote::ToTokens;
use syn::visit::Visit;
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

/// Whether the expression, or any part of it, is wanted.
pub fn contains(expression: &Expr, is_wanted: fn(&Expr) -> bool) -> bool {
    let mut finder = Finder { is_wanted, has_found: false };
    finder.visit_expr(expression);
    finder.has_found
}

pub fn block_contains(block: &Block, is_wanted: fn(&Expr) -> bool) -> bool {
    let mut finder = Finder { is_wanted, has_found: false };
    finder.visit_block(block);
    finder.has_found
}

/// Whether a loop's body seems to write to memory in some turns and not in others.
pub fn stores_in_some_turns(body: &Block) -> bool {
    let is_uneven = |choice: &Expr| match choice {
        Expr::If(test) => {
            block_contains(&test.then_branch, is_store)
                != test.else_branch.as_ref().is_some_and(|(_, otherwise)| contains(otherwise, is_store))
        }
        Expr::Match(test) => (1..test.arms.len())
            .contains(&test.arms.iter().filter(|arm| contains(&arm.body, is_store)).count()),
        _ => false,
    };
    block_contains(body, is_uneven)
        || block_contains(body, is_store) && block_contains(body, |part| matches!(part, Expr::Continue(_)))
}

fn is_store(expression: &Expr) -> bool {
    let target = match expression {
        Expr::Assign(assignment) => &assignment.left,
        Expr::Binary(syn::ExprBinary { left, op, .. }) => match op.to_token_stream().to_string().as_str() {
            "==" | "!=" | "<=" | ">=" => return false,
            operator if operator.ends_with('=') => left,
            _ => return false,
        },
        _ => return false,
    };
    matches!(ungrouped(target), Expr::Field(_) | Expr::Index(_) | Expr::Unary(_))
}

pub fn is_loop(expression: &Expr) -> bool {
    matches!(expression, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_))
}

struct Finder {
    is_wanted: fn(&Expr) -> bool,
    has_found: bool,
}

impl Visit<'_> for Finder {
    fn visit_expr(&mut self, expression: &Expr) {
        self.has_found |= (self.is_wanted)(expression);
        if !self.has_found {
            syn::visit::visit_expr(self, expression);
        }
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
    contains(expression, |part| {
        matches!(
            part,
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) | Expr::Await(_) | Expr::Struct(_)
        )
    })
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
