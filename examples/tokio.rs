//! Tasks on a multi-thread runtime: `time` is what a line keeps a thread busy, `wait` what it is suspended.

use std::time::Duration;

use timeit_core::timeit_all;
use tokio::task::JoinSet;
use tokio::time::sleep;

#[timeit_all]
async fn handle(request: u64) -> usize {
    sleep(Duration::from_millis(20)).await;
    let mut words: Vec<String> = (0..20_000).map(|word| (word * request % 9973).to_string()).collect();
    words.sort();
    words.dedup();
    words.len()
}

#[timeit_all]
#[tokio::main]
async fn main() {
    let mut requests = JoinSet::new();
    for request in 1..=8 {
        requests.spawn(async move { handle(request).await });
    }
    let words: usize = requests.join_all().await.into_iter().sum();
    println!("{words} words");
}
