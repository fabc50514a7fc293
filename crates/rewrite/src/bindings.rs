//! Tells, from syntax alone, which variables may have something to drop.
//!
//! A wrong guess costs a needless probe, or puts a drop on the line before its brace. It cannot
//! change the program.

use syn::visit::Visit;
use syn::{BinOp, Expr, FnArg, Pat, Type, UnOp};

use crate::attributes::ungrouped;

const PRIMITIVES: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
    "u128", "usize",
];

/// A lookup goes no further back, which keeps the time linear in a long function.
const LOOKBACK: usize = 64;

/// What is known of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Unknown,
    /// It has nothing to drop, and nor has anything that a pattern binds from it.
    Plain,
    /// As `Plain`, and nothing can be moved out of what it points to.
    Reference,
    /// As `Reference`, to a slice, an array or a `Vec`.
    Slice,
    /// As `Plain`, and so is the result of arithmetic on it.
    Number,
}

/// The variables in scope, innermost last.
#[derive(Clone, Default)]
pub struct Bindings(Vec<(String, Class)>);

impl Bindings {
    pub fn of_parameters<'a>(parameters: impl IntoIterator<Item = &'a FnArg>) -> Self {
        let mut bindings = Self::default();
        for parameter in parameters {
            match parameter {
                FnArg::Receiver(receiver) if is_borrowed(receiver) => {
                    bindings.0.push(("self".into(), Class::Reference))
                }
                FnArg::Receiver(_) => {}
                FnArg::Typed(typed) => _ = bindings.bind(&typed.pat, class_of_type(&typed.ty)),
            }
        }
        bindings
    }

    /// As many as a lookup sees.
    pub fn recent(&self) -> Self {
        Self(self.0[self.0.len().saturating_sub(LOOKBACK)..].to_vec())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    /// Binds a pattern to an expression, and returns the names that may have something to drop.
    pub fn bind_to(&mut self, pattern: &Pat, value: Option<&Expr>) -> Vec<String> {
        let extends_temporary = value.is_some_and(|value| matches!(ungrouped(value), Expr::Reference(borrow) if !is_place(&borrow.expr) && self.class(&borrow.expr) == Class::Unknown));
        let class = match (pattern, value.map_or(Class::Unknown, |value| self.class(value))) {
            _ if extends_temporary => Class::Unknown,
            (Pat::Type(typed), Class::Unknown) => class_of_type(&typed.ty),
            (_, class) => class,
        };
        let borrows_a_place = value.is_none_or(is_place);
        self.bind_with(pattern, class, borrows_a_place)
    }

    pub fn bind(&mut self, pattern: &Pat, class: Class) -> Vec<String> {
        self.bind_with(pattern, class, true)
    }

    fn bind_with(&mut self, pattern: &Pat, class: Class, refs_are_plain: bool) -> Vec<String> {
        let start = self.0.len();
        let is_whole = matches!(pattern, Pat::Ident(_))
            || matches!(pattern, Pat::Type(typed) if matches!(*typed.pat, Pat::Ident(_)));
        let class = if is_whole || class == Class::Unknown { class } else { Class::Plain };
        Binder { bindings: self, class, refs_are_plain }.visit_pat(pattern);
        let mut names: Vec<String> = Vec::new();
        for (name, class) in &self.0[start..] {
            if *class == Class::Unknown && !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    pub fn class(&self, expression: &Expr) -> Class {
        let plain_if = |condition: bool| if condition { Class::Plain } else { Class::Unknown };
        let is_known = |part: &Expr| self.class(part) != Class::Unknown;
        match ungrouped(expression) {
            Expr::Lit(literal)
                if matches!(literal.lit, syn::Lit::Str(_) | syn::Lit::ByteStr(_) | syn::Lit::CStr(_)) =>
            {
                Class::Reference
            }
            Expr::Lit(_) => Class::Number,
            Expr::Paren(inner) => self.class(&inner.expr),
            Expr::Cast(cast) => class_of_type(&cast.ty),
            Expr::Reference(borrow) if is_place(&borrow.expr) || is_known(&borrow.expr) => Class::Reference,
            Expr::RawAddr(_) | Expr::Index(_) => Class::Plain,
            Expr::Path(path) => {
                let name = path.path.get_ident().map(ToString::to_string);
                let mut recent = self.0.iter().rev().take(LOOKBACK);
                recent
                    .find(|binding| Some(&binding.0) == name.as_ref())
                    .map_or(Class::Unknown, |binding| binding.1)
            }
            Expr::Field(field) => plain_if(is_known(&field.base)),
            Expr::Unary(unary) => match (unary.op, self.class(&unary.expr)) {
                (UnOp::Deref(_), class) => plain_if(class != Class::Unknown),
                (_, Class::Number) => Class::Number,
                _ => Class::Unknown,
            },
            Expr::Binary(binary) => match binary.op {
                BinOp::And(_) | BinOp::Or(_) | BinOp::Eq(_) | BinOp::Ne(_) => Class::Number,
                BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => Class::Number,
                _ if self.class(&binary.left) == Class::Number && is_known(&binary.right) => Class::Number,
                _ => Class::Unknown,
            },
            Expr::MethodCall(call) => match call.method.to_string().as_str() {
                "len" | "count" | "capacity" => Class::Number,
                name if name.starts_with("is_") => Class::Number,
                _ => Class::Unknown,
            },
            Expr::Tuple(tuple) => plain_if(tuple.elems.iter().all(is_known)),
            Expr::Array(array) => plain_if(array.elems.iter().all(is_known)),
            Expr::Repeat(array) => plain_if(is_known(&array.expr)),
            Expr::Range(range) => plain_if(range.start.iter().chain(&range.end).all(|end| is_known(end))),
            _ => Class::Unknown,
        }
    }
}

pub fn is_borrowed(receiver: &syn::Receiver) -> bool {
    matches!(receiver.kind, syn::ReceiverKind::Reference(..))
}

fn is_place(expression: &Expr) -> bool {
    match ungrouped(expression) {
        Expr::Path(path) => path.path.get_ident().is_some_and(|name| !is_constant(name)),
        Expr::Field(field) => is_place(&field.base),
        Expr::Index(index) => is_place(&index.expr),
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_place(&unary.expr),
        _ => false,
    }
}

pub fn is_primitive(name: &str) -> bool {
    PRIMITIVES.contains(&name)
}

fn is_constant(name: &syn::Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

fn is_slice(ty: &Type) -> bool {
    match ty {
        Type::Path(path) => path.path.segments.last().is_some_and(|last| last.ident == "Vec"),
        _ => matches!(ty, Type::Slice(_) | Type::Array(_)),
    }
}

fn class_of_type(ty: &Type) -> Class {
    let plain_if = |condition: bool| if condition { Class::Plain } else { Class::Unknown };
    match ty {
        Type::Reference(reference) if is_slice(&reference.elem) => Class::Slice,
        Type::Reference(_) => Class::Reference,
        Type::Ptr(_) => Class::Plain,
        Type::Group(inner) => class_of_type(&inner.elem),
        Type::Paren(inner) => class_of_type(&inner.elem),
        Type::Array(array) => plain_if(class_of_type(&array.elem) != Class::Unknown),
        Type::Tuple(tuple) => plain_if(tuple.elems.iter().all(|part| class_of_type(part) != Class::Unknown)),
        Type::Path(path) if PRIMITIVES.iter().any(|name| path.path.is_ident(name)) => Class::Number,
        _ => Class::Unknown,
    }
}

struct Binder<'a> {
    bindings: &'a mut Bindings,
    class: Class,
    /// A `ref` into a temporary keeps it alive to the end of the scope.
    refs_are_plain: bool,
}

impl Visit<'_> for Binder<'_> {
    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Ident(binding) if !is_constant(&binding.ident) => {
                let is_reference = binding.by_ref.is_some() && self.refs_are_plain;
                self.bindings.0.push((
                    binding.ident.to_string(),
                    if is_reference { Class::Reference } else { self.class },
                ));
                binding.subpat.iter().for_each(|(_, inner)| self.visit_pat(inner));
            }
            Pat::Reference(reference) => {
                let outer = std::mem::replace(&mut self.class, Class::Plain);
                self.visit_pat(&reference.pat);
                self.class = outer;
            }
            Pat::Guard(guarded) => self.visit_pat(&guarded.pat),
            Pat::Type(typed) => self.visit_pat(&typed.pat),
            Pat::Const(_) => {}
            _ => syn::visit::visit_pat(self, pattern),
        }
    }
}
