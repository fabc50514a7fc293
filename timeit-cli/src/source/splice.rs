//! Inserts the attribute and the counting allocator into a file's text. No line is added before
//! the end, so every line keeps its number.

use std::collections::BTreeSet;

use cargo_metadata::{Edition, Package};

use super::scan::Allocator;
use super::select::{Choice, Selection};
use super::{LIBRARY, Source, Use};

/// Set to an executable crate's name to turn on the allocator at the end of its root.
pub const ALLOCATOR_CFG: &str = "timeit_allocator";
/// Tells the attribute where the original sources are.
pub const ROOT_VARIABLE: &str = "TIMEIT_ORIGINAL_ROOT";
const CRATE: &str = "timeit_core";

pub fn instrumented(source: &Source<'_>, selection: &Selection) -> Vec<u8> {
    let mut bytes = source.bytes.clone();
    let uses: Vec<_> = source.uses.iter().filter(|place| place.can_be_timed()).collect();
    if uses.is_empty() || !source.scan.is_parsed {
        return bytes;
    }
    let mut insertions = attributes(source, selection);
    for allocator in &source.scan.allocators {
        // As long as the word that it replaces, and valid wherever that was.
        bytes[allocator.word.clone()].copy_from_slice(b"allow(dead_code)");
        insertions.push((allocator.end, counted(allocator)));
    }
    let endings: BTreeSet<_> =
        uses.iter().filter(|place| place.is_root).flat_map(|root| root_items(source, root)).collect();
    insertions.extend(endings.into_iter().map(|item| (bytes.len(), format!("\n{item}"))));
    // At one place, an item goes before the attribute of the next.
    insertions.sort_by_key(|(place, text)| (*place, text.starts_with("#[::")));

    let (mut spliced, mut copied) = (Vec::new(), 0);
    for (place, text) in insertions {
        spliced.extend(bytes[copied..place].iter().chain(text.as_bytes()));
        copied = place;
    }
    spliced.extend(&bytes[copied..]);
    spliced
}

fn attributes(source: &Source<'_>, selection: &Selection) -> Vec<(usize, String)> {
    let choices = selection.choices(source);
    let depth = selection.depth.map(|depth| format!("(depth = {depth})")).unwrap_or_default();
    let functions = source.scan.functions.iter().zip(&choices).filter(|(function, _)| !function.is_annotated);
    let attributes = functions.filter_map(|(function, &choice)| {
        let arguments = match (choice, function.outer) {
            (Choice::Timed, _) => &depth,
            // The outer function's attribute would time it.
            (_, Some(outer)) if choices[outer] == Choice::Timed => "(skip)",
            _ => return None,
        };
        Some((function.place, format!("#[::{CRATE}::timeit_all{arguments}]")))
    });
    attributes.collect()
}

/// The user's static keeps its name and type, since the program may call it.
fn counted(Allocator { name, attribute, conditions, .. }: &Allocator) -> String {
    let (counting, borrowed) = (format!("::{CRATE}::Counting"), format!("::{CRATE}::__private::Borrowed"));
    let item = format!("static __TIMEIT: {counting}<{borrowed}> = {counting}::new({borrowed}(&{name}));");
    format!(" {conditions} const _: () = {{ {attribute} {item} }};")
}

fn root_items(source: &Source<'_>, root: &Use<'_>) -> Vec<String> {
    let (name, counting) = (&root.module, format!("::{CRATE}::Counting"));
    let item = format!("static __TIMEIT: {counting} = {counting}::new(::{CRATE}::__private::System);");
    let mut items =
        vec![format!("#[cfg({ALLOCATOR_CFG} = {name:?})] const _: () = {{ #[global_allocator] {item} }};")];
    // Two checkouts that share a target folder look alike to Cargo, unless they read different values.
    items.push(format!("const _: () = {{ let _ = option_env!({ROOT_VARIABLE:?}); }};"));
    let known_as = dependency_name(root.package).replace('-', "_");
    let is_declared = source.scan.crates.iter().any(|declared| declared == CRATE);
    if !is_declared && (known_as != CRATE || root.target.edition == Edition::E2015) {
        items.push(format!("#[allow(unused_extern_crates)] extern crate {known_as} as {CRATE};"));
    }
    items
}

/// Cargo allows a package one name for a crate, so the one that it has chosen is kept.
pub fn dependency_name(package: &Package) -> &str {
    let dependency = package.dependencies.iter().find(|dependency| dependency.name == LIBRARY);
    dependency.and_then(|dependency| dependency.rename.as_deref()).unwrap_or(LIBRARY)
}
