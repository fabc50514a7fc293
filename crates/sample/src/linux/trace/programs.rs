//! Tells from a program's file whether being traced would break it.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::libc;
use nix::unistd::Pid;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache};

use super::status;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict {
    /// It is set-user-ID, set-group-ID or has capabilities, which the kernel withheld since it was traced.
    Privileges,
    /// At exit, LeakSanitizer traces its own process. AddressSanitizer includes it.
    LeakCheck,
    /// It calls `ptrace`, and no process can have two tracers.
    Tracing,
}

/// Remembers files by device, inode and time of change, since a run may start one thousands of times.
#[derive(Default)]
pub struct Programs(HashMap<(u64, u64, i64, i64), Option<Conflict>>);

impl Programs {
    /// `link` leads to the file that the process has just executed.
    pub fn conflict(&mut self, process: Pid, link: &Path, file: &Metadata) -> Option<Conflict> {
        let lacks = |bit, field, id| {
            file.mode() & bit != 0 && status::effective_id(process, field).is_ok_and(|it| it != id)
        };
        let lacks_capabilities = || {
            rustix::fs::getxattr(link, "security.capability", &mut [0; 32]).is_ok()
                && !status::has_capabilities(process)
        };
        if lacks(libc::S_ISUID, "Uid", file.uid())
            || lacks(libc::S_ISGID, "Gid", file.gid())
            || lacks_capabilities()
        {
            return Some(Conflict::Privileges);
        }
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        *self.0.entry(key).or_insert_with(|| by_symbols(link))
    }
}

pub fn by_symbols(path: &Path) -> Option<Conflict> {
    let data = ReadCache::new(File::open(path).ok()?);
    let file = ElfFile64::<Endianness, _>::parse(&data).ok()?;
    // The full table can be long. It is needed only without imports, and for a sanitizer's runtime, which starts early.
    let is_enough = file.dynamic_symbols().count() > 1 && file.section_by_name(".preinit_array").is_none();
    let symbols = file.dynamic_symbols().chain(file.symbols().take_while(|_| !is_enough));
    let mut conflict = None;
    for symbol in symbols {
        match symbol.name_bytes().unwrap_or_default() {
            b"__asan_init" | b"__lsan_init" => return Some(Conflict::LeakCheck),
            b"ptrace" => conflict = Some(Conflict::Tracing),
            _ => {}
        }
    }
    conflict
}
