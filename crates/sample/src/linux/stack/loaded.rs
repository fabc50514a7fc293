//! Reads a library out of a process's memory, for one that has no file, or has it no longer.

use std::ops::Range;
use std::path::PathBuf;

use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable, ProgramHeader, Sym};
use object::{NativeEndian, StringTable, pod};

use super::image::Symbol;
use super::memory::Memory;

type Header = FileHeader64<NativeEndian>;
type Segment = ProgramHeader64<NativeEndian>;

const ORDER: NativeEndian = NativeEndian;
/// The first page of an image has its build ID, its layout and, in a small one, the names that it exports.
const HEAD: usize = 4096;
const LONGEST: u64 = 256 << 20;

/// The code of a file in a process.
#[derive(Clone, PartialEq)]
pub struct Mapped {
    pub addresses: Range<u64>,
    /// In the file.
    pub offset: u64,
    pub inode: u64,
    /// Relative for the kernel's own library, and empty for code that was made at run time.
    pub path: PathBuf,
    /// Where the start of the file is mapped.
    pub head_address: Option<u64>,
}

impl Mapped {
    /// How the file begins in memory. Empty if that cannot be read, or is no executable or library.
    pub fn head(&self, memory: &Memory) -> Vec<u8> {
        let head = self.head_address.map(|address| memory.bytes(address, HEAD));
        head.filter(|head| head.starts_with(&elf::ELFMAG)).unwrap_or_default()
    }
}

/// A file that has the library's code and constants, and the functions that it exports.
pub fn copy(mapped: &Mapped, head: &[u8], memory: &Memory) -> Option<(Vec<u8>, Vec<Symbol>)> {
    let segments = Header::parse(head).ok()?.program_headers(ORDER, head).ok()?;
    // Data is left out, so that each load of one library gives the same bytes.
    let is_code = |segment: &Segment| segment.p_flags(ORDER).contains(elf::PF_X);
    let is_kept = |segment: &&Segment| {
        segment.p_type(ORDER) == elf::PT_LOAD
            && (is_code(segment) || !segment.p_flags(ORDER).contains(elf::PF_W))
    };
    let kept: Vec<_> = segments.iter().filter(is_kept).collect();
    let code = kept.iter().find(|segment| is_code(segment) && in_file(segment).end > mapped.offset)?;
    // How far the addresses in the process are from those that the file states.
    let shift = (mapped.addresses.start.wrapping_sub(mapped.offset))
        .wrapping_sub(code.p_vaddr(ORDER).wrapping_sub(code.p_offset(ORDER)));
    let read = |segment: &Segment| {
        let length = Some(segment.p_filesz(ORDER)).filter(|&length| length <= LONGEST)? as usize;
        Some(memory.bytes(shift.wrapping_add(segment.p_vaddr(ORDER)), length))
            .filter(|bytes| bytes.len() == length)
    };

    let length = kept.iter().map(|segment| in_file(segment).end).max().filter(|&length| length <= LONGEST)?;
    let mut file = vec![0; length as usize];
    for segment in &kept {
        let Range { start, end } = in_file(segment);
        file[start as usize..end as usize].copy_from_slice(&read(segment)?);
    }
    // The table of sections is not loaded.
    let (header, _) = pod::from_bytes_mut::<Header>(&mut file).ok()?;
    (header.e_shoff, header.e_shnum, header.e_shstrndx) = Default::default();

    let dynamic = segments.iter().find(|segment| segment.p_type(ORDER) == elf::PT_DYNAMIC).and_then(read);
    let from_address = |address: u64| {
        kept.iter().find_map(|segment| {
            let Range { start, end } = in_file(segment);
            file[start as usize..end as usize].get(address.checked_sub(segment.p_vaddr(ORDER))? as usize..)
        })
    };
    // glibc shifts the addresses in the dynamic segment, and musl and the kernel do not.
    let table = |address: u64| from_address(address.wrapping_sub(shift)).or_else(|| from_address(address));
    let exports = dynamic.and_then(|dynamic| exports(&dynamic, table)).unwrap_or_default();
    Some((file, exports))
}

fn in_file(segment: &Segment) -> Range<u64> {
    let (offset, length) = segment.file_range(ORDER);
    offset..offset.saturating_add(length)
}

/// `table` gives the bytes from an address in the dynamic segment on.
fn exports<'a>(dynamic: &[u8], table: impl Fn(u64) -> Option<&'a [u8]>) -> Option<Vec<Symbol>> {
    let entries: &[Dyn64<NativeEndian>] = pod::slice_from_all_bytes(dynamic).ok()?;
    let table = |tag| table(entries.iter().find(|entry| entry.d_tag(ORDER) == tag)?.d_val(ORDER));
    // Only a hash table tells how many symbols there are.
    let count = match table(elf::DT_HASH) {
        Some(hashes) => HashTable::<Header>::parse(ORDER, hashes).ok()?.symbol_table_length(),
        None => {
            GnuHashTable::<Header>::parse(ORDER, table(elf::DT_GNU_HASH)?).ok()?.symbol_table_length(ORDER)?
        }
    };
    let (symbols, _) =
        pod::slice_from_bytes::<Sym64<NativeEndian>>(table(elf::DT_SYMTAB)?, count as usize).ok()?;
    let names: StringTable<'_> = StringTable::new(table(elf::DT_STRTAB)?);
    let functions =
        symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC && symbol.st_size(ORDER) > 0);
    let named = functions.filter_map(|symbol| {
        let (start, name) = (symbol.st_value(ORDER), symbol.name(ORDER, names).ok()?);
        Some((start..start.saturating_add(symbol.st_size(ORDER)), String::from_utf8_lossy(name).into()))
    });
    Some(named.collect())
}
