//! An image's unwind tables, which have a rule for each instruction.

use gimli::{BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, FrameDescriptionEntry, NativeEndian};
use gimli::{UnwindContext, UnwindSection};
use object::read::elf::ProgramHeader;
use object::{Object, ObjectSection, ObjectSegment};
use once_cell::sync::OnceCell;

use super::bytes::Bytes;
use super::rule::{Reader, Rule};
use crate::linux::cpu;

/// The first address of each function and the offset of its entry, in order.
type Index = OnceCell<Vec<(u64, usize)>>;

#[derive(Default)]
pub struct Tables {
    bases: BaseAddresses,
    /// The linker's index of `eh_frame`, which a static program may lack.
    header: Bytes,
    eh_frame: (Bytes, Index),
    debug_frame: (Bytes, Index),
}

impl Tables {
    pub fn of(file: &object::File<'_>, bytes: &Bytes) -> Self {
        let object::File::Elf64(elf) = file else { return Self::default() };
        let from_address = |address: u64| {
            let rest = file.segments().find_map(|segment| {
                let rest = segment.data().ok()?.get(address.checked_sub(segment.address())? as usize..);
                rest.filter(|rest| !rest.is_empty())
            });
            bytes.part(rest.unwrap_or_default())
        };
        let section = |name| file.section_by_name(name).map(|section| section.address());
        let mut tables = Self::default();
        // The program headers lead to the tables also where the sections are stripped or were not loaded.
        let mut headers = elf.elf_program_headers().iter();
        if let Some(header) =
            headers.find(|header| header.p_type(elf.endian()) == object::elf::PT_GNU_EH_FRAME)
        {
            let address = header.p_vaddr(elf.endian());
            (tables.header, tables.bases) = (from_address(address), tables.bases.set_eh_frame_hdr(address));
        }
        let indexed = EhFrameHdr::new(&tables.header, NativeEndian).parse(&tables.bases, 8);
        let indexed = indexed.and_then(|header| header.eh_frame_ptr().direct()).ok();
        if let Some(address) = section(".eh_frame").or(indexed) {
            let whole = Some(bytes.section(file, ".eh_frame")).filter(|whole| !whole.is_empty());
            tables.eh_frame.0 = whole.unwrap_or_else(|| from_address(address));
            tables.bases = tables.bases.set_eh_frame(address);
        }
        tables.bases =
            tables.bases.set_text(section(".text").unwrap_or(0)).set_got(section(".got").unwrap_or(0));
        tables.debug_frame.0 = bytes.section(file, ".debug_frame");
        tables
    }

    /// `scratch` only spares an allocation.
    pub fn rule_at(&self, address: u64, scratch: &mut UnwindContext<usize>) -> Option<Rule> {
        let mut eh_frame = EhFrame::new(&self.eh_frame.0, NativeEndian);
        let mut debug_frame = DebugFrame::new(&self.debug_frame.0, NativeEndian);
        eh_frame.set_vendor(cpu::DWARF_VENDOR);
        debug_frame.set_vendor(cpu::DWARF_VENDOR);
        let header = EhFrameHdr::new(&self.header, NativeEndian).parse(&self.bases, 8).ok();
        let entry = match header.as_ref().and_then(|header| header.table()) {
            Some(index) => {
                index.fde_for_address(&eh_frame, &self.bases, address, EhFrame::cie_from_offset).ok()
            }
            None => self.search(&eh_frame, &self.eh_frame.1, address),
        };
        if let Some(entry) = entry {
            let row = entry.unwind_info_for_address(&eh_frame, &self.bases, scratch, address).ok()?;
            return Rule::new(row, entry.cie(), &eh_frame);
        }
        let entry = self.search(&debug_frame, &self.debug_frame.1, address)?;
        let row = entry.unwind_info_for_address(&debug_frame, &self.bases, scratch, address).ok()?;
        Rule::new(row, entry.cie(), &debug_frame)
    }

    fn search<'a, S: UnwindSection<Reader<'a>>>(
        &self,
        section: &S,
        index: &Index,
        address: u64,
    ) -> Option<FrameDescriptionEntry<Reader<'a>>> {
        let index = index.get_or_init(|| {
            let (mut entries, mut index) = (section.entries(&self.bases), Vec::new());
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(partial) = entry
                    && let Ok(entry) = partial.parse(S::cie_from_offset)
                    // The linker leaves the entries of functions that it dropped, at address 0.
                    && entry.initial_address() != 0
                {
                    index.push((entry.initial_address(), entry.offset()));
                }
            }
            index.sort_unstable();
            index
        });
        let &(_, offset) = index[..index.partition_point(|&(start, _)| start <= address)].last()?;
        let entry = section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset).ok();
        entry.filter(|entry| entry.contains(address))
    }
}
