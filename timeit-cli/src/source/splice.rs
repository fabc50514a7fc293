//! Inserts the attribute and the counting allocator into a file's text. No line is added before
//! the end, so every line keeps its number.

use std::collections::HashMap;
use std::ops::Range;

use super::Source;
use super::scan::Allocator;
use super::select::{Choice, Selection};

/// The library, as inserted code names it.
pub const CRATE: &str = "timeit_core";
/// What takes its place in a sampled program.
pub const COUNTER: &str = "timeit_counter";

/// The changes to one file, in order: bytes, and the text that replaces them.
#[derive(Hash)]
pub struct Splice(Vec<(Range<usize>, String)>);

impl Splice {
    pub fn new(source: &Source<'_>, selection: &Selection) -> Self {
        let uncounted = source.file.scan.allocators.iter().filter(|allocator| !allocator.is_counted);
        let (counting, borrowed) =
            (format!("::{CRATE}::Counting"), format!("::{CRATE}::__private::Borrowed"));
        let wrapper = |name: &str| format!("{counting}<{borrowed}> = {counting}::new({borrowed}(&{name}))");
        let mut changes: Vec<_> = uncounted.flat_map(|allocator| wrapped(allocator, wrapper)).collect();
        // At one place, an item goes before the attribute of the next.
        changes.extend(attributes(source, selection).map(|(place, text)| (place..place, text)));
        changes.sort_by_key(|(range, _)| range.start);
        Self(changes)
    }

    /// For a sampled program.
    pub fn of_allocators(source: &Source<'_>) -> Self {
        let wrapper = |name: &str| {
            format!("::{COUNTER}::Counted = {{ ::{COUNTER}::announce!(); ::{COUNTER}::Counted(&{name}) }}")
        };
        Self(source.file.scan.allocators.iter().flat_map(|allocator| wrapped(allocator, wrapper)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The column that a character has in the file, given the place that the compiler reports for it in the
    /// changed text. An attribute moves the code after it on its line.
    pub fn original_columns(&self, text: &str) -> impl Fn(u32, u32) -> u32 + use<> {
        // By line: the column after each change, and how far the code from there on has moved.
        let mut moves: HashMap<u32, Vec<(usize, usize)>> = HashMap::new();
        let (mut line, mut column, mut moved) = (1, 1, 0);
        // The compiler does not count a byte order mark.
        let mut passed = text.len() - text.trim_start_matches('\u{feff}').len();
        for (range, added) in &self.0 {
            for character in text[passed..range.end].chars() {
                (line, column, moved) =
                    if character == '\n' { (line + 1, 1, 0) } else { (line, column + 1, moved) };
            }
            (passed, moved) = (range.end, moved + added.chars().count() - range.len());
            moves.entry(line).or_default().push((column + moved, moved));
        }
        move |line, column| {
            let last =
                moves.get(&line).and_then(|all| all.iter().rfind(|(from, _)| *from <= column as usize));
            column - last.map_or(0, |(_, moved)| *moved as u32)
        }
    }

    /// `ending` is added if the file is its crate's root.
    pub fn apply(&self, source: &Source<'_>, library: &str, ending: &str) -> Vec<u8> {
        let (bytes, mut spliced, mut copied) = (&source.file.bytes, Vec::new(), 0);
        for (range, text) in &self.0 {
            spliced.extend(bytes[copied..range.start].iter().chain(text.as_bytes()));
            copied = range.end;
        }
        spliced.extend(&bytes[copied..]);
        if source.is_root {
            let is_declared = source.file.scan.crates.iter().any(|declared| declared == library);
            if source.owner.is_2015 && !is_declared {
                spliced.extend(format!("\n#[allow(unused_extern_crates)] extern crate {library};").bytes());
            }
            spliced.extend(format!("\n{ending}").bytes());
        }
        spliced
    }
}

fn attributes(source: &Source<'_>, selection: &Selection) -> impl Iterator<Item = (usize, String)> {
    let functions = &source.file.scan.functions;
    let is_timed = |function| selection.choose(source, function) == Choice::Timed;
    let depth = selection.depth.map(|depth| format!(", depth = {depth}")).unwrap_or_default();
    // The user's macros come first. If they make something that cannot be timed, that is then no error.
    let timed = format!("(__inherited{depth}{})", if selection.is_counted { ", __counted" } else { "" });
    functions.iter().filter_map(move |function| {
        let arguments = match function.outer {
            // The user's own attribute takes this one's arguments.
            _ if function.is_annotated && selection.is_counted && is_timed(function) => {
                "(__inherited, __counted)"
            }
            _ if function.is_annotated => return None,
            _ if is_timed(function) => &timed,
            // The outer function's attribute would time it.
            Some(outer) if is_timed(&functions[outer]) => "(skip)",
            _ => return None,
        };
        Some((function.place, format!("#[::{CRATE}::timeit_all{arguments}]")))
    })
}

/// `wrapper` gives the type and value of the static that takes the allocator's place. The user's keeps its name
/// and type, since the program may call it.
fn wrapped(allocator: &Allocator, wrapper: impl Fn(&str) -> String) -> [(Range<usize>, String); 2] {
    let Allocator { name, attribute, conditions, word, end, .. } = allocator;
    let item = format!(" {conditions} const _: () = {{ {attribute} static __TIMEIT: {}; }};", wrapper(name));
    // The first is as long as the word that it replaces, and valid wherever that was.
    [(word.clone(), "allow(dead_code)".into()), (*end..*end, item)]
}
