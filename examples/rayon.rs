//! A closure on rayon's threads goes under the line that defines it. Its time is summed over threads.

use rayon::prelude::*;
use timeit_core::timeit_all;

#[timeit_all]
fn longest_collatz(limit: u64) -> Option<(u32, u64)> {
    let lengths = (1..limit).into_par_iter().map(|start| {
        let (mut value, mut steps) = (start, 0);
        while value != 1 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            steps += 1;
        }
        (steps, start)
    });
    lengths.max()
}

fn main() {
    println!("{:?}", longest_collatz(300_000));
}
