//! The process: its environment, its hooks, and the libraries in it.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

pub fn at_exit(run: extern "C" fn()) {
    // SAFETY: `run` is a safe function, in code that is kept loaded.
    unsafe { libc::atexit(run) };
}

/// # Safety
/// `parent` and `child` must be sound to call after `before`, on the same thread.
pub unsafe fn at_fork(
    before: extern "C" fn(),
    parent: unsafe extern "C" fn(),
    child: unsafe extern "C" fn(),
) {
    // SAFETY: `fork` calls them in the order that the caller allows.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}

/// Reads a variable in place, which is empty if it is not set.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: the result is null or a C string. Whoever changes the environment must see to it
    // that no other thread is reading.
    read(unsafe {
        libc::getenv(name.as_ptr()).as_ref().map_or(b"", |value| CStr::from_ptr(value).to_bytes())
    })
}

/// A copy that is never freed.
pub fn variable(name: &CStr) -> Option<&'static OsStr> {
    // SAFETY: `strdup` gives null or a C string of its own, from what is null or a C string as above.
    unsafe { leaked(libc::strdup(libc::getenv(name.as_ptr()).as_ref()?)) }
}

/// A copy that is never freed.
pub fn current_folder() -> Option<&'static OsStr> {
    let mut path = [0; libc::PATH_MAX as usize];
    // SAFETY: `getcwd` gives null or a C string in the buffer, and `strdup` null or one of its own.
    unsafe { leaked(libc::strdup(libc::getcwd(path.as_mut_ptr(), path.len()).as_ref()?)) }
}

/// # Safety
/// It must be null, or a C string that is never changed or freed.
unsafe fn leaked(text: *const c_char) -> Option<&'static OsStr> {
    // SAFETY: passed on to the caller.
    (!text.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

#[cfg(not(target_feature = "crt-static"))]
fn object_at(address: *const c_void) -> Option<libc::Dl_info> {
    // SAFETY: the record is plain data, which this call only fills in.
    unsafe {
        let mut object: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut object) != 0 && !object.dli_fname.is_null()).then_some(object)
    }
}

/// Makes `dlclose` leave the library that holds this address in place. False if it is in no library.
#[cfg(not(target_feature = "crt-static"))]
pub fn keep_loaded(address: *const c_void) -> bool {
    let Some(object) = object_at(address) else { return false };
    #[cfg(target_os = "linux")]
    // SAFETY: it only reads what the kernel passed to the program.
    let program = object_at(unsafe { libc::getauxval(libc::AT_PHDR) } as *const c_void);
    #[cfg(not(target_os = "linux"))]
    let program: Option<libc::Dl_info> = None;
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    program.is_none_or(|program| program.dli_fbase != object.dli_fbase)
        // SAFETY: the name is the loader's own, and nothing new is loaded.
        && !unsafe { libc::dlopen(object.dli_fname, flags) }.is_null()
}

#[cfg(target_feature = "crt-static")]
pub fn keep_loaded(_: *const c_void) -> bool {
    false
}

/// The program or library that holds this copy of the recorder, as the loader names it.
pub fn own_file() -> Option<&'static OsStr> {
    #[cfg(not(target_feature = "crt-static"))]
    // SAFETY: the name is the loader's own, and lasts as long as this code does.
    return unsafe { leaked(object_at(own_file as *const c_void)?.dli_fname) };
    #[cfg(target_feature = "crt-static")]
    None
}

/// Adds a line with this name to `/proc/self/maps` for good, and keeps no descriptor open.
pub fn add_named_mapping(_name: &CStr) -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: the name is a C string, the descriptor is ours alone, and the mapping is new and never touched.
    return unsafe {
        let file = libc::syscall(libc::SYS_memfd_create, _name.as_ptr(), libc::MFD_CLOEXEC) as libc::c_int;
        file >= 0 && {
            let mapping = libc::mmap(std::ptr::null_mut(), 1, libc::PROT_NONE, libc::MAP_PRIVATE, file, 0);
            libc::close(file);
            mapping != libc::MAP_FAILED
        }
    };
    #[cfg(not(target_os = "linux"))]
    false
}
