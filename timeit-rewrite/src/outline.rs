//! The rows of a function that was parsed from a text, for a profiler that inserts no probes.
//!
//! They are the attribute's rows, and one more for each closure without braces.

use syn::{Block, Signature};

use crate::arguments::Arguments;
use crate::bindings::Bindings;
use crate::findings::Findings;
use crate::probes::Probes;
use crate::site::Site;
pub use crate::spans::Point;
use crate::{body, function, spans};

/// A function, closure or async block.
pub struct Body {
    /// The first is the body itself. A row comes after its parent.
    pub rows: Vec<Row>,
    /// For a closure or async block: the start of the row that defines it.
    pub home: Option<Point>,
}

/// A body, or a statement, loop, branch, arm or drop in it.
pub struct Row {
    /// An index into the body's rows.
    pub parent: Option<usize>,
    /// As a saved profile spells it.
    pub kind: &'static str,
    /// The source on one line. A compound statement has only its header.
    pub text: String,
    /// The first character.
    pub start: Point,
    /// The character after the last, counting the rows below.
    pub end: Point,
}

/// The function's own body first, then its closures and async blocks. Items inside it are left out.
pub fn bodies(signature: &Signature, mut block: Block, depth: Option<u32>) -> Vec<Body> {
    let arguments = Arguments::default();
    let mut findings = Findings { outlines: Some(Vec::new()), ..Findings::default() };
    let label = function::label(signature, &arguments).through(block.brace_token.span.close());
    let mut walker = body::Body::new(
        Site::new("function", label, None),
        Probes::new(&arguments, signature.asyncness.is_some()),
        Bindings::of_parameters(&signature.inputs),
        depth.unwrap_or(u32::MAX),
        &mut findings,
    );
    walker.walk(&mut block);
    std::iter::once(walker.site).chain(findings.outlines.into_iter().flatten()).map(Body::of).collect()
}

impl Body {
    fn of(site: Site) -> Self {
        let rows = site.rows.into_iter().map(|row| Row {
            parent: row.parent.map(|parent| parent.0),
            kind: row.kind,
            text: row.label.text,
            start: (row.label.at.line, row.label.at.column),
            end: spans::bounds(row.label.last).1,
        });
        Self { rows: rows.collect(), home: site.home.map(|home| (home.line, home.column)) }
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
        0 => 1,
        _ => { run(|| { 2 }) }
    }
}";

    #[test]
    fn rows_have_their_text_and_extent() {
        let function: syn::ItemFn = syn::parse_str(SOURCE).unwrap();
        let mut listed = String::new();
        for body in super::bodies(&function.sig, *function.block, None) {
            writeln!(listed, "home {:?}", body.home).unwrap();
            for super::Row { parent, kind, text, start, end } in body.rows {
                writeln!(listed, "{parent:?} {kind} {start:?} {end:?} {text}").unwrap();
            }
        }
        assert_eq!(
            listed,
            "\
home None
None function (1, 1) (10, 2) fn sum(values: Vec<u32>) -> u32
Some(0) statement (2, 5) (2, 49) let doubled  = values.iter().map(|é| é * 2);
Some(0) drop (10, 1) (10, 2) } drop doubled
Some(0) loop (3, 5) (5, 6) for value /* each */ in doubled
Some(3) statement (4, 9) (4, 70) if value > 9
Some(4) branch (4, 22) (4, 38) then
Some(5) statement (4, 24) (4, 36) return value
Some(4) branch (4, 39) (4, 70) else if value == 0
Some(7) statement (4, 60) (4, 68) continue
Some(0) statement (6, 5) (9, 6) match values.len()
Some(9) arm (7, 9) (7, 15) 0 => 1
Some(9) arm (8, 9) (8, 31) _ =>
Some(11) statement (8, 16) (8, 29) run(|| { 2 })
home Some((2, 5))
None closure (2, 38) (2, 47) |é| é * 2
home Some((8, 16))
None closure (8, 20) (8, 28) ||
Some(0) statement (8, 25) (8, 26) 2
"
        );
    }
}
