//! Times contenders against each other on a noisy machine.

use std::time::Instant;

/// Nanoseconds per iteration for each contender, in its quickest round.
///
/// Rounds are short and take turns, so that each contender meets the machine's quiet moments.
pub fn race<const N: usize>(rounds: u32, iterations: u64, contenders: [&dyn Fn(u64); N]) -> [f64; N] {
    let mut best = [f64::MAX; N];
    for _ in 0..rounds {
        for (best, run) in best.iter_mut().zip(contenders) {
            let start = Instant::now();
            run(iterations);
            *best = best.min(start.elapsed().as_nanos() as f64 / iterations as f64);
        }
    }
    best
}
