//! The names of code that has no debug info, from symbol tables.

use std::fs::File;
use std::ops::Range;

use object::{Object, ObjectSymbol, SymbolKind};

use crate::linux::stack::Image;

/// In the order of their addresses.
pub struct Symbols(Vec<(Range<u64>, String)>);

impl Symbols {
    pub fn of(image: &Image) -> Self {
        let mut all = Vec::new();
        if let Some(elf) = image.contents().and_then(|bytes| object::File::parse(&**bytes).ok()) {
            all.extend(functions(&elf));
            let separate = separate_file(&elf).and_then(|file| Image::map(&file));
            all.extend(
                separate
                    .iter()
                    .flat_map(|bytes| object::File::parse(&**bytes))
                    .flat_map(|elf| functions(&elf)),
            );
        }
        // Of one function's names, `malloc` is better known than `__libc_malloc`.
        all.sort_by_key(|(range, name)| (range.start, name.starts_with('_'), name == "cfree", name.len()));
        all.dedup_by_key(|(range, _)| range.start);
        Self(all)
    }

    /// Still mangled. A stripped library names only what it exports, so the nearest name is not enough.
    pub fn at(&self, address: u64) -> Option<&str> {
        let (range, name) = self.0[..self.0.partition_point(|(range, _)| range.start <= address)].last()?;
        range.contains(&address).then_some(name)
    }
}

fn functions(elf: &object::File<'_>) -> Vec<(Range<u64>, String)> {
    let code = elf.symbols().chain(elf.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text);
    let named = code.filter(|symbol| symbol.size() > 0).filter_map(|symbol| {
        let without_version = symbol.name().ok()?.split('@').next()?;
        Some((symbol.address()..symbol.address().saturating_add(symbol.size()), without_version.into()))
    });
    named.collect()
}

/// Where a distribution's debug package puts the symbols that it stripped.
fn separate_file(elf: &object::File<'_>) -> Option<File> {
    let (first, rest) = elf.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    File::open(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug")).ok()
}
