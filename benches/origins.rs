//! What `TIMEIT_MEMORY=origins` costs in time and memory. The setting lasts for a process, so each
//! measurement is a child of this one. The memory figures need Linux.

mod support;

use std::hint::black_box;
use std::process::Command;

use timeit_core::timeit_all;

const PASSES: usize = 5;

/// Nothing but small allocations and their frees.
#[timeit_all]
fn churn(count: u64) {
    for turn in 0..count / 100 {
        let boxes: Vec<Box<[u64; 3]>> = (0..99).map(|_| Box::new([turn; 3])).collect();
        black_box(&boxes);
    }
}

#[timeit_all]
fn peak_kib_holding(blocks: usize) -> f64 {
    let held: Vec<Box<[u64; 3]>> = (0..blocks).map(|_| Box::new([1; 3])).collect();
    churn(10 * black_box(&held).len() as u64);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.and_then(|peak| peak.trim_end_matches("kB").trim().parse().ok()).unwrap_or(f64::NAN)
}

fn nanos_per_block(threads: usize) -> f64 {
    let on_threads =
        |count| std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(move || churn(count))));
    support::race(20, 1_000_000, [&on_threads])[0]
}

fn in_child(task: &str, size: usize, (name, value): (&str, &str)) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args([task, &size.to_string()]).env(name, value).output().unwrap();
    str::from_utf8(&output.stdout).unwrap().parse().unwrap()
}

fn main() {
    timeit_core::report_at_exit(false);
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [task, size] if task == "time" => return print!("{}", nanos_per_block(size.parse().unwrap())),
        [task, size] if task == "memory" => return print!("{}", peak_kib_holding(size.parse().unwrap())),
        _ => {}
    }
    let settings = [("TIMEIT", "off"), ("TIMEIT_MEMORY", "counts"), ("TIMEIT_MEMORY", "origins")];
    for threads in [1, 2] {
        let passes = (0..PASSES).map(|_| settings.map(|setting| in_child("time", threads, setting)));
        let [off, counts, origins] = passes.reduce(|a, b| std::array::from_fn(|i| a[i].min(b[i]))).unwrap();
        println!(
            "{threads} thread(s): {off:.1} ns a block when off, counts {:.2}×, origins {:.2}×",
            counts / off,
            origins / off
        );
    }
    for blocks in [500_000, 5_000_000] {
        let [_, counts, origins] = settings.map(|setting| in_child("memory", blocks, setting));
        let extra = (origins - counts) * 1024.0 / blocks as f64;
        println!(
            "{blocks} live blocks: origins adds {extra:.1} bytes to each, {:.2}× the peak",
            origins / counts
        );
    }
}
