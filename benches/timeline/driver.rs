//! A batch job of four phases, which lasts as many seconds as its first argument says. The second is the number of
//! further threads, which wake ten times a second. It prints the peak memory of its tracer, or else its own, in KiB.
use std::collections::HashMap;
use std::hint::black_box;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

fn repeat(length: Duration, mut step: impl FnMut()) {
    let start = Instant::now();
    while start.elapsed() < length {
        step();
    }
}

fn words() -> Vec<String> {
    (0..10_000).map(|number| format!("word{}", number * 7919 % 1000)).collect()
}

fn count(words: &[String]) {
    let mut counts = HashMap::new();
    for word in words {
        *counts.entry(word.clone()).or_insert(0) += 1;
    }
    black_box(counts);
}

fn status(process: &str, field: &str) -> String {
    let text = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()).unwrap().into()
}

fn main() {
    let argument = |index| std::env::args().nth(index).unwrap().parse::<u64>().unwrap();
    let (length, all) = (Duration::from_secs(argument(1)), words());
    scope(|threads| {
        let sleeper = |_| threads.spawn(|| repeat(length, || sleep(Duration::from_millis(100))));
        let sleepers: Vec<_> = (0..argument(2)).map(sleeper).collect();
        repeat(length / 4, || drop(black_box(words())));
        scope(|workers| drop([(); 2].map(|()| workers.spawn(|| repeat(length / 4, || count(&all))))));
        sleep(length / 4);
        repeat(length / 4, || black_box(all.clone()).sort());
        // A scope does not wait until they have wholly ended, and each that has not has an entry of its own in the file.
        sleepers.into_iter().for_each(|thread| thread.join().unwrap());
    });
    let tracer = status("self", "TracerPid:");
    println!("{}", status(if tracer == "0" { "self" } else { &tracer }, "VmHWM:"));
}
