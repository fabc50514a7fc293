//! Tells the functions that are not worth timing unless they are asked for, and those that cannot be timed.

use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Item, ReturnType, Signature, Stmt, Type};

const MOST_STATEMENTS: usize = 3;

/// Whether the body is a few statements that neither loop, branch nor wait. Such functions are
/// called the most, and probes would cost more than they do.
pub fn is_short(body: &Block) -> bool {
    let mut shape = Shape { statements: 0, is_straight: true };
    shape.visit_block(body);
    shape.is_straight && shape.statements <= MOST_STATEMENTS
}

/// Whether a function with a foreign ABI looks like a signal handler, which returns nothing and is given the
/// signal's number first. A cast lets it leave out the last parameters, or give the number another type. One
/// that `is_exported` is most likely a library's interface, unless its signature is just a handler's.
pub fn may_handle_signals(signature: &Signature, is_exported: bool) -> bool {
    let returns_nothing = match &signature.output {
        ReturnType::Default => true,
        ReturnType::Type(_, output) => match &**output {
            Type::Tuple(tuple) => tuple.elems.is_empty(),
            other => matches!(other, Type::Never(_)),
        },
    };
    let types = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => Some(&*typed.ty),
        FnArg::Receiver(_) => None,
    });
    let is_pointer = |of: &Option<&Type>| matches!(of, Some(Type::Ptr(_) | Type::Reference(_)) | None);
    let is_int = |of: &Option<&Type>| {
        matches!(of, Some(Type::Path(named))
            if named.path.segments.last().is_some_and(|last| last.ident == "c_int" || last.ident == "i32"))
    };
    returns_nothing
        && match (&types.collect::<Vec<_>>()[..], is_exported) {
            ([number], true) => is_int(number),
            ([number, info, context], true) => is_int(number) && is_pointer(info) && is_pointer(context),
            (_, true) => false,
            (all, false) => all.len() <= 3 && !all.first().is_some_and(is_pointer),
        }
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
