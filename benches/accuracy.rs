//! How far the shares of short lines are from the truth, with the code and the data in several places.
//!
//! A beat's row is read by another core, and what that core sees can depend on the layout. So on Linux the
//! heartbeat is kept on another core than the work. It needs two idle cores.

use std::hint::black_box;

use timeit_core::{measure, section, timeit_all};

const WEIGHTS: [f64; 4] = [1.0, 2.0, 4.0, 8.0];
const TURNS: u32 = 12_000_000;

#[inline(always)]
fn chain(x: u64, steps: u32) -> u64 {
    black_box((0..steps).fold(x, |x, _| x.wrapping_mul(x | 1).rotate_left(7)))
}

/// Four lines of about 10 to 100 ns. `SHIFT` moves their code, and the stack.
#[timeit_all]
#[inline(never)]
fn ladder<const SHIFT: usize>(turns: u32) {
    let mut x = black_box(&[3; SHIFT])[0];
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the instructions do nothing.
    let () = unsafe { std::arch::asm!(".rept {}", "nop", ".endr", const SHIFT) };
    for _ in 0..turns {
        x = chain(x, 8);
        x = chain(x, 16);
        x = chain(x, 32);
        x = chain(x, 64);
    }
}

#[cfg(target_os = "linux")]
fn keep_threads_apart() {
    unsafe extern "C" {
        safe fn sched_getaffinity(thread: u32, size: usize, cores: &mut [u64; 16]) -> i32;
        safe fn sched_setaffinity(thread: u32, size: usize, cores: &[u64; 16]) -> i32;
    }
    let mut allowed = [0; 16];
    sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
    let cores: Vec<usize> = (0..1024).filter(|core| allowed[core / 64] >> (core % 64) & 1 == 1).collect();
    let [first, .., last] = cores[..] else { panic!("it needs two cores") };
    for entry in std::fs::read_dir("/proc/self/task").unwrap() {
        let thread: u32 = entry.unwrap().file_name().to_str().unwrap().parse().unwrap();
        let (core, mut only) = (if thread == std::process::id() { first } else { last }, [0; 16]);
        only[core / 64] = 1 << (core % 64);
        assert_eq!(sched_setaffinity(thread, size_of_val(&only), &only), 0);
    }
}

/// Prints each line's share, and returns the largest error in percentage points.
fn error_of<const SHIFT: usize>() -> f64 {
    let ((), profile) = measure(|| {
        // Rows lie in the order in which they first ran, so these move those of the ladder.
        (0..SHIFT).for_each(|number| drop(section(number.to_string())));
        ladder::<SHIFT>(black_box(TURNS));
    });
    let lines = profile.find("for _ in 0..turns").next().unwrap().children();
    let times: Vec<f64> = lines.map(|line| line.time().as_secs_f64()).collect();
    let percents =
        |parts: &[f64]| parts.iter().map(|part| 100.0 * part / parts.iter().sum::<f64>()).collect();
    let (shares, truth): (Vec<f64>, Vec<f64>) = (percents(&times), percents(&WEIGHTS));
    let error = shares.iter().zip(&truth).map(|(share, truth)| (share - truth).abs()).fold(0.0, f64::max);
    println!("moved by {SHIFT:>3}: {shares:4.1?} for {truth:.1?}, {error:.1} points off");
    error
}

fn main() {
    timeit_core::report_at_exit(false);
    // This starts the heartbeat.
    ladder::<1>(black_box(10_000));
    #[cfg(target_os = "linux")]
    keep_threads_apart();
    let layouts = [
        error_of::<1>,
        error_of::<10>,
        error_of::<19>,
        error_of::<28>,
        error_of::<37>,
        error_of::<55>,
        error_of::<110>,
        error_of::<300>,
    ];
    println!("worst: {:.1} points", layouts.map(|run| run()).into_iter().fold(0.0, f64::max));
}
