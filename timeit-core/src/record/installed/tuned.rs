//! `Counting<System>` at half the cost, for optimised builds on x86-64 Linux.
//!
//! It saves no registers around `malloc` and `free`, which it reaches by a jump. That takes a
//! thread-local of its own: in a library, the compiler treats reading one as a call.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::{asm, global_asm};

use crate::record::allocator::{Counting, count_alloc, count_free};
use crate::record::frame::Detail;
use crate::record::thread::{Thread, UNSTARTED};

#[global_allocator]
static ALLOCATOR: Tuned = Tuned;
static COUNTING: Counting = Counting::new(System);

/// A block this small is refused only when memory has run out, so it is counted without waiting for the answer.
const SMALL: usize = 4096;
/// What `System` takes from `malloc` without more ado.
const MALLOC_ALIGN: usize = 16;

// A copy of the active record's address. Its name is built on a mangled one, so it is unique.
global_asm!(
    ".pushsection .tdata.{first}.active, \"awT\", @progbits",
    ".balign 8",
    ".globl {first}.active",
    ".hidden {first}.active",
    ".type {first}.active, @object",
    ".size {first}.active, 8",
    "{first}.active: .quad {first}",
    ".popsection",
    first = sym UNSTARTED,
);

/// Runs an instruction with the copy at `%fs:(%rax)`. A TLS descriptor also works under `dlopen`.
/// Older loaders may change vector registers in that call, so a function that uses this is never inlined.
macro_rules! with_copy {
    ($instruction:literal, $($operands:tt)*) => {
        asm!(
            "leaq {first}.active@TLSDESC(%rip), %rax",
            "call *{first}.active@TLSCALL(%rax)",
            $instruction,
            first = sym UNSTARTED,
            $($operands)*,
            options(att_syntax),
        )
    };
}

#[inline(never)]
pub extern "C" fn copy_active(thread: &'static Thread) {
    // SAFETY: it writes this thread's copy, and a descriptor's call keeps all general registers but `rax`.
    unsafe { with_copy!("movq %rdi, %fs:(%rax)", in("rdi") thread, out("rax") _) }
}

#[inline(always)]
fn current_detail() -> &'static Detail {
    let thread: *const Thread;
    // SAFETY: the call is as above. The copy holds what `active` returns, which is a live record.
    unsafe {
        with_copy!("movq %fs:(%rax), %rax", out("rax") thread);
        (*thread).current.get().detail
    }
}

/// Each of these has the contract of its namesake in `GlobalAlloc`, with the layout in parts.
/// `extern "C"` tells the compiler that they do not unwind, which a jump to them needs.
#[inline(never)]
unsafe extern "C" fn alloc(size: usize, align: usize) -> *mut u8 {
    let detail = current_detail();
    // SAFETY: the caller's contract is passed on.
    unsafe {
        if size >= SMALL || align > MALLOC_ALIGN || align > size || !detail.only_counts_allocs.get() {
            return alloc_in_full(size, align);
        }
        count_alloc(detail, size);
        System.alloc(Layout::from_size_align_unchecked(size, align))
    }
}

#[inline(never)]
unsafe extern "C" fn alloc_in_full(size: usize, align: usize) -> *mut u8 {
    // SAFETY: the caller's contract is passed on.
    unsafe { COUNTING.alloc(Layout::from_size_align_unchecked(size, align)) }
}

#[inline(never)]
unsafe extern "C" fn dealloc(block: *mut u8, size: usize, align: usize) {
    let detail = current_detail();
    // SAFETY: the caller's contract is passed on.
    unsafe {
        if !detail.only_counts_frees.get() {
            return dealloc_in_full(block, size, align);
        }
        count_free(detail, size);
        System.dealloc(block, Layout::from_size_align_unchecked(size, align));
    }
}

#[inline(never)]
unsafe extern "C" fn dealloc_in_full(block: *mut u8, size: usize, align: usize) {
    // SAFETY: the caller's contract is passed on.
    unsafe { COUNTING.dealloc(block, Layout::from_size_align_unchecked(size, align)) }
}

struct Tuned;

// SAFETY: each call goes to `COUNTING`, or does what that would do: it counts, and calls `System`.
unsafe impl GlobalAlloc for Tuned {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { alloc(layout.size(), layout.align()) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { COUNTING.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { dealloc(block, layout.size(), layout.align()) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { COUNTING.realloc(block, layout, size) }
    }
}
