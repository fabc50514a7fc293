//! The functions at an address, inlined ones included, each with its position in the source.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, Reader as _};
use once_cell::unsync::OnceCell;

use crate::linux::stack::{Bytes, Image, Symbols};

type Reader = gimli::EndianReader<gimli::NativeEndian, Bytes>;
type Unit = gimli::Unit<Reader>;

/// A function that is running at an address.
#[derive(Default)]
pub struct Function {
    /// Demangled, with the arguments of a generic instance.
    pub name: String,
    /// Its last segment alone: `next`, or `{closure#0}`.
    pub own_name: String,
    pub declared: Position,
    /// Where it is, or makes its call. Code that the optimiser merged from several lines has no line, and
    /// then its file means nothing either.
    pub at: Position,
    /// The offset of its declaration in the debug info.
    entry: Option<usize>,
}

/// A line or column is 0 if it is not known. The column counts bytes from 1.
#[derive(Default)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

pub struct DebugInfo {
    image: Arc<Image>,
    dwarf: Option<(addr2line::Context<Reader>, Units)>,
    symbols: OnceCell<Symbols>,
}

impl DebugInfo {
    pub fn of(image: Arc<Image>) -> Self {
        let dwarf = load(&image).map(Arc::new).and_then(|dwarf| {
            let context = addr2line::Context::from_arc_dwarf(dwarf.clone()).ok()?;
            let headers = dwarf.units().map_while(Result::ok).collect();
            Some((context, Units { dwarf, headers, parsed: HashMap::new(), crates: HashMap::new() }))
        });
        Self { image, dwarf, symbols: OnceCell::new() }
    }

    /// The outermost first. There is always one.
    pub fn functions_at(&mut self, address: u64) -> Vec<Function> {
        let mut functions = self.described(address).unwrap_or_default();
        if functions.is_empty() {
            let symbol = self.symbols.get_or_init(|| Symbols::of(&self.image)).at(address);
            let name = symbol.map_or_else(|| format!("[{}]", self.image.name), |(_, name)| demangled(name));
            functions.push(Function { name, ..Function::default() });
        }
        functions.reverse();
        functions
    }

    /// The crate in whose source a Rust function is. Its name need not say, as under `no_mangle`.
    pub fn crate_of(&mut self, function: &Function) -> Option<String> {
        self.image.contents()?;
        self.dwarf.as_mut()?.1.crate_at(function.entry?)
    }

    fn described(&mut self, address: u64) -> Option<Vec<Function>> {
        self.image.contents()?;
        let (context, units) = self.dwarf.as_mut()?;
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let (mut frames, mut functions) = (context.find_frames(address).skip_all_loads().ok()?, Vec::new());
        while let Some(frame) = frames.next().ok()? {
            let symbol = frame.function.as_ref()?.raw_name().ok()?;
            let Function { own_name, declared, entry, .. } =
                units.declaration(&unit, frame.dw_die_offset?).unwrap_or_default();
            let (own_name, arguments) = own_name.split_at(own_name.find('<').unwrap_or(own_name.len()));
            // Rust's older mangling has generic arguments only for drop glue, and its newer one has them already.
            let name = demangled(&symbol);
            let lacks_arguments = symbol.starts_with("_ZN") && is_rust(&frame) && !name.ends_with('>');
            let at = frame.location.as_ref();
            functions.push(Function {
                name: if lacks_arguments { name + arguments } else { name },
                own_name: own_name.into(),
                declared,
                at: Position {
                    file: at.and_then(|at| at.file).unwrap_or_default().into(),
                    line: at.and_then(|at| at.line).unwrap_or(0),
                    column: at.and_then(|at| at.column).unwrap_or(0),
                },
                entry,
            });
        }
        Some(functions)
    }
}

fn is_rust(frame: &addr2line::Frame<'_, Reader>) -> bool {
    frame.function.as_ref().is_some_and(|function| function.language == Some(gimli::DW_LANG_Rust))
}

fn demangled(symbol: &str) -> String {
    // The demangler of C++ also takes bare types, so it would turn a C function `f` into `float`.
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    if is_mangled { addr2line::demangle_auto(symbol.into(), None).into() } else { symbol.into() }
}

fn load(image: &Image) -> Option<gimli::Dwarf<Reader>> {
    let bytes = image.contents()?;
    let elf = object::File::parse(&**bytes).ok()?;
    let section =
        |id: gimli::SectionId| Ok::<_, ()>(Reader::new(bytes.section(&elf, id.name()), gimli::NativeEndian));
    gimli::Dwarf::load(section).ok()
}

/// The units that declarations are in. After link-time optimisation, those are not the code's own.
struct Units {
    dwarf: Arc<gimli::Dwarf<Reader>>,
    headers: Vec<gimli::UnitHeader<Reader>>,
    parsed: HashMap<usize, Option<Rc<Unit>>>,
    /// By a unit's offset: the offset of each of its outermost entries, with its name if it is a namespace.
    crates: HashMap<usize, Vec<(usize, Option<String>)>>,
}

impl Units {
    /// A function's own name and declaration, which an instance leaves to the entries that it refers to.
    fn declaration(&mut self, unit: &Unit, mut offset: gimli::UnitOffset) -> Option<Function> {
        const MOST_REFERENCES: usize = 4;
        let mut other: Option<Rc<Unit>> = None;
        for _ in 0..MOST_REFERENCES {
            let unit = other.as_deref().unwrap_or(unit);
            let entry = unit.entry(offset).ok()?;
            if let Some(name) = entry.attr_value(gimli::DW_AT_name) {
                let line = entry.attr_value(gimli::DW_AT_decl_line).and_then(|line| line.udata_value());
                let file = entry.attr_value(gimli::DW_AT_decl_file).and_then(|file| self.path(unit, file));
                return Some(Function {
                    own_name: self.text(unit, name)?,
                    declared: Position {
                        file: file.unwrap_or_default(),
                        line: line.unwrap_or(0) as u32,
                        column: 0,
                    },
                    entry: offset.to_debug_info_offset(&unit.header).map(|offset| offset.0),
                    ..Function::default()
                });
            }
            match entry
                .attr_value(gimli::DW_AT_abstract_origin)
                .or(entry.attr_value(gimli::DW_AT_specification))?
            {
                AttributeValue::UnitRef(next) => offset = next,
                AttributeValue::DebugInfoRef(next) => {
                    let unit = self.containing(next)?;
                    (offset, other) = (next.to_unit_offset(&unit.header)?, Some(unit));
                }
                _ => break,
            }
        }
        None
    }

    fn text(&self, unit: &Unit, value: AttributeValue<Reader>) -> Option<String> {
        Some(self.dwarf.attr_string(unit, value).ok()?.to_string_lossy().ok()?.into())
    }

    fn path(&self, unit: &Unit, file: AttributeValue<Reader>) -> Option<String> {
        let AttributeValue::FileIndex(index) = file else { return None };
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let compiled_in = unit.comp_dir.as_ref().and_then(|folder| folder.to_string_lossy().ok());
        let mut path = PathBuf::from(&*compiled_in.unwrap_or_default());
        // The first folder is the one that it was compiled in.
        let folder = file.directory(header).filter(|_| file.directory_index() != 0);
        path.extend(folder.and_then(|folder| self.text(unit, folder)));
        path.push(self.text(unit, file.path_name())?);
        path.into_os_string().into_string().ok()
    }

    /// The name of the outermost namespace around an entry.
    fn crate_at(&mut self, entry: usize) -> Option<String> {
        let unit = self.containing(gimli::DebugInfoOffset(entry))?;
        let start = unit.header.offset().0;
        if !self.crates.contains_key(&start) {
            self.crates.insert(start, self.outermost(&unit).unwrap_or_default());
        }
        let outermost = &self.crates[&start];
        outermost[..outermost.partition_point(|(offset, _)| start + offset <= entry)].last()?.1.clone()
    }

    fn outermost(&self, unit: &Unit) -> Option<Vec<(usize, Option<String>)>> {
        let (mut tree, mut found) = (unit.entries_tree(None).ok()?, Vec::new());
        let mut children = tree.root().ok()?.children();
        while let Some(child) = children.next().ok()? {
            let entry = child.entry();
            let name = entry.attr_value(gimli::DW_AT_name).filter(|_| entry.tag() == gimli::DW_TAG_namespace);
            found.push((entry.offset().0, name.and_then(|name| self.text(unit, name))));
        }
        Some(found)
    }

    fn containing(&mut self, offset: gimli::DebugInfoOffset) -> Option<Rc<Unit>> {
        let index = self.headers.partition_point(|header| header.offset().0 <= offset.0).checked_sub(1)?;
        let parse = || self.dwarf.unit(self.headers[index].clone()).ok().map(Rc::new);
        self.parsed.entry(index).or_insert_with(parse).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::demangled;

    #[test]
    fn only_mangled_names_are_demangled() {
        let symbols = ["f", "_Z4workf", "_ZN3app4work17h0123456789abcdefE", "_RNvC3app4work"];
        assert_eq!(symbols.map(demangled), ["f", "work(float)", "app::work", "app::work"]);
    }
}
