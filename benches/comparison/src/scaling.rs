//! What a statement costs when two threads run it at once.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::Instant;

use crate::profilers::{Profiler, floors::Plain, timeit::Attribute};
use crate::work::{Empty, TURNS};

const ROUNDS: usize = 300;
const BATCHES: u64 = 100;

/// Nanoseconds per line on the slower thread, in the quickest round. All threads start a round together.
fn cost<P: Profiler>(threads: usize) -> f64 {
    let start_line = Barrier::new(threads);
    let round = |_| {
        start_line.wait();
        let start = Instant::now();
        (0..BATCHES).for_each(|_| _ = black_box(P::start().batch::<Empty>()));
        (start, Instant::now())
    };
    let spans: Vec<Vec<_>> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..threads).map(|_| scope.spawn(|| (0..ROUNDS).map(round).collect())).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    // From the first start to the last end, so that threads which merely took turns do not look quick.
    let length = |round: usize| {
        let of_round = || spans.iter().map(|thread| thread[round]);
        of_round().map(|span| span.1).max().unwrap() - of_round().map(|span| span.0).min().unwrap()
    };
    (0..ROUNDS).map(length).min().unwrap().as_nanos() as f64 / (BATCHES * TURNS * 4) as f64
}

pub fn report() {
    for (name, [one, two]) in [("plain", [1, 2].map(cost::<Plain>)), ("timed", [1, 2].map(cost::<Attribute>))]
    {
        println!(
            "A {name} statement: {one:.2} ns on one thread, {two:.2} ns on each of two ({:.2}×)",
            two / one
        );
    }
    println!();
}
