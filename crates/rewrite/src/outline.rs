//! The rows of a function that was parsed from a text, for a profiler that inserts no probes.
//!
//! They are the attribute's rows, and those of the closures that it cannot time: the ones without
//! braces, and the ones among a macro's arguments.

use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Block, Expr, Signature, Stmt, Token};

use crate::arguments::Arguments;
use crate::bindings::Bindings;
use crate::body::Body;
use crate::collected::Collected;
use crate::probes::Probes;
pub use crate::site::Kind;
use crate::site::Site;
pub use crate::spans::Point;
use crate::{function, spans};

/// A body, or a statement, loop, branch, arm or drop in it.
pub struct Row {
    /// An index into the body's rows.
    pub parent: Option<usize>,
    /// What it times.
    pub kind: Kind,
    /// The source on one line. A compound statement has only its header.
    pub text: String,
    /// The first character.
    pub start: Point,
    /// The character after the last, counting the rows below.
    pub end: Point,
}

/// The rows of each body: the function's own, then its closures and async blocks. Items inside it are
/// left out. A body's first row is the body itself, and a row comes after its parent.
pub fn bodies(signature: &Signature, block: Block, depth: Option<u32>) -> Vec<Vec<Row>> {
    let mut calls = MacroArguments(Vec::new());
    // The walk does not enter macros, so under a limit on depth their closures are left out.
    if depth.is_none() {
        calls.visit_block(&block);
    }
    let brace_token = block.brace_token;
    let in_macros =
        calls.0.into_iter().map(|argument| Block { brace_token, stmts: vec![Stmt::Expr(argument, None)] });
    let closures = in_macros.flat_map(|block| sites(signature, block, None).skip(1));
    sites(signature, block, depth).chain(closures).map(rows).collect()
}

fn sites(signature: &Signature, mut block: Block, depth: Option<u32>) -> impl Iterator<Item = Site> + use<> {
    let arguments = Arguments::default();
    let mut collected = Collected { outlines: Some(Vec::new()), ..Collected::default() };
    let label = function::label(signature, &arguments).through(block.brace_token.span.close());
    let mut walker = Body::new(
        Site::new(Kind::Function, label, None),
        Probes::new(&arguments, signature.asyncness.is_some()),
        Bindings::of_parameters(&signature.inputs),
        depth.unwrap_or(u32::MAX),
        &mut collected,
    );
    walker.walk(&mut block);
    std::iter::once(walker.site).chain(collected.outlines.into_iter().flatten())
}

fn rows(site: Site) -> Vec<Row> {
    let rows = site.rows.into_iter().map(|row| Row {
        parent: row.parent.map(|parent| parent.0),
        kind: row.kind,
        text: row.label.text,
        start: (row.label.at.line, row.label.at.column),
        end: spans::bounds(row.label.last).1,
    });
    rows.collect()
}

/// Collects the arguments of the macros that take a list of expressions, as `println!` and `assert_eq!` do.
struct MacroArguments(Vec<Expr>);

impl Visit<'_> for MacroArguments {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        for argument in
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).unwrap_or_default()
        {
            self.visit_expr(&argument);
            self.0.push(argument);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    const SOURCE: &str = "\
fn sum(values: Vec<u32>) -> u32 {
    let doubled  = values.iter().map(|é| é * 2);
    for value /* each */ in doubled {
        if value > 9 { return value } else if value == 0 { continue }
    }
    match values.len() {
        0 => m!(1, || 3),
        _ => { run(|| { 2 }) }
    }
}";

    #[test]
    fn rows_have_their_text_and_extent() {
        let function: syn::ItemFn = syn::parse_str(SOURCE).unwrap();
        let mut listed = String::new();
        for body in super::bodies(&function.sig, *function.block, None) {
            for super::Row { parent, kind, text, start, end } in body {
                writeln!(listed, "{parent:?} {kind:?} {start:?} {end:?} {text}").unwrap();
            }
        }
        assert_eq!(
            listed,
            "\
None Function (1, 1) (10, 2) fn sum(values: Vec<u32>) -> u32
Some(0) Statement (2, 5) (2, 49) let doubled  = values.iter().map(|é| é * 2);
Some(0) Drop (10, 1) (10, 2) } drop doubled
Some(0) Loop (3, 5) (5, 6) for value /* each */ in doubled
Some(3) Statement (4, 9) (4, 70) if value > 9
Some(4) Branch (4, 22) (4, 38) then
Some(5) Statement (4, 24) (4, 36) return value
Some(4) Branch (4, 39) (4, 70) else if value == 0
Some(7) Statement (4, 60) (4, 68) continue
Some(0) Statement (6, 5) (9, 6) match values.len()
Some(9) Arm (7, 9) (7, 25) 0 => m!(1, || 3)
Some(9) Arm (8, 9) (8, 31) _ =>
Some(11) Statement (8, 16) (8, 29) run(|| { 2 })
None Closure (2, 38) (2, 47) |é| é * 2
None Closure (8, 20) (8, 28) ||
Some(0) Statement (8, 25) (8, 26) 2
None Closure (7, 20) (7, 24) || 3
"
        );
    }
}
