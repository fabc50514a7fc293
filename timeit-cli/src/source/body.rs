//! Tells the functions that are not worth timing unless they are asked for, and those that cannot be timed.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Stmt};

const MOST_STATEMENTS: usize = 3;

/// Whether the body is a few statements that neither loop, branch nor wait. Such functions are
/// called the most, and probes would cost more than they do.
pub fn is_short(body: &Block) -> bool {
    let mut shape = Shape { statements: 0, is_straight: true };
    shape.visit_block(body);
    shape.is_straight && shape.statements <= MOST_STATEMENTS
}

/// The compiler gives an attribute no code with a `mod name;` in it.
pub fn has_file_module(body: &Block) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_item_mod(&mut self, module: &syn::ItemMod) {
            self.0 |= module.content.is_none();
            visit::visit_item_mod(self, module);
        }
    }
    let mut finder = Finder(false);
    finder.visit_block(body);
    finder.0
}

struct Shape {
    statements: usize,
    is_straight: bool,
}

impl Visit<'_> for Shape {
    fn visit_item(&mut self, _: &Item) {}

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.statements += usize::from(!matches!(statement, Stmt::Item(_)));
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use Expr::{Async, Await, ForLoop, If, Loop, Match, While};
        self.is_straight &=
            !matches!(expression, ForLoop(_) | While(_) | Loop(_) | If(_) | Match(_) | Async(_) | Await(_));
        visit::visit_expr(self, expression);
    }
}
