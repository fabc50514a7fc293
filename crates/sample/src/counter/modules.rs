//! Which program or library has an address. A process may end before the sampler has read its map.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use super::arena::Arena;
use super::records::{ModuleRecord, file_identity};
use super::system::{self, LoadedObject};

#[repr(C)]
struct Module {
    record: ModuleRecord,
    found: Found,
    addresses: Range<usize>,
    older: *mut Module,
}

#[derive(Clone, Copy)]
pub struct Found {
    /// That of its record.
    pub number: u32,
    /// Whether it was loaded after the counter, and so may be unloaded before it.
    pub is_plugin: bool,
}

/// A forked child goes on from its parent's list.
static NEWEST: AtomicPtr<Module> = AtomicPtr::new(std::ptr::null_mut());
/// The end of that list, which has no plug-in.
static PERMANENT: AtomicPtr<Module> = AtomicPtr::new(std::ptr::null_mut());
static UNLOADS: AtomicU64 = AtomicU64::new(0);

/// Among the modules that are known.
pub fn find(address: usize) -> Option<Found> {
    // SAFETY: a module is whole before it is published, and is not changed after.
    let module = |pointer: *mut Module| unsafe { pointer.as_ref() };
    let mut all = std::iter::successors(module(NEWEST.load(Acquire)), |newer| module(newer.older));
    all.find(|module| module.addresses.contains(&address)).map(|module| module.found)
}

/// Adds those that have been loaded since the last call. It takes the loader's lock.
pub fn add_new(arena: &Arena) {
    unsafe extern "C" fn visit(object: *const LoadedObject, _: usize, arena: *mut c_void) -> c_int {
        // SAFETY: the loader hands over a description that is valid during the call, and the pointer given below.
        unsafe {
            forget_unloaded(&*object);
            add(&*object, &*arena.cast());
        }
        0
    }
    // SAFETY: `visit` only reads through the pointer, and only during the call.
    unsafe { system::dl_iterate_phdr(visit, std::ptr::from_ref(arena).cast_mut().cast()) };
    let _ = PERMANENT.compare_exchange(std::ptr::null_mut(), NEWEST.load(Acquire), Release, Relaxed);
}

/// How many libraries the process has unloaded. It takes the loader's lock.
pub fn unloads() -> u64 {
    unsafe extern "C" fn visit(object: *const LoadedObject, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader hands over a description that is valid during the call.
        forget_unloaded(unsafe { &*object });
        1
    }
    // SAFETY: `visit` does not use the pointer.
    unsafe { system::dl_iterate_phdr(visit, std::ptr::null_mut()) };
    UNLOADS.load(Relaxed)
}

/// The loader does not say which plug-in has gone, so all are forgotten, and added again when they are met.
fn forget_unloaded(any: &LoadedObject) {
    if UNLOADS.swap(any.unloads, Relaxed) != any.unloads {
        NEWEST.store(PERMANENT.load(Acquire), Release);
    }
}

/// # Safety
/// The object's pointers must be the loader's.
unsafe fn add(object: &LoadedObject, arena: &Arena) -> Option<()> {
    // SAFETY: by the caller's promise.
    let segments = unsafe { std::slice::from_raw_parts(object.segments, object.segment_count.into()) };
    let loaded = || segments.iter().filter(|segment| segment.kind == system::PT_LOAD);
    let start = object.bias.wrapping_add(loaded().map(|segment| segment.address).min()?);
    let end = object.bias.wrapping_add(loaded().map(|segment| segment.address + segment.size).max()?);
    if find(start).is_some() {
        return None;
    }
    // SAFETY: by the caller's promise.
    let given = if object.name.is_null() { c"" } else { unsafe { CStr::from_ptr(object.name) } }.to_bytes();
    let (room, path) = arena.slice::<u8>(path_room(given))?;
    let length = write_path(given, room)?;
    let identity = identity_of(&room[..length]).unwrap_or(0).into();
    let record = ModuleRecord {
        identity,
        bias: (object.bias as u64).into(),
        path: path.into(),
        path_length: (length as u32).into(),
    };
    let module = arena.place(|number| Module {
        record,
        found: Found { number, is_plugin: !PERMANENT.load(Acquire).is_null() },
        addresses: start..end,
        older: NEWEST.load(Acquire),
    })?;
    // The loader's lock keeps other threads out. Where there is none, a module that is lost here is added again.
    NEWEST.store(module, Release);
    Some(())
}

fn identity_of(path: &[u8]) -> Option<u64> {
    /// `std` allocates to pass on a longer one.
    const LONGEST_PATH: usize = 300;
    let file =
        std::fs::metadata(OsStr::from_bytes(Some(path).filter(|path| path.len() < LONGEST_PATH)?)).ok()?;
    Some(file_identity(file.ino(), file.len(), file.mtime_nsec()))
}

fn path_room(given: &[u8]) -> usize {
    const PATH_MAX: usize = 4096;
    given.len() + if given.starts_with(b"/") { 0 } else { PATH_MAX + 1 }
}

/// The loader gives the program no name, and a library the one that it was opened by. Returns the length.
fn write_path(given: &[u8], room: &mut [u8]) -> Option<usize> {
    let start = match given {
        [] => return Some(system::link_target(c"/proc/self/exe", room)?.len()),
        [b'/', ..] => 0,
        _ => {
            let folder = system::link_target(c"/proc/self/cwd", room)?.len();
            *room.get_mut(folder)? = b'/';
            folder + 1
        }
    };
    room.get_mut(start..start + given.len())?.copy_from_slice(given);
    Some(start + given.len())
}
