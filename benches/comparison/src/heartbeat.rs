//! The processor time of the heartbeat, which is this process's only other thread.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::profilers::{Profiler, timeit::Attribute};
use crate::work::Ladder;

const SPAN: Duration = Duration::from_secs(3);

fn nanos_of_other_threads() -> u64 {
    let threads = std::fs::read_dir("/proc/self/task").unwrap().map(Result::unwrap);
    let others = threads.filter(|thread| thread.file_name() != *std::process::id().to_string());
    let nanos = |stat: String| stat.split(' ').next().unwrap().parse::<u64>().unwrap();
    others.map(|thread| nanos(std::fs::read_to_string(thread.path().join("schedstat")).unwrap())).sum()
}

fn percent_of_a_core(step: impl Fn()) -> f64 {
    let (start, before) = (Instant::now(), nanos_of_other_threads());
    while start.elapsed() < SPAN {
        step();
    }
    100.0 * (nanos_of_other_threads() - before) as f64 / start.elapsed().as_nanos() as f64
}

/// The idle span follows the busy one at once, so it includes the heartbeat's way to sleep.
pub fn report() {
    let busy = percent_of_a_core(|| _ = black_box(Attribute.batch::<Ladder>()));
    let idle = percent_of_a_core(|| std::thread::sleep(SPAN));
    assert!(busy > 0.0, "no heartbeat ran");
    println!("The heartbeat: {busy:.1}% of a core while the program is busy, {idle:.3}% while it is idle\n");
}
