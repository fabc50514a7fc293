//! What `TIMEIT_MEMORY=origins` costs in time and memory. The setting lasts for a process, so each
//! measurement is a child of this one. The memory figures need Linux.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::process::Command;

use timeit_core::timeit_all;

const BLOCK: Layout = Layout::new::<[u64; 3]>();

/// Nothing but small allocations and their frees, a hundred at a time.
#[timeit_all(depth = 2)]
fn churn(count: u64, alloc: impl Fn(Layout) -> *mut u8, free: impl Fn(*mut u8, Layout)) {
    for _ in 0..count / 100 {
        let blocks = black_box([BLOCK; 100].map(&alloc));
        blocks.into_iter().for_each(|block| free(block, BLOCK));
    }
}

fn counted(count: u64) {
    // SAFETY: each block is freed once, with its layout, by the allocator that made it.
    unsafe {
        churn(count, |layout| std::alloc::alloc(layout), |block, layout| std::alloc::dealloc(block, layout))
    }
}

fn uncounted(count: u64) {
    // SAFETY: as above.
    unsafe { churn(count, |layout| System.alloc(layout), |block, layout| System.dealloc(block, layout)) }
}

/// The time through the counting allocator, over that of the system's alone.
fn slowdown(threads: usize) -> f64 {
    let on_threads = |work: fn(u64), count| {
        std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(move || work(count))));
    };
    let [counted, uncounted] = support::race(
        50,
        1_000_000,
        [&|count| on_threads(counted, count), &|count| on_threads(uncounted, count)],
    );
    counted / uncounted
}

/// Ten times as many blocks come and go as are held.
#[timeit_all]
fn peak_bytes_holding(blocks: usize) -> f64 {
    let held: Vec<Box<[u64; 3]>> = (0..blocks).map(|_| Box::new([1; 3])).collect();
    counted(10 * black_box(&held).len() as u64);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    1024.0 * peak.and_then(|peak| peak.trim_end_matches("kB").trim().parse().ok()).unwrap_or(f64::NAN)
}

/// With counts alone, and with origins.
fn in_children(task: &str, size: usize) -> [f64; 2] {
    ["counts", "origins"].map(|memory| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args([task, &size.to_string()]).env("TIMEIT_MEMORY", memory).output().unwrap();
        str::from_utf8(&output.stdout).unwrap().parse().unwrap()
    })
}

fn main() {
    timeit_core::report_at_exit(false);
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [task, size] if task == "time" => return print!("{}", slowdown(size.parse().unwrap())),
        [task, size] if task == "memory" => return print!("{}", peak_bytes_holding(size.parse().unwrap())),
        _ => {}
    }
    for threads in [1, 2] {
        let [counts, origins] = in_children("time", threads);
        println!("{threads} thread(s): counts take {counts:.2}× the plain time, origins {origins:.2}×");
    }
    for blocks in [500_000, 5_000_000] {
        let [counts, origins] = in_children("memory", blocks);
        println!(
            "{blocks} live blocks: origins adds {:.1} bytes to each",
            (origins - counts) / blocks as f64
        );
    }
}
