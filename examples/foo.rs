//! One attribute, and the tree by first execution and by allocation.

use std::hint::black_box;
use std::thread::sleep;
use std::time::Duration;

use timeit_core::{SortBy, timeit_all};

#[timeit_all]
fn foo(n: usize) {
    for i in 1..=n {
        let (grid, top) = {
            let grid = fill(100 * 100 * 20);
            let top = maximum(&grid);
            (grid, top)
        };
        if i < 10 {
            black_box(grid[..5000].iter().sum::<f64>());
            let mut slice = grid[..10_000].to_vec();
            slice.sort_unstable_by(f64::total_cmp);
        } else if i < 15 {
            sleep(Duration::from_millis(10));
        } else {
            sleep(Duration::from_millis(20));
        }
        let mut j = i;
        while j < 5 {
            black_box(vec![top; 100]);
            black_box(vec![j; 1000]);
            j += 1;
        }
    }
    sleep(Duration::from_millis(500));
}

fn fill(cells: usize) -> Vec<f64> {
    (0..cells).map(|cell| (cell as f64).sin()).collect()
}

fn maximum(grid: &[f64]) -> f64 {
    grid.iter().copied().fold(f64::MIN, f64::max)
}

fn main() {
    foo(20);
    let profile = timeit_core::snapshot();
    profile.table().title("By first execution").sort_by(SortBy::FirstExec).print();
    println!();
    profile.table().title("By allocation").sort_by(SortBy::Alloc).print();
}
