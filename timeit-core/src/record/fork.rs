//! Lets a forked child go on: no lock is left held, and its profile starts empty and stays exact.

use super::cell::{Counter, Flag};
use super::lifecycle::{THREADS, own};
use super::lock::Latch;
use super::thread::Thread;
use super::{clock, gather, heartbeat, labels, origins, os, paths, timers, tree};

static IS_CHILD: Flag = Flag::new(false);

pub(crate) fn is_forked_child() -> bool {
    IS_CHILD.get()
}

pub(super) fn watch() {
    // SAFETY: the last two release the latches that the first holds.
    unsafe { os::at_fork(hold_all, release_all, start_child) }
}

/// Every shared latch, in the order in which they nest.
fn latches() -> impl Iterator<Item = &'static Latch> {
    let first = [&gather::BOOK.latch, &THREADS.latch, &labels::LABELS.latch, &timers::TIMERS.latch];
    let batches = origins::BATCHES.iter().map(|batch| &batch.0.latch);
    first
        .into_iter()
        .chain([&paths::PATHS.latch, &tree::SPARE_ROWS.latch])
        .chain(batches)
        .chain([&origins::TOTALS.latch])
}

extern "C" fn hold_all() {
    latches().for_each(Latch::hold);
}

unsafe extern "C" fn release_all() {
    // SAFETY: `hold_all` ran on this thread, and took no reference to what they guard.
    latches().for_each(|latch| unsafe { latch.release() });
}

unsafe extern "C" fn start_child() {
    // SAFETY: this runs in place of `release_all`.
    unsafe { release_all() };
    IS_CHILD.set(true);
    heartbeat::forbid();
    let survivors = || own().into_iter().flat_map(Thread::with_hosts).filter(|thread| thread.records());
    THREADS.lock().retain(|thread| survivors().any(|survivor| std::ptr::eq(*thread, survivor)));
    gather::BOOK.lock().abandon();
    let now = clock::now();
    timers::DEFAULT.reset_at.set(now);
    survivors().for_each(|thread| start_afresh(thread, now));
}

fn start_afresh(thread: &Thread, now: u64) {
    for row in thread.rows() {
        let detail = row.detail;
        let memory = [&detail.allocs, &detail.alloc_bytes, &detail.frees, &detail.freed_bytes];
        let time =
            [&row.calls, &detail.ticks, &detail.unplaced, &detail.readings, &detail.samples, &detail.wait];
        memory
            .into_iter()
            .chain(time)
            .chain(&detail.window)
            .chain(&detail.first)
            .for_each(|counter: &Counter| counter.set(0));
        detail.is_sampled.set(false);
        detail.is_fresh.set(true);
    }
    thread.frames().flat_map(|frame| frame.durations).for_each(|durations| durations.clear());
    thread.drops.clear();
    thread.stretch.set(None);
    thread.mark.set(now);
    thread.poke(now);
}
