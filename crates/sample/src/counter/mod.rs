//! An allocator that counts a sampled program's allocations by call stack, in memory that it shares with the sampler.
//!
//! `cargo timeit` builds this folder as a crate of its own, with frame pointers, and links it into the program.
//! So it uses nothing but `std`, and never the allocator, a lock or a thread-local's destructor.

mod arena;
mod collections;
mod modules;
mod paths;
pub mod records;
mod stack;
mod system;
mod threads;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use threads::Thread;

thread_local! {
    /// It is taken out while it is in use, so a signal handler that allocates does not find it.
    static THREAD: Cell<Option<&'static mut Thread>> = const { Cell::new(None) };
    static HAS_STARTED: Cell<bool> = const { Cell::new(false) };
}

/// Counts what another allocator hands out.
pub struct Counted(pub &'static (dyn GlobalAlloc + Sync));

// SAFETY: each call goes unchanged to one and the same allocator. Counting neither unwinds nor allocates.
unsafe impl GlobalAlloc for Counted {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        counted(unsafe { self.0.alloc(layout) }, layout.size(), false)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        counted(unsafe { self.0.alloc_zeroed(layout) }, layout.size(), false)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is passed on.
        counted(unsafe { self.0.realloc(block, layout, size) }, size, true)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is passed on.
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Finds the sampler while the program can still open files, before it enters any sandbox of its own.
pub extern "C" fn attach() {
    system::keeping_errno(|| {
        _ = threads::Process::get().map(|it| it.arena.head.linked.fetch_add(1, Relaxed))
    });
}

/// Tells the sampler that the counter is around this program's allocator, even if that is never called.
pub extern "C" fn announce() {
    system::keeping_errno(|| {
        THREAD.set(own_thread());
        _ = threads::Process::get().map(|it| it.arena.head.installed.fetch_add(1, Relaxed));
    });
}

/// This is no tail call, so that the allocator's entry point is on the stack.
#[inline(always)]
fn counted(block: *mut u8, size: usize, is_realloc: bool) -> *mut u8 {
    if !block.is_null() {
        count(size, is_realloc);
    }
    block
}

/// The sampler drops the samples that have this function on their stack.
#[inline(never)]
fn count(size: usize, is_realloc: bool) {
    let Some(thread) = THREAD.take() else { return count_new_stack(None, size, is_realloc) };
    let hash = thread.is_in_this_process().then(|| thread.stack.hash(stack::frame_pointer())).flatten();
    let known =
        hash.and_then(|hash| thread.by_hash.get(hash)).inspect(|node| node.call.add(size, is_realloc));
    THREAD.set(Some(thread));
    if known.is_none() {
        count_new_stack(hash, size, is_realloc);
    }
}

#[cold]
#[inline(never)]
fn count_new_stack(hash: Option<u64>, size: usize, is_realloc: bool) {
    let frame = stack::frame_pointer();
    system::keeping_errno(|| {
        let mut thread = own_thread();
        match thread.as_mut().and_then(|thread| thread.node_of(frame, hash)) {
            Some(node) => node.call.add(size, is_realloc),
            None => threads::Process::get().into_iter().for_each(|process| process.arena.note_loss()),
        }
        THREAD.set(thread);
    });
}

/// Takes the thread's state out, or makes it at its first allocation and after a `fork`.
fn own_thread() -> Option<&'static mut Thread> {
    match THREAD.take() {
        Some(thread) if thread.is_in_this_process() => Some(thread),
        None if HAS_STARTED.replace(true) => None,
        _ => threads::Process::get()?.thread(),
    }
}
