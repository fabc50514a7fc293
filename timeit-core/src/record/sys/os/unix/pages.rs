//! Memory straight from the kernel.

use std::ptr::{self, NonNull};

/// Zeroed pages, which take no memory until they are touched.
pub fn map(size: usize) -> Option<NonNull<u8>> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and replaces none.
    let pages = unsafe { libc::mmap(ptr::null_mut(), size, access, kind, -1, 0) };
    NonNull::new(pages.cast()).filter(|_| pages != libc::MAP_FAILED)
}

/// # Safety
/// The pages must be from [`map`] with this size, and no longer in use.
pub unsafe fn unmap(pages: NonNull<u8>, size: usize) {
    // SAFETY: passed on to the caller.
    unsafe { libc::munmap(pages.as_ptr().cast(), size) };
}
