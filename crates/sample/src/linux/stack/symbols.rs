//! The names and extents of functions, from symbol tables.

use std::fs::File;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::image::{self, Image, Source, Symbol};

/// In the order of their addresses.
pub struct Symbols(Vec<Symbol>);

impl Symbols {
    pub fn of(image: &Image) -> Self {
        let (mut all, mut labels) = (Vec::new(), Vec::new());
        if let Source::Memory(exports) = &image.source {
            all.clone_from(exports);
        }
        if let Some(elf) = image.contents().and_then(|bytes| object::File::parse(&**bytes).ok()) {
            add_functions(&elf, &mut all, &mut labels);
            if let Some(separate) = separate_file(&elf).and_then(|file| image::map(&file))
                && let Ok(elf) = object::File::parse(&*separate)
            {
                add_functions(&elf, &mut all, &mut labels);
            }
        }
        let mut functions = Self::sorted(all);
        labels.retain(|(range, _)| functions.at(range.start).is_none());
        functions.0.append(&mut labels);
        Self::sorted(functions.0)
    }

    fn sorted(mut all: Vec<Symbol>) -> Self {
        // Of one function's names, `malloc` is better known than `__libc_malloc`.
        all.sort_by_key(|(range, name)| (range.start, name.starts_with('_'), name == "cfree", name.len()));
        all.dedup_by_key(|(range, _)| range.start);
        Self(all)
    }

    /// A stripped library names only what it exports, so the nearest name is not enough.
    pub fn at(&self, address: u64) -> Option<&Symbol> {
        let nearest = self.0[..self.0.partition_point(|(range, _)| range.start <= address)].last();
        nearest.filter(|(range, _)| range.contains(&address))
    }
}

/// `labels` gets the names that assembly gives no size. Each may reach to the end of its section, and so is
/// taken only from a table that has the functions after it too.
fn add_functions(elf: &object::File<'_>, functions: &mut Vec<Symbol>, labels: &mut Vec<Symbol>) {
    let tables =
        elf.symbols().map(|symbol| (symbol, true)).chain(elf.dynamic_symbols().map(|symbol| (symbol, false)));
    for (symbol, is_complete) in tables {
        let Some(name) = symbol.name().ok().and_then(|name| name.split('@').next()) else { continue };
        let start = symbol.address();
        if symbol.kind() == SymbolKind::Text && symbol.size() > 0 {
            functions.push((start..start.saturating_add(symbol.size()), name.into()));
        } else if is_complete
            // On AArch64, names such as `$x` mark where code follows data.
            && !name.is_empty() && !name.starts_with(['$', '.'])
            && let Some(section) = symbol.section_index().and_then(|index| elf.section_by_index(index).ok())
            && section.kind() == SectionKind::Text
        {
            labels.push((start..section.address().saturating_add(section.size()), name.into()));
        }
    }
}

/// Where a distribution's debug package puts the symbols that it stripped.
fn separate_file(elf: &object::File<'_>) -> Option<File> {
    let (first, rest) = elf.build_id().ok()??.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    File::open(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug")).ok()
}
