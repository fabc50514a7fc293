//! What the counter needs of the C library. The numbers are the same on x86-64 and AArch64 unless they say otherwise.

use std::ffi::{c_char, c_int, c_long, c_ulong, c_void};

pub const READ_WRITE: c_int = 1 | 2;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 2 | 0x20;
pub const MREMAP_MAYMOVE: c_int = 1;
pub const MADV_DONTDUMP: c_int = 16;
pub const MADV_WIPEONFORK: c_int = 18;
pub const PT_LOAD: u32 = 1;
const PR_GET_NAME: c_int = 16;
const AT_RANDOM: c_ulong = 25;
const EINVAL: c_int = 22;
const SYS_GETTID: c_long = if cfg!(target_arch = "x86_64") { 186 } else { 178 };
const SYS_RT_SIGPROCMASK: c_long = if cfg!(target_arch = "x86_64") { 14 } else { 135 };

/// The start of `dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    pub bias: usize,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
    loads: u64,
    pub unloads: u64,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    flags: u32,
    offset: usize,
    pub address: usize,
    physical_address: usize,
    file_size: usize,
    pub size: usize,
    alignment: usize,
}

pub type Visitor = unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int;

unsafe extern "C" {
    pub fn mmap(
        at: *mut c_void,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn mremap(old: *mut c_void, old_size: usize, size: usize, flags: c_int, ...) -> *mut c_void;
    pub fn munmap(at: *mut c_void, size: usize) -> c_int;
    pub fn madvise(at: *mut c_void, size: usize, advice: c_int) -> c_int;
    pub fn dl_iterate_phdr(visit: Visitor, data: *mut c_void) -> c_int;
    pub fn pthread_atfork(
        before: Option<extern "C" fn()>,
        parent: Option<extern "C" fn()>,
        child: Option<extern "C" fn()>,
    ) -> c_int;
    fn readlink(path: *const c_char, target: *mut c_char, size: usize) -> isize;
    fn prctl(option: c_int, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    safe fn getauxval(key: c_ulong) -> c_ulong;
    safe fn pthread_self() -> usize;
    safe fn __errno_location() -> *mut c_int;
}

/// `None` for the failure of `mmap` or `mremap`.
pub fn mapped(start: *mut c_void) -> Option<*mut c_void> {
    (start.addr() != usize::MAX).then_some(start)
}

/// The program may allocate between a call that failed and its look at `errno`.
pub fn keeping_errno(work: impl FnOnce()) {
    // SAFETY: the C library gives the address of this thread's own number.
    let saved = unsafe { *__errno_location() };
    work();
    // SAFETY: as above.
    unsafe { *__errno_location() = saved };
}

/// The target of a link, as far as it fits.
pub fn link_target<'a>(path: &std::ffi::CStr, room: &'a mut [u8]) -> Option<&'a [u8]> {
    // SAFETY: the path ends with a zero, and the call writes no more than the room's length.
    let length = unsafe { readlink(path.as_ptr(), room.as_mut_ptr().cast(), room.len()) };
    room.get(..usize::try_from(length).ok()?)
}

/// Whether the eight bytes there can be read. The kernel reads a signal mask before it looks at what to do with it.
pub fn is_readable(address: usize) -> bool {
    // SAFETY: with this action the call changes nothing, and it fails cleanly for any address.
    address != 0
        && unsafe {
            syscall(SYS_RT_SIGPROCMASK, -1 as c_long, address, 0usize, 8usize);
            *__errno_location() == EINVAL
        }
}

pub fn thread_id() -> u32 {
    // SAFETY: the call has no arguments, and cannot fail.
    unsafe { syscall(SYS_GETTID) as u32 }
}

pub fn thread_name() -> [u64; 2] {
    let mut name = [0u64; 2];
    // SAFETY: the call writes at most 16 bytes.
    unsafe { prctl(PR_GET_NAME, name.as_mut_ptr()) };
    name
}

/// An address that no other living thread has, and which is just above all frames of this one's stack. The C
/// library keeps a thread's descriptor there, and the kernel puts some random bytes above the first thread's.
pub fn stack_top() -> usize {
    if thread_id() == std::process::id() { getauxval(AT_RANDOM) as usize } else { pthread_self() }
}
