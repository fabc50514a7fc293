//! The functions at an address, inlined ones included, each with its position in the source.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, Reader as _};
use object::{Object, ObjectSection};
use once_cell::unsync::OnceCell;

use super::symbols::Symbols;
use crate::linux::stack::{Bytes, Image};

type Reader = gimli::EndianReader<gimli::NativeEndian, Bytes>;
type Unit = gimli::Unit<Reader>;

/// A function that is running at an address.
#[derive(Default)]
pub struct Function {
    /// Demangled, with the arguments of a generic instance.
    pub name: String,
    /// Its last segment alone: `next`, or `{closure#0}`.
    pub own_name: String,
    /// The line on which it is declared. Like `line` and `column`, it is 0 if it is not known.
    pub first_line: u32,
    pub file: String,
    /// Where it is, or makes its call. The column counts bytes from 1.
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
            Some((context, Units { dwarf, headers, parsed: HashMap::new() }))
        });
        Self { image, dwarf, symbols: OnceCell::new() }
    }

    /// The outermost first. There is always one.
    pub fn functions_at(&mut self, address: u64) -> Vec<Function> {
        let mut functions = self.described(address).unwrap_or_default();
        if functions.is_empty() {
            let symbol = self.symbols.get_or_init(|| Symbols::of(&self.image)).at(address);
            let name = symbol.map_or_else(|| format!("[{}]", self.image.name), demangled);
            functions.push(Function { name, ..Function::default() });
        }
        functions.reverse();
        functions
    }

    fn described(&mut self, address: u64) -> Option<Vec<Function>> {
        self.image.contents()?;
        let (context, units) = self.dwarf.as_mut()?;
        let unit = context.find_dwarf_and_unit(address).skip_all_loads()?;
        let (mut frames, mut functions) = (context.find_frames(address).skip_all_loads().ok()?, Vec::new());
        while let Some(frame) = frames.next().ok()? {
            let symbol = frame.function.as_ref()?.raw_name().ok()?;
            let (declared, first_line) = units.declaration(&unit, frame.dw_die_offset?).unwrap_or_default();
            let (own_name, arguments) = declared.split_at(declared.find('<').unwrap_or(declared.len()));
            // Rust's older mangling has generic arguments only for drop glue, and its newer one has them already.
            let name = demangled(&symbol);
            let lacks_arguments = symbol.starts_with("_ZN") && is_rust(&frame) && !name.ends_with('>');
            let at = frame.location.as_ref();
            functions.push(Function {
                name: if lacks_arguments { name + arguments } else { name },
                own_name: own_name.into(),
                first_line,
                file: at.and_then(|at| at.file).unwrap_or_default().into(),
                line: at.and_then(|at| at.line).unwrap_or(0),
                column: at.and_then(|at| at.column).unwrap_or(0),
            });
        }
        Some(functions)
    }
}

fn is_rust(frame: &addr2line::Frame<'_, Reader>) -> bool {
    frame.function.as_ref().is_some_and(|function| function.language == Some(gimli::DW_LANG_Rust))
}

fn demangled(symbol: &str) -> String {
    addr2line::demangle_auto(symbol.into(), None).into()
}

fn load(image: &Image) -> Option<gimli::Dwarf<Reader>> {
    let bytes = image.contents()?;
    let elf = object::File::parse(&**bytes).ok()?;
    let section = |id: gimli::SectionId| {
        let data =
            match elf.section_by_name(id.name()).map(|section| section.uncompressed_data()).transpose()? {
                Some(Cow::Borrowed(part)) => bytes.part(part),
                other => Bytes::new(other.unwrap_or_default().into_owned()),
            };
        object::Result::Ok(Reader::new(data, gimli::NativeEndian))
    };
    gimli::Dwarf::load(section).ok()
}

/// The units that declarations are in. After link-time optimisation, those are not the code's own.
struct Units {
    dwarf: Arc<gimli::Dwarf<Reader>>,
    headers: Vec<gimli::UnitHeader<Reader>>,
    parsed: HashMap<usize, Option<Rc<Unit>>>,
}

impl Units {
    /// A function's name and line, which an instance leaves to the entries that it refers to.
    fn declaration(&mut self, unit: &Unit, mut offset: gimli::UnitOffset) -> Option<(String, u32)> {
        const MOST_REFERENCES: usize = 4;
        let mut other: Option<Rc<Unit>> = None;
        for _ in 0..MOST_REFERENCES {
            let unit = other.as_deref().unwrap_or(unit);
            let entry = unit.entry(offset).ok()?;
            if let Some(name) = entry.attr_value(gimli::DW_AT_name) {
                let name = self.dwarf.attr_string(unit, name).ok()?;
                let line = entry.attr_value(gimli::DW_AT_decl_line).and_then(|line| line.udata_value());
                return Some((name.to_string_lossy().ok()?.into(), line.unwrap_or(0) as u32));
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

    fn containing(&mut self, offset: gimli::DebugInfoOffset) -> Option<Rc<Unit>> {
        let index = self.headers.partition_point(|header| header.offset().0 <= offset.0).checked_sub(1)?;
        let parse = || self.dwarf.unit(self.headers[index].clone()).ok().map(Rc::new);
        self.parsed.entry(index).or_insert_with(parse).clone()
    }
}
