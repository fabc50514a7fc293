//! Tells, from syntax alone, whether a loop may be nothing but arithmetic, or a function next to nothing.
//!
//! Syntax sees no types, so this only picks the candidates: the run decides which are fused. A wrong
//! guess costs speed, and cannot change the program.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt, UnOp};

use crate::attributes::{mentions, ungrouped};
use crate::bindings::{Bindings, Class, is_primitive};
use crate::{flow, label};

/// The most rows that a fused loop may have. A larger loop would not be vectorised anyway.
const ROW_LIMIT: usize = 60;

/// Methods that take a constant time, or else share a name with one: of numbers, and of slices and their iterators.
const NUMERIC: &str = "abs abs_diff acos asin atan atan2 cast_signed cast_unsigned cbrt ceil clamp copysign cos cosh \
    count_ones count_zeros div_ceil div_euclid exp exp2 floor fract hypot ilog10 ilog2 isqrt leading_ones \
    leading_zeros ln log log10 log2 max midpoint min mul_add next_multiple_of next_power_of_two pow powf powi recip \
    rem_euclid reverse_bits rotate_left rotate_right round signum sin sin_cos sinh sqrt swap_bytes tan tanh to_be \
    to_be_bytes to_bits to_degrees to_le to_le_bytes to_ne_bytes to_radians trailing_ones trailing_zeros trunc \
    unsigned_abs";
const NUMERIC_PREFIXES: [&str; 6] =
    ["checked_", "overflowing_", "saturating_", "strict_", "unchecked_", "wrapping_"];
const OTHER_METHODS: &str = "add array_windows as_bytes as_mut as_mut_ptr as_mut_slice as_ptr as_ref as_slice by_ref \
    bytes cast chain char_indices chars chunks chunks_exact chunks_exact_mut chunks_mut cloned cmp contains copied \
    cycle enumerate expect filter get_unchecked get_unchecked_mut into into_iter iter iter_mut \
    len len_utf8 map offset ok partial_cmp rev skip split_at split_at_mut step_by sub swap take then_some \
    to_ascii_lowercase to_ascii_uppercase to_digit total_cmp try_into unwrap unwrap_or windows zip";
/// Caches, queues and iterators have methods of these names that may do anything, so they count only on a slice.
const SLICE_METHODS: &str = "first get get_mut last";
const ACCESSORS: &str = "as_bytes as_deref as_mut as_ptr as_ref as_slice as_str borrow borrow_mut copied get \
    is_empty is_none is_some iter len";
const FUNCTIONS: &str = "from max min one replace swap try_from zero";
const MACROS: &str =
    "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne matches panic unreachable";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// What the outermost `for` iterates over is computed once, so it need not be arithmetic.
pub fn is_candidate(repeat: &Expr, bindings: &Bindings) -> bool {
    let mut checker = Checker { bindings, is_arithmetic: true, rows: 0 };
    match repeat {
        Expr::ForLoop(repeat) if repeat.attrs.is_empty() && is_movable(&repeat.expr) => {
            checker.visit_block(&repeat.body)
        }
        Expr::While(repeat) if flow::contains(&repeat.cond, flow::is_loop) => return false,
        Expr::While(_) | Expr::Loop(_) => checker.visit_expr(repeat),
        _ => return false,
    }
    checker.is_arithmetic && checker.rows <= ROW_LIMIT
}

/// Whether what a `for` iterates over can go in a `match` with no change in the compiler's warnings.
fn is_movable(header: &Expr) -> bool {
    !matches!(header, Expr::Paren(_) | Expr::Block(_)) && !may_jump(header.to_token_stream())
}

/// How many closures in the header of a `for` are arithmetic.
pub fn closures_in(header: &Expr) -> u8 {
    struct Counter(u8);
    impl Visit<'_> for Counter {
        fn visit_expr(&mut self, expression: &Expr) {
            let Expr::Closure(_) = expression else { return visit::visit_expr(self, expression) };
            let mut checker = Checker { bindings: &Bindings::default(), is_arithmetic: true, rows: 0 };
            checker.visit_expr(expression);
            self.0 = self.0.saturating_add(checker.is_arithmetic.into());
        }
    }
    let mut counter = Counter(0);
    counter.visit_expr(header);
    counter.0
}

/// Whether a body may get its value by work that touches no memory, which the optimiser is free to move.
/// A method of `self`, or of what that leads to, is taken to read memory, unless the value is a float.
pub fn computes(output: &syn::ReturnType, body: &syn::Block) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expression: &Expr) {
            self.0 |= match expression {
                Expr::Call(call) => !is_constructor(&call.func),
                Expr::MethodCall(call) => {
                    !call.args.is_empty() && !starts_at_self(&call.receiver)
                        || is_numeric(&call.method.to_string())
                }
                Expr::Binary(binary) => {
                    matches!(binary.op, BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) | BinOp::BitXor(_))
                }
                _ => false,
            };
            if !self.0 {
                visit::visit_expr(self, expression);
            }
        }
    }
    let mut finder = Finder(mentions(output.to_token_stream(), &["f32", "f64"]));
    finder.visit_block(body);
    finder.0
}

fn starts_at_self(expression: &Expr) -> bool {
    match ungrouped(expression) {
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: inner, .. }) => starts_at_self(inner),
        other => matches!(other, Expr::Path(name) if name.path.is_ident("self")),
    }
}

fn is_constructor(function: &Expr) -> bool {
    let is_capitalised = |last: &syn::PathSegment| last.ident.to_string().starts_with(char::is_uppercase);
    matches!(ungrouped(function), Expr::Path(name) if name.path.segments.last().is_some_and(is_capitalised))
}

/// Whether the body only reads, compares or builds a value, as an accessor does. Nothing watches such
/// a function once it is fused, so this is much stricter than for a loop.
pub fn is_tiny(body: &syn::Block, bindings: &Bindings) -> bool {
    matches!(&body.stmts[..], [Stmt::Expr(value, None)] if is_inert(value, bindings))
}

fn is_inert(expression: &Expr, bindings: &Bindings) -> bool {
    let inert = |part: &Expr| is_inert(part, bindings);
    match expression {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, op: UnOp::Deref(_) | UnOp::Not(_), .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => inert(expr),
        Expr::Binary(syn::ExprBinary { left, right, .. }) => {
            let is_number = |part: &Expr| bindings.class(part) == Class::Number;
            // A comparison is a number to `class` too. Any other operator may be a big number's.
            inert(left) && inert(right) && is_number(expression)
        }
        Expr::Index(index) => inert(&index.expr) && inert(&index.index),
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|end| inert(end)),
        Expr::Tuple(tuple) => tuple.elems.iter().all(inert),
        Expr::Struct(value) => value.rest.is_none() && value.fields.iter().all(|field| inert(&field.expr)),
        Expr::Call(call) => is_constructor(&call.func) && call.args.iter().all(inert),
        Expr::MethodCall(call) => {
            call.args.is_empty() && is_listed(ACCESSORS, &call.method.to_string()) && inert(&call.receiver)
        }
        Expr::Macro(call) => {
            call.mac.path.is_ident("matches")
                && !mentions(call.mac.tokens.clone(), &["if"])
                && !calls(call.mac.tokens.clone())
        }
        _ => false,
    }
}

/// Whether the first argument of a macro has parentheses.
fn calls(arguments: TokenStream) -> bool {
    let mut first = arguments.into_iter().take_while(|token| token.to_string() != ",");
    first.any(|token| matches!(token, TokenTree::Group(_)))
}

struct Checker<'a> {
    /// The variables from before the loop.
    bindings: &'a Bindings,
    is_arithmetic: bool,
    /// An upper bound on the rows that the walk will add.
    rows: usize,
}

impl Visit<'_> for Checker<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        // One for its drops, and one if it is a branch that does not share its first statement's.
        self.rows += 1 + block.stmts.len().max(1);
        visit::visit_block(self, block);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.rows += 1;
        // A guard may run once for each alternative of its pattern, which a narrow counter has no room for.
        if let syn::Pat::Guard(guarded) = &arm.pat {
            let has_rows =
                |part: &Expr| matches!(part, Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Unsafe(_));
            self.is_arithmetic &= !flow::contains(&guarded.guard, has_rows);
        }
        visit::visit_arm(self, arm);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        // A statement that another macro made has no row, and a loop's turns are counted by its first row.
        self.is_arithmetic &=
            !matches!(statement, Stmt::Item(_)) && !label::is_generated(statement.to_token_stream());
        if self.is_arithmetic {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        self.is_arithmetic &= match expression {
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                is_method(&name)
                    || is_listed(SLICE_METHODS, &name) && self.bindings.class(&call.receiver) == Class::Slice
            }
            Expr::Call(call) => matches!(ungrouped(&call.func), Expr::Path(path) if is_function(path)),
            Expr::ForLoop(inner) => is_movable(&inner.expr),
            Expr::Closure(closure) => closure.asyncness.is_none() && !flow::has_blocks(closure),
            Expr::Async(_) | Expr::Await(_) | Expr::TryBlock(_) | Expr::Verbatim(_) | Expr::Yield(_) => false,
            _ => true,
        };
        if self.is_arithmetic {
            visit::visit_expr(self, expression);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_known = call.path.get_ident().is_some_and(|name| is_listed(MACROS, &name.to_string()));
        self.is_arithmetic &= is_known && !may_jump(call.tokens.clone());
        if call.path.get_ident().is_some_and(|name| name != "panic" && name != "unreachable") {
            let arguments = call.parse_body_with(Punctuated::<Expr, syn::Token![,]>::parse_terminated);
            let rows = self.rows;
            arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
            self.rows = rows;
        }
    }

    /// With `cfg` or a lint level on a statement, what is inserted would need them too.
    fn visit_attribute(&mut self, _: &syn::Attribute) {
        self.is_arithmetic = false;
    }
}

/// Whether the tokens may suspend or leave a loop. A macro that is not known may hide either.
fn may_jump(tokens: TokenStream) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match (token, tokens.get(index + 1..index + 3)) {
        (TokenTree::Group(group), _) => may_jump(group.stream()),
        (TokenTree::Ident(name), Some([TokenTree::Punct(bang), TokenTree::Group(_)]))
            if bang.as_char() == '!' =>
        {
            name != "vec"
        }
        (TokenTree::Ident(word), _) => {
            ["await", "break", "continue", "yield"].iter().any(|jump| word == jump)
        }
        _ => false,
    })
}

fn is_numeric(name: &str) -> bool {
    NUMERIC_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || is_listed(NUMERIC, name)
}

fn is_method(name: &str) -> bool {
    is_numeric(name) || name.starts_with("is_") || is_listed(OTHER_METHODS, name)
}

/// A constructor, a conversion, or a function of a number's type.
fn is_function(function: &syn::ExprPath) -> bool {
    let mut names = function.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let name = names.next().unwrap_or_default();
    name.starts_with(char::is_uppercase)
        || is_listed(FUNCTIONS, &name)
        || names.next().is_some_and(|it| is_primitive(&it))
}
