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
/// Its call keeps every general register but `rax`; older loaders may change the vector registers.
macro_rules! with_copy {
    ($instruction:literal, $($operands:tt)*) => {
        asm!(
            "leaq {first}.active@TLSDESC(%rip), %rax",
            "call *{first}.active@TLSCALL(%rax)",
            $instruction,
            first = sym UNSTARTED,
            $($operands)*,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _,
            out("xmm6") _, out("xmm7") _, out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _, out("xmm16") _, out("xmm17") _,
            out("xmm18") _, out("xmm19") _, out("xmm20") _, out("xmm21") _, out("xmm22") _, out("xmm23") _,
            out("xmm24") _, out("xmm25") _, out("xmm26") _, out("xmm27") _, out("xmm28") _, out("xmm29") _,
            out("xmm30") _, out("xmm31") _, out("k1") _, out("k2") _, out("k3") _, out("k4") _,
            out("k5") _, out("k6") _, out("k7") _,
            options(att_syntax),
        )
    };
}

pub fn copy_active(thread: &'static Thread) {
    // SAFETY: it writes this thread's copy, and declares what the call changes.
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

/// These two have the contracts of `alloc` and `dealloc`, with the layout in parts.
/// `extern "C"` tells the compiler that they do not unwind, which a jump to them needs.
#[inline(never)]
unsafe extern "C" fn alloc_in_full(size: usize, align: usize) -> *mut u8 {
    // SAFETY: the caller's contract is passed on.
    unsafe { COUNTING.alloc(Layout::from_size_align_unchecked(size, align)) }
}

#[inline(never)]
unsafe extern "C" fn dealloc_in_full(block: *mut u8, size: usize, align: usize) {
    // SAFETY: the caller's contract is passed on.
    unsafe { COUNTING.dealloc(block, Layout::from_size_align_unchecked(size, align)) }
}

struct Tuned;

// SAFETY: each call goes to `COUNTING`, or does what that would do: it counts, and calls `System`.
unsafe impl GlobalAlloc for Tuned {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (detail, size, align) = (current_detail(), layout.size(), layout.align());
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if size >= SMALL || align > MALLOC_ALIGN || align > size || !detail.only_counts_allocs.get() {
                return alloc_in_full(size, align);
            }
            count_alloc(detail, size);
            System.alloc(layout)
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { COUNTING.alloc_zeroed(layout) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let detail = current_detail();
        // SAFETY: the caller's contract is passed on.
        unsafe {
            if !detail.only_counts_frees.get() {
                return dealloc_in_full(block, layout.size(), layout.align());
            }
            count_free(detail, layout.size());
            System.dealloc(block, layout);
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        unsafe { COUNTING.realloc(block, layout, size) }
    }
}
